#include "cli/documents/job_options.h"

#include "base/utf8.h"
#include "cli/documents/progress.h"
#include "database/live.h"

#define DEFAULT_MEMORY ((size_t)1 << 30)

static void print_note(const char *note)
{
    progress_lock_output();
    complain("%s", note);
    progress_unlock_output();
}

struct source_options job_source_options(void)
{
    return (struct source_options){.password = getenv("OID_PASSWORD"), .on_note = print_note};
}

static size_t threads_option(const struct call *call)
{
    int option = command_find_option(call->command, "threads");
    size_t cores = workers_available();
    uint64_t threads = option == NO_OPTION ? cores : number_option(call, option, 1, cores);
    return threads < WORKSPACE_MAX_THREADS ? (size_t)threads : WORKSPACE_MAX_THREADS;
}

/* K, M, G and T are powers of 1024, in either case, and may have B or iB after them. */
static bool read_size(double *size, const char *text)
{
    static const char units[] = "kmgt";
    size_t digits = strspn(text, "0123456789.");
    char *end;
    *size = strtod(text, &end);
    if (digits == 0 || end != text + digits)
        return false;
    struct span rest = span_of(end);
    const char *unit = rest.length > 0 ? strchr(units, *end | 0x20) : NULL;
    if (!unit)
        return rest.length == 0;
    *size *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
    rest = span_after(rest, 1);
    return rest.length == 0 || span_is_any_case(rest, "b") || span_is_any_case(rest, "ib");
}

static size_t memory_option(const struct call *call)
{
    int option = command_find_option(call->command, "memory");
    const char *text = option == NO_OPTION ? NULL : call->options[option];
    if (!text)
        return DEFAULT_MEMORY;
    double size;
    if (!read_size(&size, text) || size < (double)WORKSPACE_MIN_MEMORY)
        die("--memory takes a size of at least 1M, such as 256M or 4G, not '%s'",
            utf8_excerpt(span_of(text)).text);
    return size < (double)(SIZE_MAX / 4) ? (size_t)size : SIZE_MAX / 4;
}

struct job job_from_call(const struct call *call, const struct catalog *catalog,
                         bool streams_results)
{
    return (struct job){
        .catalog = catalog,
        .workspace = {threads_option(call), memory_option(call)},
        .on_progress = progress_start(streams_results),
    };
}

bool job_exclude_named(struct catalog *catalog, const struct call *call, struct failure *failure)
{
    int option = command_find_option(call->command, "exclude");
    for (size_t i = 0; i < call->given_count; i++) {
        const char *name = call->given[i].value;
        if (call->given[i].option == option && !catalog_exclude(catalog, name))
            return failure_request(failure, "--exclude: there is no collection or file '%s'",
                                   utf8_excerpt(span_of(name)).text);
    }
    return true;
}

static bool select_named(struct catalog *catalog, const struct call *call, struct failure *failure)
{
    int option = command_find_option(call->command, "collection");
    ARRAY(const char *) names = {0};
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == option)
            array_push(&names, call->given[i].value);
    }
    bool is_selected = catalog_select(catalog, names.items, names.count, failure);
    array_free(&names);
    return is_selected && job_exclude_named(catalog, call, failure);
}

static bool open_for(enum source_use use, bool takes_any_order, struct catalog *catalog,
                     const char *location, struct failure *failure)
{
    struct source_options options = job_source_options();
    options.takes_any_order = takes_any_order;
    struct source *source = source_open(location, use, &options, failure);
    if (!source) {
        catalog_blame(NULL, failure);
        return false;
    }
    return catalog_add(catalog, source, failure);
}

bool job_open_source(struct catalog *catalog, const char *location, struct failure *failure)
{
    return open_for(SOURCE_TO_READ, false, catalog, location, failure);
}

bool job_open_sources(struct catalog *catalog, const struct call *call, char *const *locations,
                      size_t location_count, struct failure *failure)
{
    for (size_t i = 0; i < location_count; i++) {
        if (!job_open_source(catalog, locations[i], failure))
            return false;
    }
    return select_named(catalog, call, failure);
}

bool job_open_sources_in_any_order(struct catalog *catalog, const struct call *call,
                                   char *const *locations, size_t location_count,
                                   struct failure *failure)
{
    for (size_t i = 0; i < location_count; i++) {
        if (!open_for(SOURCE_TO_READ, true, catalog, locations[i], failure))
            return false;
    }
    return select_named(catalog, call, failure);
}

bool job_open_sources_to_reread(struct catalog *catalog, const struct call *call,
                                char *const *locations, size_t location_count,
                                struct failure *failure)
{
    for (size_t i = 0; i < location_count; i++) {
        if (!open_for(SOURCE_TO_REREAD, false, catalog, locations[i], failure))
            return false;
        if (catalog_source(catalog, catalog_source_count(catalog) - 1)->is_pipe) {
            failure_set(failure, FAILURE_REQUEST,
                        "the folder holds a pipe, and must be read more than once");
            return failure_locate(failure, ((struct place){locations[i], PLACE_FILE, 0}));
        }
    }
    return select_named(catalog, call, failure);
}

static const char *label_of(const struct catalog *catalog)
{
    const struct source *source = catalog_source(catalog, 0);
    return source->kind == SOURCE_SERVER ? "the server" : source->location;
}

static bool is_asked_for(const struct collection *collection, const char *name)
{
    return !name || collection_is_called(collection->name, span_of(name));
}

static bool check_not_skipped(const struct catalog *catalog, const char *name,
                              struct failure *failure)
{
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct collection *collection = catalog_at(catalog, i)->collection;
        if (collection_is_unread(collection) && *collection->name.name &&
            is_asked_for(collection, name))
            return failure_input(failure, "%s: %s cannot be read: %s", label_of(catalog),
                                 collection->name.name, collection->reason);
    }
    return true;
}

bool job_select_one(struct catalog *catalog, const char *name, struct failure *failure)
{
    size_t readable = 0;
    size_t matching = 0;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct collection *collection = catalog_at(catalog, i)->collection;
        readable += collection_has_documents(collection);
        matching += collection_has_documents(collection) && is_asked_for(collection, name);
    }
    if (matching == 0 && !check_not_skipped(catalog, name, failure))
        return false;
    for (size_t i = 0; !name && i < catalog_count(catalog); i++) {
        const struct collection *collection = catalog_at(catalog, i)->collection;
        if (collection_is_unread(collection))
            complain("%s is skipped: %s",
                     *collection->name.name ? collection->name.name : collection->file,
                     collection->reason);
    }
    if (readable == 0 && !source_is_live(catalog_source(catalog, 0)))
        return true;
    if (matching == 1)
        return catalog_select(catalog, &name, name ? 1 : 0, failure);

    struct buffer list = {0};
    catalog_append_names(catalog, &list);
    failure_set(failure, FAILURE_REQUEST, "%s holds %s; choose one with --collection: %.*s",
                label_of(catalog), matching ? "several collections" : "no such collection",
                (int)list.length, buffer_span(&list).data);
    buffer_free(&list);
    return false;
}
