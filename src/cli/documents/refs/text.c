/* References for people: a verdict, the worst references with examples, and what to run next. */
#include "base/calendar.h"
#include "base/utf8.h"
#include "cli/documents/audit/cures.h"
#include "cli/documents/document_io.h"
#include "cli/documents/refs/advice.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"
#include "cli/documents/text_table.h"
#include "document/path_tree.h"

#define MAX_ROWS 60
#define MAX_ROWS_IN_AUDIT 10
#define MAX_ROWS_IN_DETAIL 5
#define MAX_TARGETS 6
#define MAX_LISTED 10
#define LONGEST_NAME 160

const enum ref_verdict refs_fault_order[] = {REF_DANGLING,  REF_WRONG_TYPE, REF_EXCLUDED,
                                             REF_MALFORMED, REF_MISSING,    REF_MATCHED};

const struct fault_words refs_fault_words[REF_VERDICTS] = {
    [REF_DANGLING] = {"dangling", "points at nothing", "point at nothing",
                      "Dangling: no document of the target has that key."},
    [REF_WRONG_TYPE] = {"wrong type", "has the wrong type", "have the wrong type",
                        "Wrong type: the document is there, but no join finds it, as with a "
                        "string for an ObjectId."},
    [REF_EXCLUDED] = {"excluded", "is excluded by its rule", "are excluded by their rules",
                      "Excluded: the document is there, but the rule's 'where' or 'same' rejects "
                      "it."},
    [REF_MALFORMED] = {"malformed", "is malformed", "are malformed",
                       "Malformed: the value is no key at all, as when a program stores "
                       "\"undefined\"."},
    [REF_MISSING] = {"missing", "is missing", "are missing",
                     "Missing: the rule says 'required', and the document has no value."},
};

static bool is_unexplained(const struct ref_row *row)
{
    return row->kind == REF_UNKNOWN && row->basis == BASIS_NONE && !row->is_unjudged &&
           !row->is_key;
}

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

struct refs_totals refs_totals_of(const struct graph *refs)
{
    struct refs_totals totals = {0};
    FOR_EACH (row, &refs->rows) {
        totals.references += row->kind == REF_REFERENCE;
        totals.broken += refs_faults_of(row) > 0;
        totals.unknown += is_unexplained(row);
        totals.values += row->kind == REF_REFERENCE ? row->values : 0;
        totals.kept += row->kept;
        totals.faults += refs_faults_of(row);
        for (size_t verdict = 0; verdict < REF_VERDICTS; verdict++)
            totals.counts[verdict] += row->counts[verdict];
    }
    return totals;
}

void refs_output_unknown_count(struct refs_totals totals, bool is_strict)
{
    if (totals.unknown > 0)
        output_format("%s%zu path%s ids with no known target%s.%s\n",
                      colour(is_strict ? RED : YELLOW), totals.unknown,
                      totals.unknown == 1 ? " holds" : "s hold",
                      is_strict ? ", which --strict wants a rule to explain" : "", colour(PLAIN));
}

static uint64_t faults_of_kind(struct refs_totals totals, enum ref_verdict verdict)
{
    return totals.counts[verdict] - (verdict == REF_DANGLING ? totals.kept : 0);
}

void refs_output_verdict(struct refs_totals totals)
{
    unsigned long long all =
        totals.values + totals.counts[REF_MALFORMED] + totals.counts[REF_MISSING];
    output_format("%llu of %llu reference%s %s broken, in %zu of %zu path%s",
                  (unsigned long long)totals.faults, all, plural(all),
                  totals.faults == 1 ? "is" : "are", totals.broken, totals.references,
                  plural(totals.references));
    uint64_t told = 0;
    FOR_EACH_FAULT (verdict) {
        unsigned long long count = faults_of_kind(totals, *verdict);
        const struct fault_words *words = &refs_fault_words[*verdict];
        const char *before = told + count == totals.faults ? ", and" : ",";
        if (count > 0)
            output_format("%s %llu %s", told == 0 ? ":" : before, count,
                          count == 1 ? words->of_one : words->of_many);
        told += count;
    }
    output_string(".");
}

/* ---- Names */

/* For use within one expression. */
struct refs_label {
    char text[3 * LONGEST_NAME];
};

static void add_to_label(struct refs_label *label, const char *name, const char *after)
{
    char printable[LONGEST_NAME];
    utf8_make_printable(printable, sizeof printable, span_of(name));
    size_t used = strlen(label->text);
    snprintf(label->text + used, sizeof label->text - used, "%s%s", printable, after);
}

static struct refs_label label_of(const struct catalog *catalog, size_t collection,
                                  bool with_database)
{
    struct collection_name name = catalog_at(catalog, collection)->collection->name;
    struct refs_label label = {""};
    if (with_database && *name.database)
        add_to_label(&label, name.database, ".");
    add_to_label(&label, name.name, "");
    return label;
}

static struct refs_label collection_label(const struct catalog *catalog, size_t collection)
{
    return label_of(catalog, collection, names_count(&catalog->databases) > 1);
}

