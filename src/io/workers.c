#define _GNU_SOURCE

#include "io/workers.h"

#include "base/workspace.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STACK_SIZE ((size_t)2 << 20)

struct worker_thread {
    pthread_t thread;
    void (*work)(void *context, size_t worker);
    void *context;
    size_t number;
};

static size_t allowed_cores(void)
{
#ifdef CPU_COUNT
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return (size_t)CPU_COUNT(&cores);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

/* A container's share of time, in whole cores, or 0. Its file reads "150000 100000" for one core
 * and a half, and starts with "max" if there is no limit. */
static size_t quota_in_cores(void)
{
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return 0;
    char line[64];
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    if (!rest)
        return 0;
    unsigned long quota = strtoul(line, &rest, 10);
    unsigned long period = strtoul(rest, NULL, 10);
    return period > 0 ? (quota + period - 1) / period : 0;
}

size_t workers_available(void)
{
    size_t cores = allowed_cores();
    size_t quota = quota_in_cores();
    if (quota > 0 && quota < cores)
        cores = quota;
    return cores < WORKSPACE_MAX_THREADS ? cores : WORKSPACE_MAX_THREADS;
}

static void *run_worker(void *argument)
{
    const struct worker_thread *worker = argument;
    worker->work(worker->context, worker->number);
    return NULL;
}

static bool start_worker(struct worker_thread *worker)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    bool started = pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0 &&
                   pthread_create(&worker->thread, &attributes, run_worker, worker) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void workers_run(size_t count, void (*work)(void *context, size_t worker), void *context)
{
    struct worker_thread workers[WORKSPACE_MAX_THREADS];
    size_t running = 1;
    for (; running < count && running < WORKSPACE_MAX_THREADS; running++) {
        workers[running] =
            (struct worker_thread){.work = work, .context = context, .number = running};
        if (!start_worker(&workers[running]))
            break;
    }
    work(context, 0);
    for (size_t i = 1; i < running; i++)
        pthread_join(workers[i].thread, NULL);
}
