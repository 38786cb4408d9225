/* References for people: a verdict, the worst references with examples, and what to run next. */
#include "base/calendar.h"
#include "cli/documents/audit/cures.h"
#include "cli/documents/document_io.h"
#include "cli/documents/refs/advice.h"
#include "cli/documents/refs/summary.h"
#include "cli/documents/skips.h"
#include "cli/documents/text_table.h"

#define MAX_ROWS 60
#define MAX_ROWS_IN_AUDIT 10
#define MAX_ROWS_IN_DETAIL 5
#define MAX_LISTED 10

static bool is_unjudged(const struct ref_row *row)
{
    return row->is_unjudged;
}

static bool is_embedded_id(const struct ref_row *row)
{
    return row->kind == REF_EMBEDDED_ID && !row->is_unjudged;
}

static bool is_declared_as_none(const struct ref_row *row)
{
    return row->kind == REF_UNKNOWN && row->basis == BASIS_DECLARED && !row->is_unjudged;
}

void refs_output_unknown_count(struct refs_totals totals, bool is_strict)
{
    if (totals.unknown > 0)
        output_format("%s%zu path%s ids with no known target%s.%s\n",
                      colour(is_strict ? RED : YELLOW), totals.unknown,
                      totals.unknown == 1 ? " holds" : "s hold",
                      is_strict ? ", which --strict wants a rule to explain" : "", colour(PLAIN));
}

/* ---- The table */

static void output_table(const row_ranking *ranking, const struct catalog *catalog,
                         bool has_baseline)
{
    static const char alignments[] = "rrrrrrrll";
    struct text_table table = {.alignments = alignments + !has_baseline};
    if (has_baseline)
        text_table_heading(&table, "new");
    FOR_EACH_FAULT (verdict) {
        if (refs_has_column(ranking, *verdict))
            text_table_heading(&table, refs_fault_words[*verdict].name);
        else
            table.alignments++;
    }
    text_table_heading(&table, "values");
    text_table_heading(&table, "basis     ");
    text_table_heading(&table, "reference");
    struct buffer reference = {0};
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ref_row *row = ranking->items[i];
        if (has_baseline)
            text_table_number(&table, refs_faults_of(row) > 0 ? RED : DIM, refs_faults_of(row));
        FOR_EACH_FAULT (verdict) {
            if (refs_has_column(ranking, *verdict))
                text_table_number(&table, refs_faults_of_kind(row, *verdict) > 0 ? RED : DIM,
                                  row->counts[*verdict]);
        }
        text_table_number(&table, PLAIN, row->values);
        text_table_text(&table, PLAIN, span_of(refs_basis_name(row->basis)));
        reference.length = 0;
        refs_append_reference(&reference, catalog, row, " -> ");
        text_table_text(&table, PLAIN, buffer_span(&reference));
    }
    buffer_free(&reference);
    output_string("\n");
    text_table_output(&table);
}

/* ---- Examples */

static bool involves_csv(const struct catalog *catalog, const struct ref_row *row)
{
    bool is_csv = catalog_at(catalog, row->collection)->collection->is_csv;
    for (size_t i = 0; i < row->targets.count; i++)
        is_csv |= catalog_at(catalog, row->targets.items[i])->collection->is_csv;
    return is_csv;
}

static void output_most_missed(const struct ref_row *row)
{
    if (refs_faults_of_kind(row, REF_DANGLING) == 0)
        return;
    struct buffer text = {0};
    refs_append_missed(&text, row);
    output_format("  %.*s\n", (int)text.length, text.data);
    buffer_free(&text);
    for (size_t i = 0; i < refs_most_missed_count(row); i++) {
        uint64_t count;
        output_string(i == 0 ? "  most missed " : "              ");
        output_value_excerpt(refs_most_missed(row, i, &count));
        output_format("  %llu time%s\n", (unsigned long long)count, plural(count));
    }
}

static void output_times(const struct timeline *times)
{
    if (times->total > 1)
        output_format("  The documents with these faults date from %s to %s.\n",
                      calendar_utc_text(times->oldest).text, calendar_utc_text(times->newest).text);
}

static void output_example(struct ref_fault fault)
{
    output_format("  %-12s", refs_fault_words[fault.verdict].name);
    if (fault.value.type) {
        output_value_excerpt(fault.value);
        output_string("  ");
    }
    output_string(fault.id.type ? "in _id " : "in a document with no _id");
    if (fault.id.type)
        output_value_excerpt(fault.id);
}

static void output_examples(const struct catalog *catalog, const struct ref_row *row)
{
    struct buffer reference = {0};
    refs_append_reference(&reference, catalog, row, " -> ");
    output_format("\n%s%.*s%s\n", colour(YELLOW), (int)reference.length, reference.data,
                  colour(PLAIN));
    buffer_free(&reference);
    if (row->basis == BASIS_NAME)
        output_string("  No value is in the target, which is guessed from the name alone.\n");
    size_t count = refs_example_count(row);
    for (size_t i = 0; i < count; i++) {
        output_example(refs_example(row, i));
        output_string("\n");
    }
    if (refs_faults_of(row) > count)
        output_format("  and %llu more\n", (unsigned long long)(refs_faults_of(row) - count));
    if (row->details) {
        output_most_missed(row);
        output_times(&row->details->times);
    }
}

static void output_meanings(const struct graph *refs, const struct catalog *catalog,
                            struct refs_totals totals)
{
    output_string("\n");
    FOR_EACH_FAULT (verdict) {
        if (totals.counts[*verdict] > 0)
            output_format("%s\n", refs_fault_words[*verdict].meaning);
    }
    FOR_EACH (row, &refs->rows) {
        if (row->counts[REF_WRONG_TYPE] > 0 && involves_csv(catalog, row)) {
            output_string("CSV has no types, so where one side is CSV the database may be right.\n"
                          "To know, check a JSON export or a dump.\n");
            return;
        }
    }
}

