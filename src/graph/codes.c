#include "graph/codes.h"

#define FEWEST_UNNAMED_TEXTS 5

/* How a path's sample of distinct values fits one column. */
struct sample_fit {
    const struct column *column;
    uint64_t alike; /* the values that look like its keys */
    uint64_t found;
    uint64_t found_texts;
    uint64_t all;
};

enum code_strength { CODE_IS_NO_REFERENCE, CODE_IS_DOUBTFUL, CODE_IS_INCLUDED, CODE_IS_NAMED };

static bool is_sampled(const struct tag *tag)
{
    return tag->role == TAG_SAMPLE && !(tag->flags & TAG_IS_SENTINEL);
}

static struct sample_fit measure_fit(const struct evidence *evidence, const struct column *column)
{
    struct sample_fit fit = {.column = column};
    struct key_look look = {0};
    key_look_add(&look, column, false);
    FOR_EACH (count, &evidence->counts) {
        const struct tag *tag = evidence_tag(evidence, count);
        if (!is_sampled(tag))
            continue;
        bool is_found = false;
        for (struct evidence_cursor at = evidence_keys(evidence, count->set);
             !is_found && evidence_next(&at);)
            is_found = at.key.tag->role != TAG_ADMITTED_KEY && at.key.tag->path == column->path;
        fit.all += count->count;
        fit.alike += is_found || key_look_fits(look, tag) ? count->count : 0;
        fit.found += is_found ? count->count : 0;
        fit.found_texts += is_found && tag->kind == KIND_TEXT ? count->count : 0;
    }
    return fit;
}

/* Without a word such as id, `comments: 12` is a count and `rating: 4` is an amount. */
static bool may_be_amount(const struct evidence *evidence, const struct name_hints *hints)
{
    if (evidence_is_own_id(
            evidence)) /* The ids of an array's rows count from 1 in every document. */
        return evidence_is_in_array(evidence);
    if (hints->has_code_mark || hints->has_id_mark)
        return false;
    return hints->is_measure ||
           (hints->is_plural && !schema_notes(evidence_schema(evidence), evidence->path).was_array);
}

static enum code_strength strength_of(const struct evidence *evidence,
                                      const struct name_hints *hints, struct sample_fit fit)
{
    struct span key = path_tree_at(&evidence_schema(evidence)->paths, fit.column->path)->name;
    bool is_linked =
        !hints->is_foreign &&
        (fit.column->reasons ? evidence_names(evidence, hints->collection, fit.column->collection)
                             : evidence_names_subdocuments(evidence, fit.column));
    bool has_same_name = naming_is_alike(key, hints->name) &&
                         (hints->has_id_mark || hints->has_code_mark) &&
                         (!hints->is_only_mark || naming_is_alike(key, SPAN("sku")) ||
                          naming_is_alike(key, SPAN("isbn")));
    bool is_numeric = 2 * fit.found_texts < fit.found;
    /* A track's number is not its id. */
    bool is_other_number = hints->has_code_mark && !naming_ends_alike(key, hints->name);
    bool is_doubtful = hints->link == LINK_BY_FIRST_WORD ||
                       (is_numeric && may_be_amount(evidence, hints)) ||
                       (is_numeric && is_other_number);
    /* Among values of other kinds, a single one that fits may be chance. */
    bool fits = 2 * fit.found >= fit.alike && (fit.found > 1 ? 4 : 2) * fit.found >= fit.all;
    if (fits && (has_same_name || (is_linked && !is_doubtful)))
        return CODE_IS_NAMED;
    if (fit.found_texts >= FEWEST_UNNAMED_TEXTS && 10 * fit.found_texts >= 9 * fit.all &&
        !evidence_is_own_id(evidence))
        return CODE_IS_INCLUDED;
    return is_linked && fit.found == fit.all && fit.found > 1 && !hints->is_measure
               ? CODE_IS_DOUBTFUL
               : CODE_IS_NO_REFERENCE;
}

static bool is_better(const struct evidence *evidence, const struct name_hints *hints,
                      struct sample_fit one, struct sample_fit other)
{
    int order = COMPARE(strength_of(evidence, hints, one), strength_of(evidence, hints, other));
    order = order ? order
                  : COMPARE(evidence_names(evidence, hints->collection, one.column->collection),
                            evidence_names(evidence, hints->collection, other.column->collection));
    order = order ? order : COMPARE(one.found, other.found);
    return order ? order > 0 : evidence_compare_columns(evidence, one.column, other.column) < 0;
}

void codes_infer(struct evidence *evidence)
{
    struct name_hints hints = evidence_hints(evidence);
    struct sample_fit best = {0};
    ARRAY(struct column *) measured = {0};
    FOR_EACH (count, &evidence->counts) {
        const struct tag *tag = evidence_tag(evidence, count);
        for (struct evidence_cursor at = evidence_keys(evidence, count->set);
             is_sampled(tag) && evidence_next(&at);) {
            struct column *column = evidence_column(evidence, &at.key);
            if (!column || column->candidate)
                continue;
            /* The ids of subdocuments start anew in each document if they are numbers. */
            if (!column->reasons && (tag->kind != KIND_TEXT || tag_may_be_random(tag) ||
                                     !evidence_names_subdocuments(evidence, column)))
                continue;
            /* Every collection may have the numbers from 1, and only a name can single one out. */
            if (tag->kind != KIND_TEXT && column->reasons & KEY_IS_ID &&
                !evidence_names(evidence, hints.collection, at.key.collection))
                continue;
            column->candidate = 1;
            array_push(&measured, column);
            struct sample_fit fit = measure_fit(evidence, column);
            if (!best.column || is_better(evidence, &hints, fit, best))
                best = fit;
        }
    }
    FOR_EACH (column, &measured)
        (*column)->candidate = 0;
    array_free(&measured);

    enum code_strength strength =
        best.column ? strength_of(evidence, &hints, best) : CODE_IS_NO_REFERENCE;
    if (strength >= CODE_IS_INCLUDED) {
        evidence_add_key(evidence, best.column->path);
        evidence->basis = BASIS_NAME_AND_VALUES;
    } else if (strength == CODE_IS_DOUBTFUL) {
        evidence->suggested_key = best.column->path;
    }
}
