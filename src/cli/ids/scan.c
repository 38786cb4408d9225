#include "base/id_set.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "cli/chart.h"
#include "cli/commands.h"
#include "cli/ids/forms.h"
#include "cli/ids/id_input.h"
#include "cli/json.h"
#include "cli/time_option.h"
#include "cli/zone.h"
#include "io/foreign.h"

enum { COUNT, UNIQUE, SINCE, UNTIL, ANNOTATE, HISTOGRAM, LINE_NUMBER, WITH_FILENAME, JSON, ZONE };

struct id_batch {
    objectid_t ids[ID_BATCH];
    uint64_t offsets[ID_BATCH];
    size_t count;
};

struct id_scan {
    const char *const *options;
    struct period period;
    struct id_set seen;
    uint64_t total;

    /* Of the current file. */
    struct input input;
    objectid_scanner_t scanner;
    uint64_t line; /* at the start of the window */
    bool nul_matters;
};

static struct timeline timeline;

static bool is_wanted(struct id_scan *scan, const objectid_t *id)
{
    int64_t seconds = objectid_timestamp(id);
    if (seconds < scan->period.start || seconds >= scan->period.end)
        return false;
    return !scan->options[UNIQUE] || id_set_add(&scan->seen, id);
}

static void keep_wanted(struct id_scan *scan, struct id_batch *batch)
{
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (is_wanted(scan, &batch->ids[i])) {
            batch->ids[kept] = batch->ids[i];
            batch->offsets[kept++] = batch->offsets[i];
        }
    }
    batch->count = kept;
}

/* Consumes the text up to `offset`, copying it or counting its lines where that is asked for. */
static void pass_text(struct id_scan *scan, uint64_t offset)
{
    struct span text = {scan->input.window.data, (size_t)(offset - scan->input.offset)};
    if (scan->options[ANNOTATE])
        output_span(text);
    if (scan->options[LINE_NUMBER] || scan->options[JSON]) {
        for (const char *at = text.data; (at = memchr(at, '\n', (size_t)(span_end(text) - at)));
             at++)
            scan->line++;
    }
    input_consume(&scan->input, text.length);
}

static void output_filename(const struct id_scan *scan)
{
    if (scan->options[WITH_FILENAME]) {
        output_printable(span_of(scan->input.name));
        output_string(":");
    }
}

static void output_json(const struct id_scan *scan, const objectid_t *id)
{
    json_open_object(NULL);
    json_text("id", hex_text(id).text);
    json_time(objectid_timestamp(id));
    json_number("line", scan->line);
    if (scan->options[WITH_FILENAME])
        json_text("file", scan->input.name);
    json_close_object();
}

static void output_in_place(struct id_scan *scan, const objectid_t *id, uint64_t offset)
{
    pass_text(scan, offset + OBJECTID_HEX_LENGTH);
    if (scan->options[JSON]) {
        output_json(scan, id);
        return;
    }
    if (scan->options[ANNOTATE]) {
        output_string(" [");
        output_time(objectid_timestamp(id));
        output_string("]");
        return;
    }
    output_filename(scan);
    if (scan->options[LINE_NUMBER]) {
        output_number(scan->line);
        output_string(":");
    }
    output_ids(id, 1, FORM_HEX);
}

static void report(struct id_scan *scan, const struct id_batch *batch)
{
    const char *const *options = scan->options;
    scan->total += batch->count;
    if (options[COUNT])
        return;
    if (options[HISTOGRAM]) {
        for (size_t i = 0; i < batch->count; i++)
            timeline_add(&timeline, objectid_timestamp(&batch->ids[i]));
    } else if (options[ANNOTATE] || options[LINE_NUMBER] || options[WITH_FILENAME] ||
               options[JSON]) {
        for (size_t i = 0; i < batch->count; i++)
            output_in_place(scan, &batch->ids[i], batch->offsets[i]);
    } else {
        output_ids(batch->ids, batch->count, FORM_HEX);
    }
}

static void scan_window(struct id_scan *scan)
{
    struct input *input = &scan->input;
    /* UTF-16 hides every id. Once one has shown, NULs are only noise and not worth a search. */
    if (scan->nul_matters && span_has(input->window, '\0')) {
        complain("%s: holds " NUL_ADVICE, input->name);
        scan->nul_matters = false;
    }

    if (input->ended)
        objectid_scanner_finish(&scan->scanner);
    else
        objectid_scanner_feed(&scan->scanner, input->window.data, input->window.length);

    struct id_batch batch;
    while (
        (batch.count = objectid_scanner_next(&scan->scanner, batch.ids, batch.offsets, ID_BATCH))) {
        scan->nul_matters = false;
        if (scan->options[SINCE] || scan->options[UNTIL] || scan->options[UNIQUE])
            keep_wanted(scan, &batch);
        report(scan, &batch);
    }
    pass_text(scan, input->offset + input->window.length);
}

