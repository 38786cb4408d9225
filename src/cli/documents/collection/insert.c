#include "cli/commands.h"
#include "cli/documents/collection/collection_io.h"
#include "cli/documents/interrupt.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"
#include "cli/documents/spool.h"
#include "commands/collection/import.h"

#include <signal.h>

enum { DB, SOURCE_FILE, COLLECTION, UNORDERED, QUIET };

#define MAX_COMPLAINTS 20
/* While a pipe trickles, documents wait at most this long for others to share their commit. */
#define PATIENCE_MS 250

/* All that the result needs, whether the command ends by itself or by a signal. */
struct receipt {
    struct target target;
    struct import_counts counts;
    bool quiet;
    bool is_printed;
    struct spool ids;
    struct spool errors;
};

static void record_id(void *context, struct value id)
{
    struct receipt *receipt = context;
    if (receipt->quiet)
        return;
    buffer_add_string(&receipt->ids.text, spool_is_empty(&receipt->ids) ? "" : ",");
    printer_add_value(&receipt->ids.text, id, SYNTAX_RELAXED);
    spool_trim(&receipt->ids);
}

static void record_error(void *context, uint64_t index, int code, const char *message)
{
    struct receipt *receipt = context;
    struct buffer *text = &receipt->errors.text;
    buffer_format(text, "%s{\"index\":%llu,\"code\":%d,\"errmsg\":",
                  spool_is_empty(&receipt->errors) ? "" : ",", (unsigned long long)index, code);
    printer_add_json_string(text, span_of(message));
    buffer_add_byte(text, '}');
    spool_trim(&receipt->errors);
    if (receipt->counts.refused <= MAX_COMPLAINTS)
        complain("index %llu: code %d: %s", (unsigned long long)index, code, message);
}

static void warn_of_sharding(void *context, struct span key)
{
    (void)context;
    complain("warning: this collection is sharded on %s, so each shard checks _id only against its "
             "own documents, and a custom _id may be a duplicate; 'oid audit' finds those",
             value_excerpt(document_value(key)).text);
}

/* False if the lists are incomplete. */
static bool print_receipt(struct receipt *receipt)
{
    unsigned long long uncertain = receipt->counts.uncertain;
    receipt->is_printed = true;
    progress_end();
    output_format("{\"insertedCount\":%llu", (unsigned long long)receipt->counts.inserted);
    if (uncertain > 0)
        output_format(",\"uncertainCount\":%llu", uncertain);
    output_string(receipt->quiet ? "" : ",\"insertedIds\":[");
    bool whole = spool_output(&receipt->ids);
    output_string(receipt->quiet ? ",\"writeErrors\":[" : "],\"writeErrors\":[");
    whole &= spool_output(&receipt->errors);
    output_string("]}\n");
    if (receipt->counts.refused > MAX_COMPLAINTS)
        complain("%llu documents were refused; the first are shown",
                 (unsigned long long)receipt->counts.refused);
    if (uncertain > 0)
        complain("the fate of the last write is unknown: up to %llu more document%s may be in",
                 uncertain, plural(uncertain));
    return whole;
}

static void report_interruption(void *context)
{
    struct receipt *receipt = context;
    if (!receipt->is_printed) {
        print_receipt(receipt);
        complain("interrupted; the result counts what went in");
    }
    target_close(&receipt->target);
}

static bool add_argument(struct catalog *catalog, const char *text, struct failure *failure)
{
    struct source *source = source_open_text("the argument", span_of(text), failure);
    return source && catalog_add(catalog, source, failure);
}

/* An argument is read twice, so that a typing mistake at its end inserts nothing. */
static bool open_argument(struct catalog *catalog, const char *text, struct failure *failure)
{
    struct catalog trial = {0};
    bool is_sound = add_argument(&trial, text, failure) && import_rehearse(&trial, failure);
    catalog_free(&trial);
    return is_sound && add_argument(catalog, text, failure);
}

/* From a source of several collections, the namesake is the natural one. NULL means the only one.
 */
static const char *name_to_take(const struct catalog *catalog, const struct call *call)
{
    if (call->options[COLLECTION])
        return call->options[COLLECTION];
    size_t count = 0;
    for (size_t i = 0; i < catalog_count(catalog); i++)
        count += *catalog_at(catalog, i)->collection->name.name != '\0';
    return count > 1 ? call->arguments[0] : NULL;
}

static bool open_documents(struct catalog *catalog, const struct call *call,
                           struct failure *failure)
{
    if (call->argument_count > 1 && strcmp(call->arguments[1], "-") != 0)
        return open_argument(catalog, call->arguments[1], failure);

    const char *location = call->options[SOURCE_FILE] ? call->options[SOURCE_FILE] : "-";
    struct source_options options = job_source_options();
    options.patience_ms = PATIENCE_MS;
    struct source *source = source_open(location, SOURCE_TO_READ, &options, failure);
    if (!source) {
        catalog_blame(NULL, failure);
        return false;
    }
    if (!catalog_add(catalog, source, failure))
        return false;
    return job_select_one(catalog, name_to_take(catalog, call), failure);
}

static bool insert(struct receipt *receipt, struct catalog *catalog, const struct call *call,
                   struct failure *failure)
{
    if (!collection_open(&receipt->target, call, SOURCE_TO_CHANGE, failure))
        return false;
    interrupt_allow();
    bool is_open = open_documents(catalog, call, failure);
    interrupt_defer();
    if (!is_open)
        return false;

    /* Only a read may be interrupted: no write is under way then, so the count is exact. */
    struct import import = {
        .target = &receipt->target,
        .ordered = !call->options[UNORDERED],
        .hooks = {record_id, record_error, warn_of_sharding, interrupt_allow, interrupt_defer,
                  receipt},
    };
    struct job job = job_from_call(call, catalog, false);
    bool ok = import_run(&job, &import, &receipt->counts, failure);
    if (!print_receipt(receipt) && ok) {
        failure_set(failure, FAILURE_MEMORY,
                    "the count is right, but the lists are incomplete: out of memory");
        return false;
    }
    return ok;
}

static enum exit_status run(const struct call *call)
{
    if (call->argument_count > 1 && call->options[SOURCE_FILE])
        die("give the documents as an argument or with --file, not both");
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size should act as a full disk does */

    struct receipt receipt = {.quiet = call->options[QUIET] != NULL};
    struct failure failure;
    if (!interrupt_watch(report_interruption, &receipt, &failure))
        return report_failure(&failure);
    struct catalog catalog = {0};
    bool ok = insert(&receipt, &catalog, call, &failure);
    output_flush();
    enum exit_status status = receipt.counts.refused > 0 ? EXIT_NO : EXIT_DONE;
    if (!ok)
        status = report_failure(&failure);
    catalog_free(&catalog);
    target_close(&receipt.target);
    interrupt_unwatch();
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
                            "the one to take from SOURCE, if not COLLECTION"},
            [UNORDERED] = {"unordered", 0, NULL, "go on after a refused document"},
            [QUIET] = {"quiet", 'q', NULL, "leave the ids out of the result"},
        },
    .examples = "  oid insert users '[{name: \"Alice\"}, {name: \"Bob\"}]'\n"
                "  oid insert users --quiet --file dump.archive.gz\n",
    .run = run,
};
