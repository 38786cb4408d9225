#include "cli/documents/collection/collection_io.h"

#include "base/utf8.h"
#include "cli/documents/job_options.h"
#include "cli/json.h"
#include "document/builder.h"
#include "document/text/parser.h"
#include "io/input.h"

static const char *location_of(const struct call *call)
{
    const char *from_environment = getenv("OID_DB");
    if (call->options[0])
        return call->options[0];
    return from_environment && *from_environment ? from_environment : "oid.db";
}

bool collection_open(struct collection_target *target, const struct call *call, enum source_use use,
                     struct failure *failure)
{
    struct span name = span_of(call->arguments[0]);
    if (name.length == 0 || !utf8_is_valid(name))
        return failure_request(failure, "a collection's name is UTF-8 text, and not empty");
    if (strstr(name.data, "://") || *name.data == '{' || span_starts_with(name, "[{"))
        return failure_request(failure,
                               "the collection's name comes first, and a URI goes after --db");
    struct source_options options = job_source_options();
    return target_open(target, location_of(call), name.data, use, &options, failure);
}

/* Appends an argument that is one document. With `id_means_filter`, an ObjectId is one too. */
static bool read_argument(struct buffer *out, const char *what, const char *text,
                          bool id_means_filter, struct failure *failure)
{
    struct input input;
    input_open_text(&input, what, span_trim(span_of(text)));
    struct parser parser = {0};
    struct value value;
    bool ok = parser_read_value(&parser, &value, input.window, ANY_DIALECT, failure);

    if (!ok) {
        failure_within(failure, "%s, at byte %td", what, parser.fault_at - input.window.data + 1);
    } else if (parser_skip_blanks(parser.at, span_end(input.window)) != span_end(input.window)) {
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
    return ok;
}

bool collection_read_filter(struct buffer *out, const struct call *call, struct failure *failure)
{
    return read_argument(out, "the filter", call->argument_count > 1 ? call->arguments[1] : "{}",
                         true, failure);
}

static void suggest_filter(struct span filter)
{
    struct buffer text = {0};
    printer_add_value(&text, document_value(filter), SYNTAX_SHELL);
    buffer_add_byte(&text, 0);
    complain("nothing matches, since a string never equals an ObjectId. This filter would: %s",
             text.data);
    buffer_free(&text);
}

void collection_print_miss(const struct collection_target *target, const struct filter_miss *miss)
{
    switch (miss->kind) {
    case MISS_UNEXPLAINED:
        break;
    case MISS_NO_FILE:
        complain("there is no file %s yet; --db or OID_DB names another", target->source->location);
        break;
    case MISS_NO_DATABASE:
        complain("there is no database '%s'; the URI names one after its host",
                 target->name.database);
        break;
    case MISS_NO_COLLECTION:
        complain("there is no collection '%s' in the database '%s'", target->name.name,
                 target->name.database);
        break;
    case MISS_WRONG_ID_TYPE:
        suggest_filter(buffer_span(&miss->filter));
        break;
    }
}

static void print_change(const struct modify_request *request, struct change_result result)
{
    enum change_kind kind = request->change.kind;
    json_open_object(NULL);
    if (kind == CHANGE_DELETE_ONE || kind == CHANGE_DELETE_MANY) {
        json_number("deletedCount", result.modified);
    } else {
        json_number("matchedCount", result.matched);
        json_number("modifiedCount", result.modified);
    }
    if (request->is_dry_run)
        json_bool("dryRun", true);
    json_close_object();
}

static bool make_change(const struct call *call, struct modify_request request,
                        struct buffer *filter, struct buffer *document, struct failure *failure)
{
    if (!collection_read_filter(filter, call, failure))
        return false;
    if (!read_argument(document,
                       request.change.kind == CHANGE_UPDATE ? "the update" : "the document",
                       call->argument_count > 2 ? call->arguments[2] : "{}", false, failure))
        return false;
    struct collection_target target;
    if (!collection_open(&target, call, SOURCE_TO_CHANGE, failure))
        return false;

    request.change.filter = buffer_span(filter);
    request.change.document = buffer_span(document);
    struct change_result result;
    struct filter_miss miss = {0};
    bool ok = modify_run(&target, &request, &result, &miss, failure);
    if (ok) {
        print_change(&request, result);
        collection_print_miss(&target, &miss);
    }
    buffer_free(&miss.filter);
    target_close(&target);
    return ok;
}

enum exit_status collection_run_request(const struct call *call, struct modify_request request)
{
    struct buffer filter = {0};
    struct buffer document = {0};
    struct failure failure;
    bool ok = make_change(call, request, &filter, &document, &failure);
    buffer_free(&filter);
    buffer_free(&document);
    return ok ? EXIT_DONE : report_failure(&failure);
}

enum exit_status collection_run_change(const struct call *call, enum change_kind kind)
{
    return collection_run_request(call, (struct modify_request){.change.kind = kind});
}
