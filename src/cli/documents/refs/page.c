/* References as a page to send on: `--format html`. It holds names and keys, and no other data. */
#include "base/calendar.h"
#include "base/utf8.h"
#include "cli/documents/refs/graphviz.h"
#include "cli/documents/refs/summary.h"
#include "document/text/printer.h"

/* A larger diagram cannot be read, and takes dot long. */
#define MAX_EDGES 40
#define MAX_ROWS_WITH_EXAMPLES 25
#define ARROW " \u2192 "

/* The build makes these of page.css and page.js. */
extern const char page_css[];
extern const char page_js[];

static void output_escaped(struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (strchr("<>&\"'", text.data[i]))
            output_format("&#%d;", text.data[i]);
        else
            output_span((struct span){text.data + i, 1});
    }
}

/* Prints the text as an element, and empties the buffer. */
static void output_element(const char *tag, struct buffer *text)
{
    output_format("<%s>", tag);
    output_escaped(buffer_span(text));
    output_format("</%s>\n", tag);
    text->length = 0;
}

static void output_key(struct value key)
{
    output_string("<td><code>");
    output_escaped(key.type ? span_of(value_excerpt(key).text) : SPAN("(none)"));
    output_string("</code>");
}

static void add_printable(struct buffer *out, const char *name)
{
    char printable[LONGEST_NAME];
    utf8_make_printable(printable, sizeof printable, span_of(name));
    buffer_add_string(out, printable);
}

/* ---- The verdict */

/* The database is named if all rows lie in one. */
static void add_title(struct buffer *out, const row_array *rows, const struct catalog *catalog)
{
    const char *database = "";
    FOR_EACH (row, rows) {
        const char *name = catalog_at(catalog, row->collection)->collection->name.database;
        database = row == rows->items || strcmp(name, database) == 0 ? name : "";
    }
    buffer_add_string(out, *database ? "References in " : "References");
    add_printable(out, database);
}

static void output_gap(const char *sentence)
{
    output_string("<p class=gap>Warning: ");
    output_escaped(span_of(sentence));
    output_string(".</p>\n");
}

static void output_skips(struct buffer *text, const skip_array *skips)
{
    FOR_EACH (skip, skips) {
        const char *slash = strrchr(skip->file, '/');
        add_printable(text, *skip->name.name ? skip->name.name : slash ? slash + 1 : skip->file);
        buffer_add_string(text, " was not read: ");
        add_printable(text, skip->reason);
        buffer_add_byte(text, '\0');
        output_gap(text->data);
        text->length = 0;
    }
}