/* Reads the first bytes. Finding no id in what is packed or encrypted would prove nothing. */
static enum step read_start(struct input *input, struct failure *failure)
{
    if (!input_unpack(input, failure) || input_need(input, 1, failure) == STEP_FAILED)
        return STEP_FAILED;
    const char *foreign = foreign_describe_opaque(input->window);
    if (!foreign)
        return input->ended ? STEP_END : STEP_OK;
    failure_set(failure, FAILURE_INPUT, "%s", foreign);
    failure_at(failure, input_place(input));
    return STEP_FAILED;
}

static bool scan_file(struct id_scan *scan, const char *path, struct failure *failure)
{
    if (!input_open(&scan->input, path, KEEP_GZIP, failure))
        return false;
    if (!scan->input.is_regular)
        output_flush();
    scan->scanner = (objectid_scanner_t)OBJECTID_SCANNER_INIT;
    scan->line = 1;
    scan->nul_matters = true;

    uint64_t total_before = scan->total;
    enum step step = read_start(&scan->input, failure);
    for (; step == STEP_OK; step = flush_and_read(&scan->input, failure))
        scan_window(scan);
    if (step == STEP_END)
        scan_window(scan);

    if (step == STEP_END && scan->options[COUNT] && scan->options[WITH_FILENAME]) {
        output_filename(scan);
        output_format("%llu\n", (unsigned long long)(scan->total - total_before));
    }
    input_close(&scan->input);
    return step == STEP_END;
}

static void check_options(const struct call *call)
{
    static const int conflicts[][2] = {
        {COUNT, ANNOTATE},          {COUNT, HISTOGRAM},
        {ANNOTATE, HISTOGRAM},      {ANNOTATE, LINE_NUMBER},
        {ANNOTATE, WITH_FILENAME},  {HISTOGRAM, LINE_NUMBER},
        {HISTOGRAM, WITH_FILENAME}, {JSON, COUNT},
        {JSON, ANNOTATE},           {JSON, HISTOGRAM},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        forbid_together(call, conflicts[i][0], conflicts[i][1]);
}

static void die_of_distinct_ids(void)
{
    die("out of memory for the distinct ids; use 'oid scan | sort -u'");
}

static enum exit_status run(const struct call *call)
{
    check_options(call);
    if (call->options[UNIQUE])
        memory_set_handler(die_of_distinct_ids);
    zone_select(call->options[ZONE]);
    struct id_scan scan = {.options = call->options, .period = period_options(call, SINCE, UNTIL)};

    bool has_failed = false;
    for (size_t i = 0; i == 0 || i < call->argument_count; i++) {
        struct failure failure;
        if (!scan_file(&scan, call->argument_count ? call->arguments[i] : "-", &failure)) {
            report_failure(&failure);
            has_failed = true;
        }
    }
    id_set_free(&scan.seen);
    /* A total of part of the input would pass for that of all. */
    if (has_failed)
        return EXIT_TROUBLE;

    if (call->options[COUNT] && !call->options[WITH_FILENAME])
        output_format("%llu\n", (unsigned long long)scan.total);
    if (call->options[HISTOGRAM]) {
        struct chart chart;
        timeline_chart(&timeline, &chart);
        timeline_free(&timeline);
        output_chart(&chart, "");
    }
    return scan.total > 0 ? EXIT_DONE : EXIT_NO;
}

const struct command command_scan = {
    .name = "scan",
    .usage = "[FILE]...",
    .most_arguments = ANY_NUMBER,
    .description =
        "Print every id in the text, in lower case, one a line. An id is a run of exactly\n"
        "24 hex digits with no letter or digit on either side. A FILE may be gzipped.\n"
        "With no FILE, or with -, read stdin. Exit with 1 if there is no id.\n\n"
        "--json prints each id with its time and line, and with -H its file. It takes\n"
        "the same ids, and does not go with --count, --annotate or --histogram.\n\n" TIME_HELP,
    .options =
        {
            [COUNT] = {"count", 'c', NULL, "print only how many there are; with -H, per file"},
            [UNIQUE] = {"unique", 'u', NULL, "take each id only the first time"},
            [SINCE] = {"since", 0, "TIME", "take only ids made at or after this time"},
            [UNTIL] = {"until", 0, "TIME", "take only ids made before this time"},
            [ANNOTATE] = {"annotate", 'a', NULL, "copy the text, with each id's time after it"},
            [HISTOGRAM] = {"histogram", 0, NULL, "draw the ids over time, in UTC"},
            [LINE_NUMBER] = {"line-number", 'n', NULL, "put the line's number before each id"},
            [WITH_FILENAME] = {"with-filename", 'H', NULL, "put the file's name before each id"},
            [JSON] = {"json", 'j', NULL, "print a line of JSON for each id"},
            [ZONE] = ZONE_OPTION,
        },
    .examples = "  oid scan mongod.log\n"
                "  oid scan --unique --since 2022-01 mongod.log\n"
                "  oid scan --json -H mongod.log\n"
                "  tail mongod.log | oid scan --annotate\n",
    .run = run,
};
