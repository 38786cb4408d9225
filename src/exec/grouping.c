/* A hash of its key sends each record to one of 256 partitions, so all the records of a group are
 * in the same one. Each worker has buffers of its own, with its piece of every partition, so
 * that workers do not wait for each other. Only when the budget is too small for that many do some
 * workers share their buffers, under a lock. The buffers may hold three quarters of the budget, and
 * put the rest in a temporary file (partition.c).
 *
 * To visit, the workers take partitions in turn and find the groups in each (visit.c), with equal
 * shares of the memory that the buffers have left. A visit changes nothing, so it can
 * be repeated. */
#include "exec/grouping.h"

#include "exec/visit.h"
#include "io/workers.h"

#include <stdalign.h>

#define PARTITIONS 256
#define MIN_BLOCK_SIZE ((size_t)4 << 10)
#define MAX_BLOCK_SIZE ((size_t)8 << 10)

/* What the partitions' first blocks, and then the visit, may each take beyond the budget. It lets
 * the smallest budget keep several threads busy. */
#define HEADROOM ((size_t)8 << 20)

/* A thread is not worth starting for fewer bytes of records. */
#define BYTES_PER_VISITOR ((size_t)64 << 10)

struct grouping_buffers {
    alignas(WORKERS_APART) pthread_mutex_t lock;
    struct partition_store store;
    struct partition *partitions; /* NULL until a record is added */
};

struct grouping {
    struct workspace workspace;
    size_t buffers_count;
    struct grouping_buffers *buffers;
    struct pool_budget budget;
    struct temporary file;
};

static size_t clamp(uint64_t value, size_t least, size_t most)
{
    if (value > most)
        return most;
    return value < least ? least : (size_t)value;
}

struct grouping *grouping_new(struct workspace workspace)
{
    size_t for_each_partition = (HEADROOM + workspace.memory / 16) / PARTITIONS;
    size_t buffers_count = clamp(for_each_partition / MIN_BLOCK_SIZE, 1, workspace.threads);
    bool is_roomy = for_each_partition / buffers_count >= MAX_BLOCK_SIZE;

    struct grouping *grouping = xmalloc(sizeof *grouping);
    struct grouping_buffers *buffers =
        xaligned_alloc(WORKERS_APART, buffers_count * sizeof *buffers);
    *grouping = (struct grouping){.workspace = workspace,
                                  .buffers_count = buffers_count,
                                  .buffers = buffers,
                                  .budget.limit = workspace.memory / 4 * 3};
    grouping->file = TEMPORARY_INIT;
    struct pool pool = {.budget = &grouping->budget,
                        .block_size = is_roomy ? MAX_BLOCK_SIZE : MIN_BLOCK_SIZE};
    for (size_t i = 0; i < buffers_count; i++)
        buffers[i] =
            (struct grouping_buffers){PTHREAD_MUTEX_INITIALIZER, {pool, &grouping->file}, NULL};
    return grouping;
}

void grouping_free(struct grouping *grouping)
{
    if (!grouping)
        return;
    for (size_t i = 0; i < grouping->buffers_count; i++) {
        struct grouping_buffers *buffers = &grouping->buffers[i];
        pool_free(&buffers->store.pool);
        free(buffers->partitions);
        pthread_mutex_destroy(&buffers->lock);
    }
    temporary_close(&grouping->file);
    free(grouping->buffers);
    free(grouping);
}

ALWAYS_INLINE bool add_to_buffers(struct grouping_buffers *buffers, struct record record,
                                  struct failure *failure)
{
    if (!buffers->partitions)
        buffers->partitions = xcalloc(PARTITIONS, sizeof *buffers->partitions);
    struct partition *partition = &buffers->partitions[visit_hash(record.key, 0) % PARTITIONS];
    return partition_add(partition, &buffers->store, record, failure);
}

bool grouping_add(struct grouping *grouping, size_t worker, struct span key, struct span value,
                  struct failure *failure)
{
    struct record record = {key, value};
    if (grouping->buffers_count == grouping->workspace.threads)
        return add_to_buffers(&grouping->buffers[worker], record, failure);

    struct grouping_buffers *buffers = &grouping->buffers[worker % grouping->buffers_count];
    pthread_mutex_lock(&buffers->lock);
    bool added = add_to_buffers(buffers, record, failure);
    pthread_mutex_unlock(&buffers->lock);
    return added;
}

/* One call of grouping_visit. */
struct grouping_visit {
    const struct grouping *grouping;
    group_visitor *visitor;
    void *context;
    size_t share;
    struct temporary file; /* for partitions that are split */
    atomic_size_t next_partition;
    atomic_bool is_stopped;
    struct failure *failure; /* belongs to the worker that stops the visit */
};

/* `partitions` has room for one from each worker. */
static struct partition_set set_at(const struct grouping *grouping, size_t index,
                                   const struct partition **partitions)
{
    size_t count = 0;
    for (size_t i = 0; i < grouping->buffers_count; i++) {
        if (grouping->buffers[i].partitions)
            partitions[count++] = &grouping->buffers[i].partitions[index];
    }
    return (struct partition_set){partitions, count, &grouping->buffers[0].store};
}

static void visit_partitions(void *context, size_t worker)
{
    struct grouping_visit *visit = context;
    struct visit_worker state = {.visitor = visit->visitor,
                                 .context = visit->context,
                                 .worker = worker,
                                 .is_stopped = &visit->is_stopped,
                                 .memory = visit->share};
    visit_start(&state, &visit->file);
    for (size_t index; (index = atomic_fetch_add(&visit->next_partition, 1)) < PARTITIONS;) {
        const struct partition *partitions[WORKSPACE_MAX_THREADS];
        struct failure failure;
        if (visit_partition(&state, set_at(visit->grouping, index, partitions), &failure))
            continue;
        if (!atomic_exchange(&visit->is_stopped, true))
            *visit->failure = failure;
        break;
    }
    visit_end(&state);
}

static uint64_t size_of_records(const struct grouping *grouping)
{
    const struct partition *partitions[WORKSPACE_MAX_THREADS];
    uint64_t size = 0;
    for (size_t i = 0; i < PARTITIONS; i++)
        size += partition_set_size(set_at(grouping, i, partitions));
    return size;
}

bool grouping_visit(struct grouping *grouping, group_visitor *visitor, void *context,
                    struct failure *failure)
{
    size_t budget = grouping->workspace.memory;
    size_t unused = budget - clamp(atomic_load(&grouping->budget.used), 0, budget);
    size_t memory = clamp(unused, 0, SIZE_MAX - HEADROOM) + HEADROOM;
    size_t workers = clamp(memory / VISIT_MIN_MEMORY, 1, grouping->workspace.threads);
    workers = clamp(size_of_records(grouping) / BYTES_PER_VISITOR, 1, workers);

    struct grouping_visit visit = {.grouping = grouping,
                                   .visitor = visitor,
                                   .context = context,
                                   .share = memory / workers,
                                   .failure = failure};
    visit.file = TEMPORARY_INIT;
    workers_run(workers, visit_partitions, &visit);
    temporary_close(&visit.file);
    return !atomic_load(&visit.is_stopped);
}
