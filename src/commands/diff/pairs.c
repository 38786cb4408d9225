#include "commands/diff/pairs.h"

struct diff_pairs {
    const struct comparison *comparison;
    struct diff_queue unequal[DIFF_SIDES]; /* a value is a document */
    struct comparer comparer;
    /* For each set of things to ignore, the sums of the digests that the unequal documents get. */
    struct digest sums[COMPARE_SETS][DIFF_SIDES];
    bool is_ruled_out[COMPARE_SETS];
    size_t row; /* the one that the sums are of */
};

static bool set_equals_aside(struct diff_pairs *pairs, struct diff_queue candidates[DIFF_SIDES],
                             struct failure *failure)
{
    bool ok = diff_queues_advance(candidates, failure);
    while (ok && !diff_queues_have_ended(candidates)) {
        int order = diff_queues_order(candidates);
        if (order == 0)
            order = memcmp(candidates[DIFF_A].value.data, candidates[DIFF_B].value.data,
                           sizeof(struct digest));
        size_t side = order <= 0 ? DIFF_A : DIFF_B;
        struct diff_queue *first = &candidates[side];
        if (order == 0) {
            pairs->comparison->diff->rows.items[diff_row_in(first->key)].counts[DIFF_SAME]++;
            ok = diff_queues_advance(candidates, failure);
            continue;
        }
        struct span document = span_after(first->value, sizeof(struct digest));
        ok = sorter_add(pairs->unequal[side].sorter, first->key, document, failure) &&
             diff_queue_advance(first, failure);
    }
    return ok;
}

/* ---- The cure */

static void finish_row(struct diff_pairs *pairs)
{
    for (unsigned set = 0; set < COMPARE_SETS; set++)
        pairs->is_ruled_out[set] |=
            !digest_equal(pairs->sums[set][DIFF_A], pairs->sums[set][DIFF_B]);
}

static void try_cures(struct diff_pairs *pairs, size_t side, struct span document)
{
    for (unsigned set = 1; set < COMPARE_SETS; set++) {
        unsigned ignored = pairs->comparison->options->ignored;
        if (pairs->is_ruled_out[set] || (set & ignored))
            continue;
        struct value normal =
            compare_normalise(&pairs->comparer, document_value(document), set | ignored);
        digest_add(&pairs->sums[set][side], digest_of(normal.bytes, pairs->comparison->secret));
    }
}

/* A document with no partner finds one only if its key changes. Knowing that saves much work. */
static void rule_out_cures(struct diff_pairs *pairs, struct span lone_document)
{
    unsigned helpful = COMPARE_IGNORE_ID_FORM;
    if (value_is_container(document_get(lone_document, SPAN("_id"))))
        helpful |= COMPARE_IGNORE_ORDER;
    for (unsigned set = 1; set < COMPARE_SETS; set++)
        pairs->is_ruled_out[set] |= !(set & helpful);
}

static unsigned choose_cure(const struct diff_pairs *pairs)
{
    unsigned cure = 0;
    for (unsigned set = 1; set < COMPARE_SETS; set++) {
        if (pairs->is_ruled_out[set] || (set & pairs->comparison->options->ignored))
            continue;
        if (!cure || __builtin_popcount(set) < __builtin_popcount(cure))
            cure = set;
    }
    return cure;
}

/* ---- What is left */

static bool settle_first(struct diff_pairs *pairs, struct failure *failure)
{
    const struct diff_options *options = pairs->comparison->options;
    int order = diff_queues_order(pairs->unequal);
    bool is_in[] = {order <= 0, order >= 0};
    size_t number = diff_row_in(pairs->unequal[order <= 0 ? DIFF_A : DIFF_B].key);
    if (number != pairs->row)
        finish_row(pairs);
    pairs->row = number;

    struct span documents[DIFF_SIDES] = {{0}};
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (is_in[side])
            documents[side] = pairs->unequal[side].value;
        if (is_in[side] && pairs->comparison->may_have_cure)
            try_cures(pairs, side, documents[side]);
    }
    enum diff_status status = order < 0 ? DIFF_ONLY_IN_A : DIFF_ONLY_IN_B;
    if (order == 0)
        status = DIFF_CHANGED;
    else
        rule_out_cures(pairs, documents[order < 0 ? DIFF_A : DIFF_B]);
    struct diff_row *row = &pairs->comparison->diff->rows.items[number];
    row->counts[status]++;
    if (options->on_document)
        options->on_document(options->context, row, status, documents);
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (is_in[side] && !diff_queue_advance(&pairs->unequal[side], failure))
            return false;
    }
    return true;
}

static bool settle_unequal(struct diff_pairs *pairs, struct failure *failure)
{
    if (!diff_queues_advance(pairs->unequal, failure))
        return false;
    if (diff_queues_have_ended(pairs->unequal))
        return true;
    while (!diff_queues_have_ended(pairs->unequal)) {
        if (!settle_first(pairs, failure))
            return false;
    }
    finish_row(pairs);
    if (pairs->comparison->may_have_cure)
        pairs->comparison->diff->cure = choose_cure(pairs);
    return true;
}

bool diff_pair(const struct comparison *comparison, struct diff_queue candidates[DIFF_SIDES],
               struct failure *failure)
{
    struct diff_pairs pairs = {.comparison = comparison};
    diff_queues_start(comparison, pairs.unequal);
    bool ok = set_equals_aside(&pairs, candidates, failure);
    diff_queues_free(candidates);
    ok = ok && settle_unequal(&pairs, failure);
    diff_queues_free(pairs.unequal);
    compare_free(&pairs.comparer);
    return ok;
}
