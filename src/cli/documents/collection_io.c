#include "cli/documents/collection_io.h"

#include "base/utf8.h"
#include "document/builder.h"
#include "document/text/parser.h"

static const char *location_of(const struct call *call)
{
    const char *from_environment = getenv("OID_DB");
    if (call->options[0])
        return call->options[0];
    return from_environment && *from_environment ? from_environment : "oid.db";
}

static void print_warning(const char *message)
{
    complain("warning: %s", message);
}

struct store *open_store(const char *location, struct failure *failure)
{
    struct store_options options = {.password = getenv("OID_PASSWORD"), .warn = print_warning};
    return store_open(location, &options, failure);
}

bool open_collection(struct collection *collection, const struct call *call,
                     struct failure *failure)
{
    struct span name = span_of(call->arguments[0]);
    *collection = (struct collection){0};
    if (name.length == 0 || !utf8_is_valid(name))
        return failure_input(failure, "a collection's name is UTF-8 text, and not empty");
    if (strstr(name.data, "://") || *name.data == '{' || span_starts_with(name, "[{"))
        return failure_input(failure,
                             "the collection's name comes first, and a URI goes after --db");

    collection->store = open_store(location_of(call), failure);
    if (collection->store)
        collection->name = (struct collection_name){collection->store->database, name.data};
    return collection->store != NULL;
}

/* Appends an argument that is one document. With `id_means_filter`, an ObjectId is one too. */
static bool read_argument(struct buffer *out, const char *what, const char *text,
                          bool id_means_filter, struct failure *failure)
{
    struct input input;
    if (!input_open_text(&input, what, span_trim(span_of(text)), failure))
        return false;
    struct parser parser = {0};
    struct value value;
    bool ok = parse_value(&parser, &value, input.window, ANY_DIALECT, failure);

    if (!ok) {
        failure_within(failure, "%s, at byte %td", what, parser.fault_at - input.window.data + 1);
    } else if (skip_blanks(parser.at, span_end(input.window)) != span_end(input.window)) {
        ok = failure_input(failure, "%s: more follows its end: '%s'", what,
                           utf8_excerpt(span_of(parser.at)).text);
    } else if (value.type == BSON_TYPE_OID && id_means_filter) {
        size_t start = build_begin(out);
        build_field(out, SPAN("_id"), value);
        build_end_document(out, start);
    } else if (value.type == BSON_TYPE_DOCUMENT) {
        buffer_add_span(out, value.bytes);
    } else {
        ok = failure_input(failure, "%s must be a document in braces%s", what,
                           id_means_filter ? ", such as {_id: 5}, or ObjectId('...')" : "");
    }
    parser_free(&parser);
    input_close(&input);
    return ok && buffer_check(out, failure);
}

bool read_filter(struct buffer *out, const struct call *call, struct failure *failure)
{
    return read_argument(out, "the filter", call->argument_count > 1 ? call->arguments[1] : "{}",
                         true, failure);
}

void explain_no_match(struct collection collection, const struct call *call,
                      const struct query *query)
{
    struct buffer filter = {0};
    struct buffer text = {0};
    struct store *store = collection.store;
    enum absence absence = store->methods->find_absence(store, collection.name);
    if (store->is_missing) {
        complain("there is no file %s yet; --db or OID_DB names another", location_of(call));
    } else if (absence == ABSENT_DATABASE) {
        complain("there is no database '%s'; the URI names one after its host", store->database);
    } else if (absence == ABSENT_COLLECTION) {
        complain("there is no collection '%s' in the database '%s'", collection.name.name,
                 store->database);
    } else if (collection_suggest_filter(collection, query, &filter)) {
        print_value(&text, document_value(buffer_span(&filter)), SYNTAX_SHELL);
        buffer_add_byte(&text, 0);
        complain("nothing matches, since a string never equals an ObjectId. This filter would: %s",
                 text.failed ? "..." : text.data);
    }
    buffer_free(&filter);
    buffer_free(&text);
}

static bool make_change(const struct call *call, const struct change *change,
                        struct failure *failure)
{
    struct collection collection;
    struct change_result result;
    bool ok = open_collection(&collection, call, failure) &&
              collection_change(collection, change, &result, failure);
    if (ok && change->kind >= CHANGE_DELETE_ONE)
        output_format("{\"deletedCount\":%llu}\n", (unsigned long long)result.modified);
    else if (ok)
        output_format("{\"matchedCount\":%llu,\"modifiedCount\":%llu}\n",
                      (unsigned long long)result.matched, (unsigned long long)result.modified);
    if (ok && result.matched == 0) {
        struct query query = query_for(change->filter, 1);
        explain_no_match(collection, call, &query);
    }
    store_close(collection.store);
    return ok;
}

enum exit_status run_change(const struct call *call, enum change_kind kind)
{
    struct buffer filter = {0};
    struct buffer document = {0};
    struct failure failure;
    bool ok =
        read_filter(&filter, call, &failure) &&
        read_argument(&document, kind == CHANGE_UPDATE ? "the update" : "the document",
                      call->argument_count > 2 ? call->arguments[2] : "{}", false, &failure) &&
        make_change(call, &(struct change){kind, buffer_span(&filter), buffer_span(&document)},
                    &failure);
    buffer_free(&filter);
    buffer_free(&document);
    return ok ? EXIT_DONE : report_failure(&failure);
}
