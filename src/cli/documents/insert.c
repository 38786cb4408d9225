#include "cli/commands.h"
#include "cli/documents/collection_io.h"
#include "cli/documents/interrupt.h"
#include "cli/documents/progress.h"
#include "cli/documents/spool.h"

#include <signal.h>

enum { DB, SOURCE_FILE, COLLECTION, UNORDERED, QUIET };

#define MAX_COMPLAINTS 20
/* While a pipe trickles, documents wait at most this long for others to share their commit. */
#define PATIENCE_MS 250

struct import {
    struct inserter inserter;
    bool quiet;
    bool checked_sharding;
    bool has_reported;
    struct spool ids;
    struct spool errors;
    bool failed; /* in writing, which ends the import */
    struct failure failure;
};

static void record_id(void *context, struct value id)
{
    struct import *import = context;
    if (import->quiet)
        return;
    buffer_add_string(&import->ids.text, spool_is_empty(&import->ids) ? "" : ",");
    print_value(&import->ids.text, id, SYNTAX_RELAXED);
    spool_trim(&import->ids);
}

static void record_error(void *context, uint64_t index, int code, const char *message)
{
    struct import *import = context;
    struct buffer *text = &import->errors.text;
    buffer_format(text, "%s{\"index\":%llu,\"code\":%d,\"errmsg\":",
                  spool_is_empty(&import->errors) ? "" : ",", (unsigned long long)index, code);
    print_json_string(text, span_of(message));
    buffer_add_byte(text, '}');
    spool_trim(&import->errors);
    if (import->inserter.refused <= MAX_COMPLAINTS)
        complain("index %llu: code %d: %s", (unsigned long long)index, code, message);
}

static void flush(struct import *import)
{
    import->failed = import->failed || !inserter_flush(&import->inserter, &import->failure);
}

static void flush_in_pause(void *import)
{
    interrupt_defer();
    flush(import);
    interrupt_allow();
}

/* Only a read may be interrupted: no write is under way then, so the count is exact. */
static enum step read_document(struct source *source, struct document *document,
                               struct failure *failure)
{
    interrupt_allow();
    enum step step = source_next(source, document, failure);
    interrupt_defer();
    return step;
}

static void warn_of_sharding(struct import *import)
{
    if (import->checked_sharding || !import->inserter.saw_custom_id ||
        import->inserter.inserted == 0)
        return;
    import->checked_sharding = true;
    struct buffer key = {0};
    if (collection_loose_shard_key(import->inserter.collection, &key))
        complain(
            "warning: this collection is sharded on %s, so each shard checks _id only against its "
            "own documents, and a custom _id may be a duplicate; 'oid audit' finds those",
            value_excerpt(document_value(buffer_span(&key))).text);
    buffer_free(&key);
}

/* What comes before a bad document goes in, so that the count says where to resume. */
static bool import_all(struct import *import, struct source *source, struct failure *failure)
{
    struct progress progress = progress_start(false);
    struct document document;
    enum step step = STEP_OK;
    while (!import->failed && !inserter_has_stopped(&import->inserter) &&
           (step = read_document(source, &document, failure)) == STEP_OK) {
        /* A pause within that read may have flushed, and ended the import. */
        if (!import->failed && !inserter_has_stopped(&import->inserter))
            import->failed = !inserter_add(&import->inserter, &document, &import->failure);
        warn_of_sharding(import);
        if (progress_is_due(&progress))
            progress_draw(&progress, source_progress(source));
    }
    flush(import);
    warn_of_sharding(import);
    progress_end();

    if (import->failed)
        *failure = import->failure;
    return !import->failed && (step != STEP_FAILED || inserter_has_stopped(&import->inserter));
}

static bool output_result(struct import *import)
{
    unsigned long long uncertain = import->inserter.uncertain;
    import->has_reported = true;
    output_format("{\"insertedCount\":%llu", (unsigned long long)import->inserter.inserted);
    if (uncertain > 0)
        output_format(",\"uncertainCount\":%llu", uncertain);
    output_string(import->quiet ? "" : ",\"insertedIds\":[");
    bool whole = spool_output(&import->ids);
    output_string(import->quiet ? ",\"writeErrors\":[" : "],\"writeErrors\":[");
    whole &= spool_output(&import->errors);
    output_string("]}\n");
    if (import->inserter.refused > MAX_COMPLAINTS)
        complain("%llu documents were refused; the first are shown",
                 (unsigned long long)import->inserter.refused);
    if (uncertain > 0)
        complain("the fate of the last write is unknown: up to %llu more document%s may be in",
                 uncertain, plural(uncertain));
    return whole;
}

