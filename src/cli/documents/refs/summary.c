#include "cli/documents/refs/summary.h"

#include "base/utf8.h"
#include "document/path_tree.h"

#define MAX_TARGETS 6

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

bool refs_is_unexplained(const struct ref_row *row)
{
    return row->kind == REF_UNKNOWN && row->basis == BASIS_NONE && !row->is_unjudged &&
           !row->is_key;
}

struct refs_totals refs_totals_of(const struct graph *refs)
{
    struct refs_totals totals = {.baseline = refs->baseline};
    FOR_EACH (row, &refs->rows) {
        totals.references += row->kind == REF_REFERENCE;
        totals.broken += refs_faults_of(row) > 0;
        totals.unknown += refs_is_unexplained(row);
        totals.values += row->kind == REF_REFERENCE ? row->values : 0;
        totals.kept += row->kept;
        totals.faults += refs_faults_of(row);
        totals.unlike_keys += row->counts[REF_MALFORMED] + row->counts[REF_MISSING];
        FOR_EACH_FAULT (verdict)
            totals.counts[*verdict] += refs_faults_of_kind(row, *verdict);
    }
    return totals;
}

/* ---- The verdict */

static void append_faults(struct buffer *out, struct refs_totals totals)
{
    unsigned long long all = totals.values + totals.unlike_keys;
    buffer_format(out, "%llu of %llu reference%s %s %sbroken, in %zu of %zu path%s",
                  (unsigned long long)totals.faults, all, plural(all),
                  totals.faults == 1 ? "is" : "are", totals.baseline.is_given ? "newly " : "",
                  totals.broken, totals.references, plural(totals.references));
    uint64_t told = 0;
    FOR_EACH_FAULT (verdict) {
        unsigned long long count = totals.counts[*verdict];
        const struct fault_words *words = &refs_fault_words[*verdict];
        const char *before = told + count == totals.faults ? ", and" : ",";
        if (count > 0)
            buffer_format(out, "%s %llu %s", told == 0 ? ":" : before, count,
                          count == 1 ? words->of_one : words->of_many);
        told += count;
    }
    buffer_add_byte(out, '.');
}

void refs_output_verdict(struct refs_totals totals)
{
    struct buffer text = {0};
    append_faults(&text, totals);
    output_span(buffer_span(&text));
    buffer_free(&text);
}

enum colour refs_append_headline(struct buffer *out, const struct graph *refs, bool is_strict)
{
    struct refs_totals totals = refs_totals_of(refs);
    if (totals.broken > 0) {
        append_faults(out, totals);
        buffer_add_string(out, refs->is_complete ? "" : " Not everything was checked.");
        return RED;
    }
    buffer_add_string(out, refs->is_complete ? "" : "Not everything was checked. ");
    if (totals.references == 0) {
        buffer_add_string(out, refs->is_complete ? "No reference was found, so none was checked."
                                                 : "No reference was found.");
        return YELLOW;
    }
    bool is_clear = refs->is_complete && !refs_have_faults(totals, is_strict);
    const char *words = is_clear ? "All clear: nothing is broken" : "Nothing broken was seen";
    if (totals.baseline.known > 0)
        words = is_clear ? "Nothing is newly broken" : "Nothing newly broken was seen";
    buffer_format(out, "%s among %llu reference%s in %zu path%s.", words,
                  (unsigned long long)totals.values, plural(totals.values), totals.references,
                  plural(totals.references));
    return is_clear ? GREEN : YELLOW;
}

void refs_append_excuses(struct buffer *out, struct refs_totals totals)
{
    unsigned long long known = totals.baseline.known;
    unsigned long long fixed = totals.baseline.fixed;
    if (totals.baseline.is_given)
        buffer_format(out, "Of the baseline's faults, %llu %s still there, and %llu %s fixed.\n",
                      known, known == 1 ? "is" : "are", fixed, fixed == 1 ? "is" : "are");
    if (totals.kept > 0)
        buffer_format(out, "%llu dangling value%s no fault, by 'on-delete keep'.\n",
                      (unsigned long long)totals.kept, totals.kept == 1 ? " is" : "s are");
}

/* ---- The worst references */

static int compare_faults(const void *left, const void *right)
{
    const struct ref_row *a = *(const struct ref_row *const *)left;
    const struct ref_row *b = *(const struct ref_row *const *)right;
    int order = COMPARE(refs_faults_of(b), refs_faults_of(a));
    return order ? order : COMPARE(a, b);
}

row_ranking refs_rank(const struct graph *refs, size_t limit)
{
    row_ranking ranking = {0};
    FOR_EACH (row, &refs->rows) {
        if (row->kind == REF_REFERENCE)
            array_push(&ranking, row);
    }
    array_sort(&ranking, compare_faults);
    ranking.count = ranking.count < limit ? ranking.count : limit;
    return ranking;
}

bool refs_has_column(const row_ranking *ranking, enum ref_verdict verdict)
{
    bool is_shown = verdict == REF_DANGLING || verdict == REF_WRONG_TYPE;
    FOR_EACH (row, ranking)
        is_shown |= (*row)->counts[verdict] > 0;
    return is_shown;
}

void refs_append_missed(struct buffer *out, const struct ref_row *row)
{
    unsigned long long values = row->counts[REF_DANGLING];
    unsigned long long missing = row->details->distinct_dangling;
    buffer_format(out, "%llu value%s at %llu missing document%s.", values,
                  values == 1 ? " points" : "s point", missing, plural(missing));
}

/* ---- Names */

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

struct refs_label refs_path_label(const struct catalog *catalog, const struct ref_row *row)
{
    struct refs_label label = collection_label(catalog, row->collection);
    add_to_label(&label, ".", "");
    add_to_label(&label, row->path, "");
    return label;
}

void refs_append_reference(struct buffer *out, const struct catalog *catalog,
                           const struct ref_row *row, const char *arrow)
{
    size_t home = catalog_at(catalog, row->collection)->database;
    buffer_add_string(out, refs_path_label(catalog, row).text);
    for (size_t i = 0; i < row->targets.count && i < MAX_TARGETS; i++) {
        size_t target = row->targets.items[i];
        buffer_format(
            out, "%s%s", i ? ", " : arrow,
            label_of(catalog, target, catalog_at(catalog, target)->database != home).text);
    }
    if (row->targets.count > MAX_TARGETS)
        buffer_format(out, " and %zu more", row->targets.count - MAX_TARGETS);
    FOR_EACH (rule, &row->rules) {
        FOR_EACH (name, &(*rule)->absent)
            buffer_format(out, "%s%s (absent)",
                          name > (*rule)->absent.items || row->targets.count > 0 ? ", " : arrow,
                          utf8_excerpt(span_of(*name)).text);
    }
    if (strcmp(ref_row_key(row), "_id") != 0)
        buffer_format(out, ":%s", utf8_excerpt(span_of(ref_row_key(row))).text);
}

/* ---- What was not checked */

void refs_tell_gaps(const struct graph *refs, const struct catalog *catalog,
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
                 refs_path_label(catalog, &refs->rows.items[i]).text);
        tell(sentence);
    }
    FOR_EACH (rule, &refs->idle_rules) {
        snprintf(sentence, sizeof sentence, "the rule '%s' fits no collection; check its spelling",
                 utf8_excerpt(span_of(*rule)).text);
        tell(sentence);
    }
}
