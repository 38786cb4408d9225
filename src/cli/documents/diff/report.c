#include "cli/documents/diff/report.h"

const char *const diff_subject_names[] = {"index", "option", "view", "shard_key"};

struct diff_totals diff_totals_of(const struct diff *diff)
{
    struct diff_totals totals = {.settings = diff->settings.count};
    FOR_EACH (row, &diff->rows) {
        totals.lone_collections += diff_row_is_one_sided(row);
        for (size_t status = 0; status < DIFF_STATUSES; status++) {
            totals.counts[status] += row->counts[status];
            totals.unequal += status == DIFF_SAME ? 0 : row->counts[status];
        }
    }
    totals.has_differences =
        totals.unequal > 0 || totals.lone_collections > 0 || totals.settings > 0;
    totals.is_same = !totals.has_differences && diff->is_complete;
    return totals;
}

size_t diff_find_cures(const struct diff *diff, const char *cures[DIFF_MOST_CURES])
{
    struct diff_totals totals = diff_totals_of(diff);
    if (totals.lone_collections > 0 || (totals.unequal > 0 && !diff->cure))
        return 0;
    size_t count = 0;
    if (diff->cure & COMPARE_IGNORE_ORDER)
        cures[count++] = "--ignore-order";
    if (diff->cure & COMPARE_IGNORE_NUMBER_TYPE)
        cures[count++] = "--ignore-number-type";
    if (diff->cure & COMPARE_IGNORE_ID_FORM)
        cures[count++] = "--ignore-id-form";
    if (totals.settings > 0)
        cures[count++] = "--ignore-metadata";
    return count;
}