static void output_faults(const struct graph *refs, const struct catalog *catalog,
                          const row_ranking *ranking, struct refs_totals totals)
{
    for (size_t i = 0; i < ranking->count && i < MAX_ROWS_IN_DETAIL; i++) {
        if (refs_faults_of(ranking->items[i]) > 0)
            output_examples(catalog, ranking->items[i]);
    }
    for (size_t i = MAX_ROWS_IN_DETAIL; i < ranking->count; i++) {
        const struct ref_row *row = ranking->items[i];
        if (refs_faults_of(row) == 0 || refs_example_count(row) == 0)
            continue;
        output_string(i == MAX_ROWS_IN_DETAIL ? "\nAn example of each of the others\n" : "");
        output_example(refs_example(row, 0));
        output_format("  at %s\n", refs_path_label(catalog, row).text);
    }
    output_meanings(refs, catalog, totals);
}

/* ---- What was not checked */

static void output_gap(const char *sentence)
{
    output_format("\n%sWarning:%s %s.\n", colour(YELLOW), colour(PLAIN), sentence);
}

static void complain_of_gap(const char *sentence)
{
    complain("%s", sentence);
}

void refs_complain_of_gaps(const struct graph *refs, const struct catalog *catalog)
{
    refs_tell_gaps(refs, catalog, complain_of_gap);
}

static void output_other_paths(const struct graph *refs, const struct catalog *catalog,
                               bool (*is_listed)(const struct ref_row *row), const char *heading)
{
    size_t count = 0;
    FOR_EACH (row, &refs->rows) {
        if (!is_listed(row))
            continue;
        if (count++ == 0)
            output_format("\n%s%s%s\n", colour(BOLD), heading, colour(PLAIN));
        if (count <= MAX_LISTED)
            output_format("  %s: %llu value%s\n", refs_path_label(catalog, row).text,
                          (unsigned long long)row->values, plural(row->values));
    }
    if (count > MAX_LISTED)
        output_format("  and %zu more, which --json lists\n", count - MAX_LISTED);
}

void refs_output_unknown_paths(const struct graph *refs, const struct catalog *catalog)
{
    output_other_paths(refs, catalog, refs_is_unexplained, "Ids with no known target");
}

void refs_complain_of_unknown_paths(const struct graph *refs, const struct catalog *catalog)
{
    for (size_t i = 0; i < refs->rows.count; i++) {
        if (refs_is_unexplained(&refs->rows.items[i]))
            complain("%s holds ids with no known target",
                     refs_path_label(catalog, &refs->rows.items[i]).text);
    }
}

/* ---- The reports */

void refs_output_problems(const struct graph *refs, const struct catalog *catalog,
                          const struct call *call)
{
    struct refs_totals totals = refs_totals_of(refs);
    row_ranking ranking =
        refs_rank(refs, totals.broken < MAX_ROWS_IN_AUDIT ? totals.broken : MAX_ROWS_IN_AUDIT);
    if (totals.broken > 0) {
        output_format("\n%sBroken references%s\n", colour(BOLD), colour(PLAIN));
        output_table(&ranking, catalog, totals.baseline.is_given);
        if (totals.broken > ranking.count)
            output_format("  and %zu more, which --json lists\n", totals.broken - ranking.count);
        output_faults(refs, catalog, &ranking, totals);
    }
    refs_tell_gaps(refs, catalog, output_gap);
    if (totals.broken > 0)
        refs_advise_on_faults(catalog, call, ranking.items, ranking.count);
    array_free(&ranking);
}

static void output_headline(const struct graph *refs, struct refs_totals totals, bool is_strict)
{
    struct buffer text = {0};
    output_string(colour(refs_append_headline(&text, refs, is_strict)));
    buffer_format(&text, "%s\n", colour(PLAIN));
    refs_append_excuses(&text, totals);
    output_span(buffer_span(&text));
    buffer_free(&text);
    refs_output_unknown_count(totals, is_strict);
}

void refs_output_text(const struct graph *refs, const struct catalog *catalog,
                      const struct call *call, bool is_strict)
{
    struct refs_totals totals = refs_totals_of(refs);
    row_ranking ranking = refs_rank(refs, MAX_ROWS);
    output_headline(refs, totals, is_strict);
    skips_output(&refs->skips);
    refs_tell_gaps(refs, catalog, output_gap);

    if (ranking.count > 0)
        output_table(&ranking, catalog, totals.baseline.is_given);
    size_t broken_shown = totals.broken < ranking.count ? totals.broken : ranking.count;
    if (totals.references > ranking.count)
        output_format("  and %zu more, %zu of them broken, which --json lists\n",
                      totals.references - ranking.count, totals.broken - broken_shown);
    if (totals.broken > 0)
        output_faults(refs, catalog, &ranking, totals);

    refs_output_unknown_paths(refs, catalog);
    output_other_paths(refs, catalog, is_unjudged, "Not judged, since the target was not read");
    output_other_paths(refs, catalog, is_embedded_id, "Subdocuments' own ids");
    output_other_paths(refs, catalog, is_declared_as_none, "Declared to be no reference");
    if (totals.broken > 0)
        refs_advise_on_faults(catalog, call, ranking.items, broken_shown);
    else if (totals.references == 0)
        refs_advise_on_no_reference(catalog);
    cures_output_mend(&(struct audit_cures){.catalog = catalog, .call = call}, refs, NULL);
    array_free(&ranking);
}
