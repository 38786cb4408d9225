/* The grouping, against the neighbours in a sorted array. */
#include "samples.h"

#include "base/hash.h"
#include "base/memory.h"
#include "io/workers.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define BATCH 64

struct trial {
    const struct samples *samples;
    struct workspace workspace;
    struct grouping *grouping;
    atomic_size_t next;
    atomic_bool has_failed;
    struct failure failure;
    size_t values_to_read; /* from each group */
    atomic_bool *is_seen;  /* for each group's first record */
    atomic_size_t covered; /* records in the groups that were seen */
    atomic_bool is_busy[WORKSPACE_MAX_THREADS];
};

static void add_samples(void *context, size_t worker)
{
    struct trial *trial = context;
    size_t count = trial->samples->count;
    for (size_t start; (start = atomic_fetch_add(&trial->next, BATCH)) < count;) {
        for (size_t i = start; i < start + BATCH && i < count; i++) {
            struct record record = trial->samples->records[i];
            struct failure failure;
            if (grouping_add(trial->grouping, worker, record.key, record.value, &failure))
                continue;
            if (!atomic_exchange(&trial->has_failed, true))
                trial->failure = failure;
            return;
        }
    }
}

/* Returns how many samples have the key, and the index of the first. */
static size_t find_group(const struct samples *samples, struct span key, size_t *first)
{
    size_t low = 0;
    for (size_t high = samples->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (span_compare(samples->sorted[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < samples->count && span_equal(samples->sorted[end].key, key))
        end++;
    *first = low;
    return end - low;
}

static bool check_values(struct group *group, const struct record *expected, size_t count,
                         size_t limit, struct failure *failure)
{
    uint64_t difference = 0;
    struct span value;
    for (size_t i = 0; i < count && i < limit; i++) {
        enum step step = group_next(group, &value, failure);
        if (step != STEP_OK)
            return step == STEP_END ? failure_input(failure, "a value is missing") : false;
        if (expected[i].value.data[0] == GROUP_BUILD_SIDE && !span_equal(value, expected[i].value))
            return failure_input(failure, "the build side is out of order");
        difference += hash_bytes(value, 0) - hash_bytes(expected[i].value, 0);
    }
    if (limit < count)
        return true;
    if (difference != 0 || group_next(group, &value, failure) != STEP_END)
        return failure_input(failure, "the values are wrong");
    return true;
}

static bool check_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    struct trial *trial = context;
    size_t first;
    size_t count = find_group(trial->samples, group->key, &first);
    if (count == 0 || atomic_exchange(&trial->is_seen[first], true))
        return failure_input(failure, "a key is unknown or repeated");
    if (group->is_single != (count == 1))
        return failure_input(failure, "is_single is wrong");
    if (worker >= trial->workspace.threads || atomic_exchange(&trial->is_busy[worker], true))
        return failure_input(failure, "worker %zu is not free", worker);
    trial->covered += count;
    bool is_right =
        check_values(group, trial->samples->sorted + first, count, trial->values_to_read, failure);
    trial->is_busy[worker] = false;
    return is_right;
}

static bool fill(struct trial *trial)
{
    trial->grouping = grouping_new(trial->workspace);
    assert_non_null(trial->grouping);
    workers_run(trial->workspace.threads, add_samples, trial);
    return !trial->has_failed;
}

static bool visit(struct trial *trial, size_t values_to_read)
{
    trial->values_to_read = values_to_read;
    trial->covered = 0;
    trial->is_seen = calloc(trial->samples->count + 1, sizeof *trial->is_seen);
    assert_non_null(trial->is_seen);
    bool visited = grouping_visit(trial->grouping, check_group, trial, &trial->failure);
    free(trial->is_seen);
    if (visited)
        assert_int_equal(trial->covered, trial->samples->count);
    return visited;
}

static void check_shape(struct shape shape)
{
    const struct workspace workspaces[] = {
        {1, WORKSPACE_MIN_MEMORY}, {19, WORKSPACE_MIN_MEMORY}, {3, 256 * MEGABYTE}};
    struct samples samples = make_samples(shape);
    for (size_t i = 0; i < COUNT_OF(workspaces); i++) {
        size_t descriptors = count_descriptors();
        struct trial trial = {.samples = &samples, .workspace = workspaces[i]};
        require(fill(&trial) && (i > 0 || visit(&trial, 2)) && visit(&trial, SIZE_MAX),
                "workspace %zu: %s", i, trial.failure.message);
        assert_int_equal(count_entries(folder), 0);
        assert_true(count_descriptors() <= descriptors + 1);
        grouping_free(trial.grouping);
        assert_int_equal(count_descriptors(), descriptors);
    }
    free_samples(&samples);
}

#define FLOOD 1200000

/* Some 90 MB of records, of which a third have one key. */
static void add_flood(void *context, size_t worker)
{
    struct trial *trial = context;
    for (size_t start; (start = atomic_fetch_add(&trial->next, BATCH)) < FLOOD;) {
        for (size_t i = start; i < start + BATCH; i++) {
            size_t key = i % 3 ? i : 0;
            char value[64] = {(char)(i % 2)};
            struct failure failure;
            if (grouping_add(trial->grouping, worker, (struct span){(char *)&key, sizeof key},
                             (struct span){value, sizeof value}, &failure))
                continue;
            if (!atomic_exchange(&trial->has_failed, true))
                trial->failure = failure;
            return;
        }
    }
}

static bool count_values(void *context, size_t worker, struct group *group, struct failure *failure)
{
    (void)worker;
    struct span value;
    enum step step;
    while ((step = group_next(group, &value, failure)) == STEP_OK)
        ((struct trial *)context)->covered++;
    return step == STEP_END;
}

/* It runs first, because the peak that it reads is the whole process's. */
TEST(memory_stays_near_the_budget)
{
    if (getenv("SANITIZED"))
        skip_because("a sanitizer takes memory of its own");
    const struct workspace workspaces[] = {{WORKSPACE_MAX_THREADS, MEGABYTE}, {5, 32 * MEGABYTE}};
    for (size_t i = 0; i < COUNT_OF(workspaces); i++) {
        struct trial trial = {0};
        trial.grouping = grouping_new(workspaces[i]);
        workers_run(workspaces[i].threads, add_flood, &trial);
        assert_true(!trial.has_failed);
        assert_true(grouping_visit(trial.grouping, count_values, &trial, &trial.failure));
        assert_int_equal(trial.covered, FLOOD);
        grouping_free(trial.grouping);
        struct rusage usage;
        assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
        require((size_t)usage.ru_maxrss * 1024 < workspaces[i].memory + 24 * MEGABYTE,
                "%ld KiB in workspace %zu", usage.ru_maxrss, i);
    }
}

#define EXIT_EXHAUSTED 42

static void exit_as_exhausted(void)
{
    _exit(EXIT_EXHAUSTED);
}

TEST(running_out_of_memory_calls_the_handler)
{
    if (getenv("SANITIZED"))
        skip_because("a sanitizer cannot run within the limit");
    pid_t child = fork();
    if (child == 0) {
        memory_set_handler(exit_as_exhausted);
        struct trial trial = {.grouping = grouping_new((struct workspace){64, 256 * MEGABYTE})};
        setrlimit(RLIMIT_DATA, &(struct rlimit){60 * MEGABYTE, 60 * MEGABYTE});
        workers_run(64, add_flood, &trial);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_EXHAUSTED);
}

TEST(no_records_or_a_few)
{
    for (size_t count = 0; count < 12; count++)
        check_shape((struct shape){count, 4, 2, 2, 50, 0});
}

TEST(groups_that_are_mostly_single)
{
    check_shape((struct shape){40000, 1 << 30, 30, 100, 100, 0});
}

TEST(small_groups_with_lengths_of_one_byte_and_two)
{
    check_shape((struct shape){30000, 4000, 200, 300, 25, 0});
}

static const struct shape huge_groups = {60000, 9000, 16, 200, 50, 85};

TEST(groups_larger_than_the_budget)
{
    check_shape(huge_groups);
}

TEST(records_larger_than_the_budget)
{
    check_shape((struct shape){12, 5, 2 * MEGABYTE, 3 * MEGABYTE, 50, 0});
}

TEST(partitions_larger_than_a_share)
{
    check_shape((struct shape){300, 250, 20, 400000, 50, 0});
}

TEST(the_extremes_of_a_workspace)
{
    struct samples samples = make_samples((struct shape){20000, 4000, 20, 20, 25, 0});
    const size_t budgets[] = {WORKSPACE_MIN_MEMORY, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
        struct trial trial = {.samples = &samples,
                              .workspace = {WORKSPACE_MAX_THREADS, budgets[i]}};
        require(fill(&trial) && visit(&trial, SIZE_MAX), "%s", trial.failure.message);
        grouping_free(trial.grouping);
    }
    free_samples(&samples);
}

TEST(a_missing_folder_matters_only_beyond_the_budget)
{
    struct samples samples = make_samples(huge_groups);
    struct trial roomy = {.samples = &samples, .workspace = {2, 256 * MEGABYTE}};
    struct trial tight = {.samples = &samples, .workspace = {2, WORKSPACE_MIN_MEMORY}};
    use_folder("/dev/null/missing");
    bool roomy_works = fill(&roomy) && visit(&roomy, SIZE_MAX);
    bool tight_works = fill(&tight);
    use_folder(folder);
    assert_true(roomy_works && !tight_works);
    expect_blame(&tight.failure, "/dev/null/missing", "cannot make");
    grouping_free(roomy.grouping);
    grouping_free(tight.grouping);
    free_samples(&samples);
}

TEST(a_full_disk_fails_the_adding_or_the_visit)
{
    struct samples samples = make_samples(huge_groups);
    struct trial early = {.samples = &samples, .workspace = {4, WORKSPACE_MIN_MEMORY}};
    struct trial late = {.samples = &samples, .workspace = early.workspace};
    assert_true(fill(&late));
    rlim_t before = limit_files(100001);
    bool added = fill(&early);
    bool visited = visit(&late, SIZE_MAX);
    limit_files(before);
    assert_true(!added && !visited);
    expect_blame(&early.failure, folder, "cannot write");
    expect_blame(&late.failure, folder, "cannot write");
    assert_true(visit(&late, SIZE_MAX));
    grouping_free(early.grouping);
    grouping_free(late.grouping);
    free_samples(&samples);
}

static bool refuse_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    (void)worker;
    (void)group;
    atomic_fetch_add((atomic_size_t *)context, 1);
    return failure_limit(failure, "enough");
}

TEST(a_visitor_can_stop_the_visit)
{
    struct samples samples = make_samples((struct shape){20000, 4000, 20, 20, 25, 0});
    struct trial trial = {.samples = &samples, .workspace = {4, 16 * MEGABYTE}};
    assert_true(fill(&trial));
    atomic_size_t calls = 0;
    assert_true(!grouping_visit(trial.grouping, refuse_group, &calls, &trial.failure));
    assert_string_equal(trial.failure.message, "enough");
    assert_true(calls <= trial.workspace.threads);
    grouping_free(trial.grouping);
    free_samples(&samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_stays_near_the_budget),
        cmocka_unit_test(running_out_of_memory_calls_the_handler),
        cmocka_unit_test(no_records_or_a_few),
        cmocka_unit_test(groups_that_are_mostly_single),
        cmocka_unit_test(small_groups_with_lengths_of_one_byte_and_two),
        cmocka_unit_test(groups_larger_than_the_budget),
        cmocka_unit_test(records_larger_than_the_budget),
        cmocka_unit_test(partitions_larger_than_a_share),
        cmocka_unit_test(the_extremes_of_a_workspace),
        cmocka_unit_test(a_missing_folder_matters_only_beyond_the_budget),
        cmocka_unit_test(a_full_disk_fails_the_adding_or_the_visit),
        cmocka_unit_test(a_visitor_can_stop_the_visit),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