static struct refs_label path_label(const struct catalog *catalog, const struct ref_row *row)
{
    struct refs_label label = collection_label(catalog, row->collection);
    add_to_label(&label, ".", "");
    add_to_label(&label, row->path, "");
    return label;
}

static void append_reference(struct buffer *out, const struct catalog *catalog,
                             const struct ref_row *row)
{
    size_t home = catalog_at(catalog, row->collection)->database;
    buffer_add_string(out, path_label(catalog, row).text);
    for (size_t i = 0; i < row->targets.count && i < MAX_TARGETS; i++) {
        size_t target = row->targets.items[i];
        buffer_format(
            out, "%s%s", i ? ", " : " -> ",
            label_of(catalog, target, catalog_at(catalog, target)->database != home).text);
    }
    if (row->targets.count > MAX_TARGETS)
        buffer_format(out, " and %zu more", row->targets.count - MAX_TARGETS);
    FOR_EACH (rule, &row->rules) {
        FOR_EACH (name, &(*rule)->absent)
            buffer_format(out, "%s%s (absent)",
                          name > (*rule)->absent.items || row->targets.count > 0 ? ", " : " -> ",
                          utf8_excerpt(span_of(*name)).text);
    }
    if (strcmp(ref_row_key(row), "_id") != 0)
        buffer_format(out, ":%s", utf8_excerpt(span_of(ref_row_key(row))).text);
}

/* ---- The table */

/* The references with the most bad values. Equals stay in the order of their names. */
struct refs_ranking {
    const struct ref_row *rows[MAX_ROWS];
    size_t count;
};

static struct refs_ranking rank(const struct graph *refs, size_t limit)
{
    struct refs_ranking ranking = {0};
    FOR_EACH (row, &refs->rows) {
        if (row->kind != REF_REFERENCE)
            continue;
        size_t at = ranking.count;
        for (; at > 0 && refs_faults_of(ranking.rows[at - 1]) < refs_faults_of(row); at--) {
            if (at < limit)
                ranking.rows[at] = ranking.rows[at - 1];
        }
        if (at < limit)
            ranking.rows[at] = row;
        ranking.count += ranking.count < limit;
    }
    return ranking;
}

static bool has_column(const struct refs_ranking *ranking, enum ref_verdict verdict)
{
    bool is_shown = verdict == REF_DANGLING || verdict == REF_WRONG_TYPE;
    for (size_t i = 0; i < ranking->count; i++)
        is_shown |= ranking->rows[i]->counts[verdict] > 0;
    return is_shown;
}

static void output_table(const struct refs_ranking *ranking, const struct catalog *catalog)
{
    static const char alignments[] = "rrrrrrll";
    struct text_table table = {.alignments = alignments};
    FOR_EACH_FAULT (verdict) {
        if (has_column(ranking, *verdict))
            text_table_heading(&table, refs_fault_words[*verdict].name);
        else
            table.alignments++;
    }
    text_table_heading(&table, "values");
    text_table_heading(&table, "basis     ");
    text_table_heading(&table, "reference");
    struct buffer reference = {0};
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ref_row *row = ranking->rows[i];
        FOR_EACH_FAULT (verdict) {
            uint64_t kept = *verdict == REF_DANGLING ? row->kept : 0;
            if (has_column(ranking, *verdict))
                text_table_number(&table, row->counts[*verdict] > kept ? RED : DIM,
                                  row->counts[*verdict]);
        }
        text_table_number(&table, PLAIN, row->values);
        text_table_text(&table, PLAIN, span_of(refs_basis_name(row->basis)));
        reference.length = 0;
        append_reference(&reference, catalog, row);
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

/* Many dangling values may come of a few deleted documents, which a backup can give back. */
static void output_most_missed(const struct ref_row *row)
{
    unsigned long long values = row->counts[REF_DANGLING];
    unsigned long long missing = row->details->distinct_dangling;
    if (values == row->kept)
        return;
    output_format("  %llu value%s at %llu missing document%s.\n", values,
                  values == 1 ? " points" : "s point", missing, plural(missing));
    for (size_t i = 0; missing < values && i < examples_count(&row->details->most_missed); i++) {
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
    append_reference(&reference, catalog, row);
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
        if (faults_of_kind(totals, *verdict) > 0)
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
                          const struct refs_ranking *ranking, struct refs_totals totals)
{
    for (size_t i = 0; i < ranking->count && i < MAX_ROWS_IN_DETAIL; i++) {
        if (refs_faults_of(ranking->rows[i]) > 0)
            output_examples(catalog, ranking->rows[i]);
    }
    for (size_t i = MAX_ROWS_IN_DETAIL; i < ranking->count; i++) {
        const struct ref_row *row = ranking->rows[i];
        if (refs_faults_of(row) == 0 || refs_example_count(row) == 0)
            continue;
        output_string(i == MAX_ROWS_IN_DETAIL ? "\nAn example of each of the others\n" : "");
        output_example(refs_example(row, 0));
        output_format("  at %s\n", path_label(catalog, row).text);
    }
    output_meanings(refs, catalog, totals);
}

/* ---- What was not checked */

/* Hands over a sentence, with no full stop, for each gap. */
static void tell_gaps(const struct graph *refs, const struct catalog *catalog,
                      void (*tell)(const char *sentence))
{
    char sentence[2 * sizeof(struct refs_label)];
    for (size_t i = 0; i < refs->cut_short.count; i++) {
        snprintf(sentence, sizeof sentence,
                 "%s has more paths than the limit of %d, or of %zu MiB of names, and the rest "
                 "were not checked",
                 collection_label(catalog, refs->cut_short.items[i]).text, PATH_LIMIT,
                 PATH_BYTES_LIMIT >> 20);
        tell(sentence);
    }
    if (refs->unchecked > 0) {
        snprintf(sentence, sizeof sentence,
                 "%llu DBRef%s could not be checked, since the target was not read",
                 (unsigned long long)refs->unchecked, plural(refs->unchecked));
        tell(sentence);
    }
    for (size_t i = 0; i < refs->rows.count; i++) {
        if (!refs->rows.items[i].fits_nothing)
            continue;
        snprintf(sentence, sizeof sentence,
                 "%s is declared, but no document has that path; check its spelling",
                 path_label(catalog, &refs->rows.items[i]).text);
        tell(sentence);
    }
    FOR_EACH (rule, &refs->idle_rules) {
        snprintf(sentence, sizeof sentence, "the rule '%s' fits no collection; check its spelling",
                 utf8_excerpt(span_of(*rule)).text);
        tell(sentence);
    }
}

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
    tell_gaps(refs, catalog, complain_of_gap);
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
            output_format("  %s: %llu value%s\n", path_label(catalog, row).text,
                          (unsigned long long)row->values, plural(row->values));
    }
    if (count > MAX_LISTED)
        output_format("  and %zu more, which --json lists\n", count - MAX_LISTED);
}

