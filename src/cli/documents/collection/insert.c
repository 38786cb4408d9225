#include "cli/commands.h"
#include "cli/documents/collection/backlog.h"
#include "cli/documents/collection/collection_io.h"
#include "cli/documents/exhaustion.h"
#include "cli/documents/interrupt.h"
#include "cli/documents/job_options.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"
#include "commands/collection/import.h"

enum { DB, SOURCE_FILE, COLLECTION, UNORDERED, QUIET };

#define MAX_COMPLAINTS 20
/* While a pipe trickles, documents wait at most this long for others to share their commit. */
#define PATIENCE_MS 250

struct write_error {
    uint64_t index;
    uint64_t code;
};

/* All that the result needs, whether the command ends by itself or by a signal. */
struct insert_receipt {
    struct collection_target target;
    struct import_counts counts;
    bool quiet;
    bool is_printed;
    struct backlog ids;    /* each record has the _id's type, and its bytes */
    struct backlog errors; /* each record has a write_error, and the message */
};

static void record_id(void *context, struct value id)
{
    struct insert_receipt *receipt = context;
    char type = (char)id.type;
    if (!receipt->quiet)
        backlog_add(&receipt->ids, (struct record){{&type, 1}, id.bytes});
}

static void print_id(struct record record)
{
    json_value(NULL, (struct value){(uint8_t)*record.key.data, record.value});
}

static void record_error(void *context, uint64_t index, int code, const char *message)
{
    struct insert_receipt *receipt = context;
    struct write_error error = {index, (uint64_t)code};
    backlog_add(&receipt->errors,
                (struct record){{(const char *)&error, sizeof error}, span_of(message)});
    if (receipt->counts.refused <= MAX_COMPLAINTS)
        complain("index %llu: code %d: %s", (unsigned long long)index, code, message);
}

static void print_error(struct record record)
{
    struct write_error error;
    memcpy(&error, record.key.data, sizeof error);
    json_open_object(NULL);
    json_number("index", error.index);
    json_number("code", error.code);
    json_string("errmsg", record.value);
    json_close_object();
}

static void warn_of_sharding(void *context, struct span key)
{
    (void)context;
    complain("warning: this collection is sharded on %s, so each shard checks _id only against its "
             "own documents, and a custom _id may be a duplicate; 'oid audit' finds those",
             value_excerpt(document_value(key)).text);
}

static bool print_list(const char *key, struct backlog *list, void (*print)(struct record record),
                       struct failure *failure)
{
    json_open_array(key);
    bool is_whole = backlog_print(list, print, failure);
    json_close_array();
    return is_whole;
}

/* Fails if the lists are incomplete. */
static bool print_receipt(struct insert_receipt *receipt, struct failure *failure)
{
    unsigned long long uncertain = receipt->counts.uncertain;
    receipt->is_printed = true;
    progress_end();
    json_open_object(NULL);
    json_number("insertedCount", receipt->counts.inserted);
    if (uncertain > 0)
        json_number("uncertainCount", uncertain);
    bool is_whole = receipt->quiet || print_list("insertedIds", &receipt->ids, print_id, failure);
    is_whole &= print_list("writeErrors", &receipt->errors, print_error, failure);
    json_close_object();
    if (receipt->counts.refused > MAX_COMPLAINTS)
        complain("%llu documents were refused; the first are shown",
                 (unsigned long long)receipt->counts.refused);
    if (uncertain > 0)
        complain("the outcome of the last write is unknown: up to %llu more document%s may be in",
                 uncertain, plural(uncertain));
    if (!is_whole)
        failure_within(failure, "the count is right, but the lists are incomplete");
    return is_whole;
}

static void report_interruption(void *context)
{
    struct insert_receipt *receipt = context;
    if (!receipt->is_printed) {
        struct failure failure;
        if (!print_receipt(receipt, &failure))
            report_failure(&failure);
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
    bool is_sound = add_argument(&trial, text, failure) && import_dry_run(&trial, failure);
    catalog_free(&trial);
    return is_sound && add_argument(catalog, text, failure);
}

/* From a source of several collections, the namesake is the natural one. NULL means the
 * only one. */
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

static bool insert(struct insert_receipt *receipt, struct catalog *catalog, const struct call *call,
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
    struct failure list_failure;
    if (!print_receipt(receipt, &list_failure) && ok) {
        *failure = list_failure;
        return false;
    }
    return ok;
}

static enum exit_status run(const struct call *call)
{
    if (call->argument_count > 1 && call->options[SOURCE_FILE])
        die("give the documents as an argument or with --file, not both");

    struct insert_receipt receipt = {
        .quiet = call->options[QUIET] != NULL, .ids = BACKLOG_INIT, .errors = BACKLOG_INIT};
    struct failure failure;
    if (!interrupt_watch(report_interruption, &receipt, &failure))
        return report_failure(&failure);
    struct catalog catalog = {0};
    exhaustion_count_inserted(&receipt.counts.inserted);
    bool ok = insert(&receipt, &catalog, call, &failure);
    output_flush();
    enum exit_status status = receipt.counts.refused > 0 ? EXIT_NO : EXIT_DONE;
    if (!ok)
        status = report_failure(&failure);
    catalog_free(&catalog);
    target_close(&receipt.target);
    interrupt_unwatch();
    exhaustion_count_inserted(NULL);
    backlog_free(&receipt.ids);
    backlog_free(&receipt.errors);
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