static void close_store(struct import *import)
{
    store_close(import->inserter.collection.store);
    import->inserter.collection.store = NULL;
}

/* Closing a file moves what was committed out of its log, so that the file alone is whole. */
static void report_interruption(void *context)
{
    struct import *import = context;
    if (!import->has_reported) {
        progress_end();
        output_result(import);
        if (import->failed)
            report_failure(&import->failure);
        complain("interrupted; the result counts what went in");
    }
    close_store(import);
}

/* An argument is read twice, so that a typing mistake at its end inserts nothing. */
static struct source *open_argument(const char *text, struct failure *failure)
{
    struct source *source = source_open_text("the argument", span_of(text), failure);
    struct document document;
    enum step step = source ? STEP_OK : STEP_FAILED;
    while (step == STEP_OK)
        step = source_next(source, &document, failure);
    source_close(source);
    return step == STEP_END ? source_open_text("the argument", span_of(text), failure) : NULL;
}

static struct source *open_documents(struct import *import, const struct call *call,
                                     struct failure *failure)
{
    if (call->argument_count > 1 && strcmp(call->arguments[1], "-") != 0)
        return open_argument(call->arguments[1], failure);

    const char *path = call->options[SOURCE_FILE] ? call->options[SOURCE_FILE] : "-";
    struct source *source =
        open_source(path, (struct pause_hook){flush_in_pause, import, PATIENCE_MS}, failure);
    if (!source)
        return NULL;
    /* From a dump of several collections, the namesake is the natural one. */
    const char *wanted = call->options[COLLECTION];
    size_t count = source_collection_count(source);
    for (size_t i = 0; i < source_skip_count(source); i++)
        count += *source_skip(source, i).collection.name != '\0';
    if (!wanted && count > 1)
        wanted = call->arguments[0];
    if (select_one_collection(source, path, wanted, failure))
        return source;
    source_close(source);
    return NULL;
}

static enum exit_status run(const struct call *call)
{
    if (call->argument_count > 1 && call->options[SOURCE_FILE])
        die("give the documents as an argument or with --file, not both");
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size should act as a full disk does */

    struct import import = {
        .inserter = {.ordered = !call->options[UNORDERED],
                     .on_inserted = record_id,
                     .on_refused = record_error,
                     .context = &import},
        .quiet = call->options[QUIET] != NULL,
    };
    struct failure failure;
    if (!interrupt_watch(report_interruption, &import, &failure))
        return report_failure(&failure);
    struct source *source = NULL;
    if (open_collection(&import.inserter.collection, call, &failure)) {
        interrupt_allow();
        source = open_documents(&import, call, &failure);
        interrupt_defer();
    }
    bool ok = source != NULL;
    if (ok) {
        ok = import_all(&import, source, &failure);
        if (!output_result(&import) && ok)
            ok = failure_input(&failure,
                               "the count is right, but the lists are incomplete: out of memory");
    }
    output_flush();
    enum exit_status status = import.inserter.refused ? EXIT_NO : EXIT_DONE;
    if (!ok)
        status = report_failure(&failure);
    source_close(source);
    close_store(&import);
    interrupt_unwatch();
    inserter_free(&import.inserter);
    return status;
}

const struct command command_insert = {
    .name = "insert",
    .usage = "COLLECTION [DOCUMENT_OR_ARRAY]",
    .least_arguments = 1,
    .most_arguments = 2,
    .description =
        "Insert documents from the argument, from --file, or from stdin. One without an\n"
        "_id gets a new ObjectId. A duplicate _id is refused, and ends the insert unless\n"
        "--unordered is given.\n\n" SOURCE_HELP,
    .options =
        {
            [DB] = DB_OPTION,
            [SOURCE_FILE] = {"file", 'f', "SOURCE", "read the documents from here"},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "the one to take from a dump, if not COLLECTION"},
            [UNORDERED] = {"unordered", 0, NULL, "go on after a refused document"},
            [QUIET] = {"quiet", 'q', NULL, "leave the ids out of the result"},
        },
    .examples = "  oid insert users '[{name: \"Alice\"}, {name: \"Bob\"}]'\n"
                "  oid insert users --quiet --file dump.archive.gz\n",
    .run = run,
};
