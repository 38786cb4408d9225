#include "cli/documents/interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Wakes the watcher when the watch is over. */
#define DISMISSAL SIGUSR1
#define STACK_SIZE ((size_t)512 * 1024)
#define TICKS_PER_SECOND 100

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};

static struct {
    void (*last_words)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t turn; /* the command holds it while it puts signals off */
    sigset_t signals;
    sigset_t former_mask;
    atomic_bool has_signal;
    atomic_bool is_over;
} watch = {.turn = PTHREAD_MUTEX_INITIALIZER};

/* Those that came so far are dropped: timeout(1) and a closing terminal send theirs twice. */
static void yield_to_next_signal(void)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (sigismember(&watch.signals, endings[i])) {
            signal(endings[i], SIG_IGN);
            signal(endings[i], SIG_DFL);
        }
    }
    sigset_t mask = watch.former_mask;
    sigaddset(&mask, DISMISSAL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void take_turn(void)
{
    const struct timespec tick = {.tv_nsec = 1000000000 / TICKS_PER_SECOND};
    for (int ticks = 0; ticks < TICKS_PER_SECOND; ticks++) {
        if (pthread_mutex_trylock(&watch.turn) == 0)
            return;
        nanosleep(&tick, NULL);
    }
    yield_to_next_signal();
    fputs("oid: waiting for the database; a second signal stops at once, with no count\n", stderr);
    pthread_mutex_lock(&watch.turn);
}

static void *await_signal(void *unused)
{
    int number;
    if (sigwait(&watch.signals, &number) != 0 || (number == DISMISSAL && watch.is_over))
        return unused;
    watch.has_signal = true;
    take_turn();
    watch.last_words(watch.context);

    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* the first process of a container cannot die by its own signal */
}

bool interrupt_watch(void (*last_words)(void *context), void *context, struct failure *failure)
{
    watch.last_words = last_words;
    watch.context = context;
    sigemptyset(&watch.signals);
    sigaddset(&watch.signals, DISMISSAL);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&watch.signals, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &watch.signals, &watch.former_mask);
    pthread_mutex_lock(&watch.turn);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&watch.thread, &attributes, await_signal, NULL);
    pthread_attr_destroy(&attributes);
    if (error == 0)
        return true;
    pthread_sigmask(SIG_SETMASK, &watch.former_mask, NULL);
    return failure_input(failure, "cannot start a thread: %s", strerror(error));
}

void interrupt_allow(void)
{
    pthread_mutex_unlock(&watch.turn);
}

void interrupt_defer(void)
{
    while (watch.has_signal)
        pause(); /* or this thread might take the turn again and again */
    pthread_mutex_lock(&watch.turn);
}

void interrupt_unwatch(void)
{
    watch.is_over = true;
    interrupt_allow();
    pthread_kill(watch.thread, DISMISSAL);
    pthread_join(watch.thread, NULL);
    pthread_sigmask(SIG_SETMASK, &watch.former_mask, NULL);
}
