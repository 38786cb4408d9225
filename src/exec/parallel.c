#include "exec/parallel.h"

#include "base/memory.h"
#include "io/workers.h"

#include <stdatomic.h>
#include <string.h>

struct parallel_loop {
    parallel_body *body;
    void *context;
    size_t count;
    struct failure *failure;
    atomic_size_t next;
    atomic_bool has_failed;
};

static void run_rounds(void *context, size_t worker)
{
    struct parallel_loop *loop = context;
    struct failure failure;
    for (size_t index; !loop->has_failed && (index = loop->next++) < loop->count;) {
        if (!loop->body(loop->context, worker, index, &failure) &&
            !atomic_exchange(&loop->has_failed, true))
            *loop->failure = failure;
    }
}

bool parallel_for(size_t threads, size_t count, parallel_body *body, void *context,
                  struct failure *failure)
{
    struct parallel_loop loop = {
        .body = body, .context = context, .count = count, .failure = failure};
    if (count > 0)
        workers_run(count < threads ? count : threads, run_rounds, &loop);
    return !loop.has_failed;
}

void *parallel_states(size_t threads, size_t size)
{
    void *states = xaligned_alloc(WORKERS_APART, threads * size);
    return memset(states, 0, threads * size);
}
