#include "exec/parallel.h"

#include "base/memory.h"
#include "io/workers.h"

#include <stdatomic.h>
#include <string.h>

/* Neighbouring rounds mostly meet the same memory, so a thread takes a stretch of them. */
#define STRETCHES_PER_THREAD 32

struct parallel_loop {
    parallel_body *body;
    void *context;
    size_t count;
    size_t stretch;
    struct failure *failure;
    atomic_size_t next;
    atomic_bool has_failed;
};

static void run_rounds(void *context, size_t worker)
{
    struct parallel_loop *loop = context;
    struct failure failure;
    for (size_t index = 0, end = 0; !loop->has_failed; index++) {
        if (index == end) {
            index = atomic_fetch_add(&loop->next, loop->stretch);
            end = index + loop->stretch;
        }
        if (index >= loop->count)
            break;
        if (!loop->body(loop->context, worker, index, &failure) &&
            !atomic_exchange(&loop->has_failed, true))
            *loop->failure = failure;
    }
}

bool parallel_for(size_t threads, size_t count, parallel_body *body, void *context,
                  struct failure *failure)
{
    size_t stretch = count / threads / STRETCHES_PER_THREAD + 1;
    struct parallel_loop loop = {body, context, count, stretch, .failure = failure};
    if (count > 0)
        workers_run(count < threads ? count : threads, run_rounds, &loop);
    return !loop.has_failed;
}

void *parallel_states(size_t threads, size_t size)
{
    void *states = xaligned_alloc(WORKERS_APART, threads * size);
    return memset(states, 0, threads * size);
}
