#include "commands/diff/run.h"

#include <stdlib.h>

/* Two empty inputs prove nothing, unless their metadata was compared. */
static bool require_input(const struct diff *diff, struct failure *failure)
{
    for (size_t i = 0; i < diff_count(diff); i++) {
        for (size_t status = 0; status < DIFF_STATUSES; status++) {
            if (diff_at(diff, i)->counts[status] > 0)
                return true;
        }
    }
    return diff->has_compared_metadata || !diff->is_complete ||
           failure_input(failure, "there is no document to compare");
}

static bool take_steps(struct diff_run *run, struct failure *failure)
{
    if (!catalog_check(run->job->catalog, failure) || !diff_make_rows(run, failure))
        return false;
    if (!digest_choose_secret(&run->secret, failure))
        return false;
    return diff_sift(run, failure) && diff_compare_shard_keys(run, failure) &&
           diff_recheck(run, failure) && diff_pair(run, failure) &&
           require_input(run->diff, failure);
}

bool diff_run(const struct job *job, const struct diff_options *options, struct diff *diff,
              struct failure *failure)
{
    struct diff_run run = {
        .job = job, .options = options, .diff = diff, .layout_lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok = take_steps(&run, failure);
    diff_queues_free(run.suspects);
    free(run.rows);
    pthread_mutex_destroy(&run.layout_lock);
    return ok;
}

void diff_free(struct diff *diff)
{
    buffer_free(&diff->rows);
    buffer_free(&diff->settings);
    array_free(&diff->skips);
    for (size_t side = 0; side < DIFF_SIDES; side++)
        buffer_free(&diff->layouts[side]);
}
