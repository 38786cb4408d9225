/* Pairs the suspects of each _id as multisets: equal ones first, and then the rest in the order of
 * their bytes. Each is a merge of two queues, so an _id may have any number of documents. */
#include "commands/diff/run.h"

struct pairs {
    struct diff_run *run;
    struct diff_queue unequal[DIFF_SIDES]; /* a value is a document */
    struct comparer comparer;
    /* For each set of things to ignore, the sums of what the unequal documents' digests would be.
     */
    struct digest sums[COMPARE_SETS][DIFF_SIDES];
    bool is_hopeless[COMPARE_SETS];
    size_t row; /* the one that the sums are of */
};

static bool set_equals_aside(struct pairs *pairs, struct failure *failure)
{
    struct diff_queue *suspects = pairs->run->suspects;
    bool ok = diff_queues_advance(suspects, failure);
    while (ok && !diff_queues_have_ended(suspects)) {
        int order = diff_queues_order(suspects);
        if (order == 0)
            order = memcmp(suspects[DIFF_A].value.data, suspects[DIFF_B].value.data,
                           sizeof(struct digest));
        size_t side = order <= 0 ? DIFF_A : DIFF_B;
        struct diff_queue *first = &suspects[side];
        if (order == 0) {
            diff_at(pairs->run->diff, diff_row_in(first->key))->counts[DIFF_SAME]++;
            ok = diff_queues_advance(suspects, failure);
            continue;
        }
        struct span document = span_after(first->value, sizeof(struct digest));
        ok = sorter_add(pairs->unequal[side].sorter, first->key, document, failure) &&
             diff_queue_advance(first, failure);
    }
    return ok;
}

/* ---- The cure */

static void finish_row(struct pairs *pairs)
{
    for (unsigned set = 0; set < COMPARE_SETS; set++)
        pairs->is_hopeless[set] |=
            !digest_equal(pairs->sums[set][DIFF_A], pairs->sums[set][DIFF_B]);
}

static void try_cures(struct pairs *pairs, size_t side, struct span document)
{
    for (unsigned set = 1; set < COMPARE_SETS; set++) {
        unsigned ignored = pairs->run->options->ignored;
        if (pairs->is_hopeless[set] || (set & ignored))
            continue;
        struct value normal =
            compare_normalise(&pairs->comparer, document_value(document), set | ignored);
        digest_add(&pairs->sums[set][side], digest_of(normal.bytes, pairs->run->secret));
    }
}

/* A document with no partner finds one only if its key changes. Knowing that saves much work. */
static void rule_out_cures(struct pairs *pairs, struct span lone_document)
{
    unsigned helpful = COMPARE_IGNORE_ID_FORM;
    if (value_is_container(document_get(lone_document, SPAN("_id"))))
        helpful |= COMPARE_IGNORE_ORDER;
    for (unsigned set = 1; set < COMPARE_SETS; set++)
        pairs->is_hopeless[set] |= !(set & helpful);
}

static unsigned choose_cure(const struct pairs *pairs)
{
    unsigned cure = 0;
    for (unsigned set = 1; set < COMPARE_SETS; set++) {
        if (pairs->is_hopeless[set] || (set & pairs->run->options->ignored))
            continue;
        if (!cure || __builtin_popcount(set) < __builtin_popcount(cure))
            cure = set;
    }
    return cure;
}

/* ---- What is left */

static bool settle_first(struct pairs *pairs, struct failure *failure)
{
    const struct diff_options *options = pairs->run->options;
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
        if (is_in[side] && options->seeks_cure)
            try_cures(pairs, side, documents[side]);
    }
    enum diff_status status = order < 0 ? DIFF_ONLY_IN_A : DIFF_ONLY_IN_B;
    if (order == 0)
        status = DIFF_CHANGED;
    else
        rule_out_cures(pairs, documents[order < 0 ? DIFF_A : DIFF_B]);
    struct diff_row *row = diff_at(pairs->run->diff, number);
    row->counts[status]++;
    if (options->on_document &&
        !options->on_document(options->context, row, status, documents, failure))
        return false;
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (is_in[side] && !diff_queue_advance(&pairs->unequal[side], failure))
            return false;
    }
    return true;
}

static bool settle_unequal(struct pairs *pairs, struct failure *failure)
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
    if (pairs->run->options->seeks_cure)
        pairs->run->diff->cure = choose_cure(pairs);
    return true;
}

bool diff_pair(struct diff_run *run, struct failure *failure)
{
    struct pairs pairs = {.run = run};
    bool ok = diff_queues_new(run, pairs.unequal, failure) && set_equals_aside(&pairs, failure);
    diff_queues_free(run->suspects);
    ok = ok && settle_unequal(&pairs, failure);
    diff_queues_free(pairs.unequal);
    compare_free(&pairs.comparer);
    return ok;
}