void refs_output_unknown_paths(const struct graph *refs, const struct catalog *catalog)
{
    output_other_paths(refs, catalog, is_unexplained, "Ids with no known target");
}

void refs_complain_of_unknown_paths(const struct graph *refs, const struct catalog *catalog)
{
    for (size_t i = 0; i < refs->rows.count; i++) {
        if (is_unexplained(&refs->rows.items[i]))
            complain("%s holds ids with no known target",
                     path_label(catalog, &refs->rows.items[i]).text);
    }
}

/* ---- The reports */

void refs_output_problems(const struct graph *refs, const struct catalog *catalog,
                          const struct call *call)
{
    struct refs_totals totals = refs_totals_of(refs);
    struct refs_ranking ranking =
        rank(refs, totals.broken < MAX_ROWS_IN_AUDIT ? totals.broken : MAX_ROWS_IN_AUDIT);
    if (totals.broken > 0) {
        output_format("\n%sBroken references%s\n", colour(BOLD), colour(PLAIN));
        output_table(&ranking, catalog);
        if (totals.broken > ranking.count)
            output_format("  and %zu more, which --json lists\n", totals.broken - ranking.count);
        output_faults(refs, catalog, &ranking, totals);
    }
    tell_gaps(refs, catalog, output_gap);
    if (totals.broken > 0)
        refs_advise_on_faults(catalog, call, ranking.rows, ranking.count);
}

static void output_headline(const struct graph *refs, struct refs_totals totals, bool is_strict)
{
    bool is_complete = refs->is_complete;
    bool is_clear = is_complete && !refs_have_faults(totals, is_strict);
    unsigned long long values = totals.values;
    if (totals.broken > 0) {
        output_string(colour(RED));
        refs_output_verdict(totals);
        output_string(is_complete ? "" : " Not everything was checked.");
    } else if (totals.references == 0) {
        output_format("%s%s", colour(YELLOW),
                      is_complete ? "No reference was found, so none was checked."
                                  : "Not everything was checked. No reference was found.");
    } else {
        output_format("%s%s%s among %llu reference%s in %zu path%s.",
                      colour(is_clear ? GREEN : YELLOW),
                      is_complete ? "" : "Not everything was checked. ",
                      is_clear ? "All clear: nothing is broken" : "Nothing broken was seen", values,
                      plural(values), totals.references, plural(totals.references));
    }
    output_format("%s\n", colour(PLAIN));
    if (totals.kept > 0)
        output_format("%llu dangling value%s no fault, by 'on-delete keep'.\n",
                      (unsigned long long)totals.kept, totals.kept == 1 ? " is" : "s are");
    refs_output_unknown_count(totals, is_strict);
}

void refs_output_text(const struct graph *refs, const struct catalog *catalog,
                      const struct call *call, bool is_strict)
{
    struct refs_totals totals = refs_totals_of(refs);
    struct refs_ranking ranking = rank(refs, MAX_ROWS);
    output_headline(refs, totals, is_strict);
    skips_output(&refs->skips);
    tell_gaps(refs, catalog, output_gap);

    if (ranking.count > 0)
        output_table(&ranking, catalog);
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
        refs_advise_on_faults(catalog, call, ranking.rows, broken_shown);
    else if (totals.references == 0)
        refs_advise_on_no_reference(catalog);
    cures_output_mend(&(struct audit_cures){.catalog = catalog, .call = call}, refs, NULL);
}
