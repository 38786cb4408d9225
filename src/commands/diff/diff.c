#include "commands/diff/diff.h"

#include "commands/diff/candidates.h"
#include "commands/diff/pairs.h"
#include "commands/diff/recheck.h"
#include "commands/diff/rows.h"

/* Two empty inputs prove nothing, unless their metadata was compared. */
static bool require_input(const struct diff *diff, struct failure *failure)
{
    FOR_EACH (row, &diff->rows) {
        for (size_t status = 0; status < DIFF_STATUSES; status++) {
            if (row->counts[status] > 0)
                return true;
        }
    }
    return diff->has_compared_metadata || !diff->is_complete ||
           failure_input(failure, "there is no document to compare");
}

bool diff_run(const struct job *job, const struct diff_options *options, struct diff *diff,
              struct failure *failure)
{
    struct comparison comparison = {job, options, diff, .may_have_cure = options->seeks_cure};
    if (!catalog_check(job->catalog, failure) ||
        !diff_make_rows(job->catalog, options, diff, failure) ||
        !digest_choose_secret(&comparison.secret, failure))
        return false;

    struct shard_keys keys;
    struct diff_queue candidates[DIFF_SIDES];
    shard_keys_start(&keys, job->catalog, options, diff);
    diff_queues_start(&comparison, candidates);
    bool ok = diff_find_candidates(&comparison, &keys, candidates, failure) &&
              diff_recheck(&comparison, candidates, failure) &&
              diff_pair(&comparison, candidates, failure);
    if (ok)
        shard_keys_compare(&keys);
    diff_queues_free(candidates);
    shard_keys_free(&keys);
    return ok && require_input(diff, failure);
}

void diff_free(struct diff *diff)
{
    array_free(&diff->rows);
    array_free(&diff->settings);
    array_free(&diff->skips);
    free(diff->entry_rows);
    names_free(&diff->shard_keys);
}