static void output_header(struct buffer *text, const struct graph *refs,
                          const struct catalog *catalog, bool is_strict)
{
    output_string("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                  "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    add_title(text, &refs->rows, catalog);
    output_element("title", text);
    output_string("<style>\n");
    output_string(page_css);
    output_string("</style>\n<main>\n");
    add_title(text, &refs->rows, catalog);
    output_element("p", text);

    enum colour state = refs_append_headline(text, refs, is_strict);
    output_format("<header class=%s>\n", state == RED     ? "broken"
                                         : state == GREEN ? "clear"
                                                          : "doubt");
    output_element("h1", text);
    struct refs_totals totals = refs_totals_of(refs);
    refs_append_excuses(text, totals);
    if (totals.unknown > 0)
        buffer_format(text, "%zu path%s ids with no known target.", totals.unknown,
                      totals.unknown == 1 ? " holds" : "s hold");
    if (text->length > 0)
        output_element("p", text);
    output_skips(text, &refs->skips);
    refs_tell_gaps(refs, catalog, output_gap);
    output_string("</header>\n");
}

/* ---- The diagram and the table */

/* The worst references come first, so they are the ones that are drawn. Of many, the sound ones are
 * left out. */
static row_array choose_drawn(const row_ranking *ranking)
{
    size_t edges = 0;
    FOR_EACH (row, ranking)
        edges += (*row)->targets.count;
    bool shows_sound = edges <= MAX_EDGES || refs_faults_of(ranking->items[0]) == 0;
    row_array drawn = {0};
    edges = 0;
    FOR_EACH (row, ranking) {
        if (edges + (*row)->targets.count > MAX_EDGES ||
            (!shows_sound && refs_faults_of(*row) == 0))
            continue;
        edges += (*row)->targets.count;
        array_push(&drawn, **row);
    }
    return drawn;
}

static bool draw(struct buffer *figure, const row_ranking *ranking, const struct catalog *catalog,
                 struct failure *failure)
{
    row_array drawn = choose_drawn(ranking);
    struct buffer text = {0};
    refs_append_diagram(&text, &drawn, catalog, DIAGRAM_DOT, false);
    buffer_add_string(figure,
                      "<figure>\n<div class=wide tabindex=0 role=img aria-label=\"A diagram of the "
                      "references in the table below\">\n");
    bool is_drawn = graphviz_draw(figure, buffer_span(&text), failure);
    buffer_add_string(figure, "</div>\n<figcaption>Each arrow leads from a collection to the one "
                              "that it refers to. A dashed arrow is broken.");
    if (drawn.count < ranking->count)
        buffer_format(figure, " The diagram shows %zu of %zu paths, and the table has them all.",
                      drawn.count, ranking->count);
    buffer_add_string(figure, "</figcaption>\n</figure>\n");
    buffer_free(&text);
    array_free(&drawn);
    return is_drawn;
}

static void output_count(uint64_t count, bool is_fault)
{
    output_format("<td class=\"number%s\">%llu",
                  is_fault     ? " fault"
                  : count == 0 ? " none"
                               : "",
                  (unsigned long long)count);
}

static void output_table(struct buffer *text, const row_ranking *ranking,
                         const struct catalog *catalog, bool has_baseline)
{
    output_string("<h2>Every reference</h2>\n<div class=wide tabindex=0><table id=references>\n"
                  "<thead><tr><th><button>reference</button>");
    if (has_baseline)
        output_string("<th class=number><button>new</button>");
    FOR_EACH_FAULT (verdict) {
        if (refs_has_column(ranking, *verdict))
            output_format("<th class=number><button>%s</button>", refs_fault_words[*verdict].name);
    }
    output_string("<th class=number><button>values</button><th><button>basis</button>\n<tbody>\n");
    FOR_EACH (row, ranking) {
        output_string("<tr>");
        refs_append_reference(text, catalog, *row, ARROW);
        output_element("td", text);
        if (has_baseline)
            output_count(refs_faults_of(*row), refs_faults_of(*row) > 0);
        FOR_EACH_FAULT (verdict) {
            if (refs_has_column(ranking, *verdict))
                output_count((*row)->counts[*verdict], refs_faults_of_kind(*row, *verdict) > 0);
        }
        output_count((*row)->values, false);
        output_format("<td>%s\n", refs_basis_name((*row)->basis));
    }
    output_string("</table></div>\n");
}

/* ---- The faults */

static void output_chart(const struct timeline *times)
{
    struct chart chart;
    timeline_chart(times, &chart);
    uint64_t most = 1;
    for (size_t i = 0; i < chart.count; i++)
        most = chart.bars[i].count > most ? chart.bars[i].count : most;
    output_string("<h2>Faults over time</h2>\n<figure>\n<ol class=bars>\n");
    for (const struct bar *bar = chart.bars; bar < chart.bars + chart.count; bar++)
        output_format("<li title=\"%s: %llu\" style=\"height:%.1f%%\"%s></li>\n", bar->label,
                      (unsigned long long)bar->count, 100 * (double)bar->count / (double)most,
                      bar->count == 0 ? " class=none" : "");
    output_format("</ol>\n<p class=axis><span>%s</span><span>%s</span></p>\n"
                  "<figcaption>A bar counts the faults in the documents of one %s, by the time in "
                  "their _id, in UTC. The highest is %llu.</figcaption>\n</figure>\n",
                  chart.bars[0].label, chart.bars[chart.count - 1].label, chart.period,
                  (unsigned long long)most);
}

/* It takes the rows' times. */
static void output_all_times(const row_ranking *ranking)
{
    struct timeline times = {0};
    FOR_EACH (row, ranking) {
        if ((*row)->details)
            timeline_merge(&times, &(*row)->details->times);
    }
    if (times.total > 1 && times.oldest < times.newest)
        output_chart(&times);
    timeline_free(&times);
}

static void output_most_missed(const struct ref_row *row)
{
    if (refs_most_missed_count(row) == 0)
        return;
    output_string("<table><thead><tr><th>missed most<th class=number>values<tbody>\n");
    for (size_t i = 0; i < refs_most_missed_count(row); i++) {
        uint64_t count;
        output_string("<tr>");
        output_key(refs_most_missed(row, i, &count));
        output_count(count, false);
    }
    output_string("</table>\n");
}

static void output_examples(struct buffer *text, const struct catalog *catalog,
                            const struct ref_row *row)
{
    output_string("<section>\n");
    refs_append_reference(text, catalog, row, ARROW);
    output_element("h3", text);
    if (refs_faults_of_kind(row, REF_DANGLING) > 0) {
        refs_append_missed(text, row);
        output_element("p", text);
        output_most_missed(row);
    }
    output_string("<table><thead><tr><th>problem<th>value<th>in the document<tbody>\n");
    for (size_t i = 0; i < refs_example_count(row); i++) {
        struct ref_fault fault = refs_example(row, i);
        output_format("<tr><td>%s", refs_fault_words[fault.verdict].name);
        output_key(fault.value);
        output_key(fault.id);
    }
    output_string("</table>\n</section>\n");
}

static void output_faults(struct buffer *text, const row_ranking *ranking,
                          const struct catalog *catalog, struct refs_totals totals)
{
    output_all_times(ranking);
    output_string("<h2>Examples</h2>\n");
    FOR_EACH_FAULT (verdict) {
        if (totals.counts[*verdict] > 0)
            output_format("<p class=note>%s</p>\n", refs_fault_words[*verdict].meaning);
    }
    for (size_t i = 0; i < totals.broken && i < MAX_ROWS_WITH_EXAMPLES; i++)
        output_examples(text, catalog, ranking->items[i]);
    output_string("<p class=note><code>oid refs --list</code> gives every fault.</p>\n");
}

bool refs_output_page(const struct graph *refs, const struct catalog *catalog, bool is_strict,
                      struct failure *failure)
{
    struct refs_totals totals = refs_totals_of(refs);
    row_ranking ranking = refs_rank(refs, SIZE_MAX);
    struct buffer figure = {0};
    struct buffer text = {0};
    bool is_drawn = ranking.count == 0 || draw(&figure, &ranking, catalog, failure);
    if (is_drawn) {
        output_header(&text, refs, catalog, is_strict);
        output_span(buffer_span(&figure));
        if (ranking.count > 0)
            output_table(&text, &ranking, catalog, totals.baseline.is_given);
        if (totals.broken > 0)
            output_faults(&text, &ranking, catalog, totals);
        output_string("<h2>Rules</h2>\n");
        refs_append_rules(&text, refs, catalog);
        output_element("pre", &text);
        output_string("</main>\n<script type=module>\n");
        output_string(page_js);
        output_string("</script>\n");
    }
    buffer_free(&text);
    buffer_free(&figure);
    array_free(&ranking);
    return is_drawn;
}
