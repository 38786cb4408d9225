/* A child of any kind gets its own ids. These tests need Linux. */
#define _GNU_SOURCE
#include "core/process.h"
#include "fake_os.h"
#include "testing.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#if __has_include(<linux/seccomp.h>)
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#define HAS_SECCOMP
#endif

enum { CHILD_FAILED = 1, CHILD_CANNOT = 77 };

struct sample {
    objectid_t single;
    objectid_t bulk;
    objectid_t ordered;
};

static objectid_sequence_t sequence = OBJECTID_SEQUENCE_INIT;

static bool take_sample(struct sample *sample)
{
    return objectid_new_many(&sample->bulk, 1) == OBJECTID_OK &&
           objectid_new(&sample->single) == OBJECTID_OK &&
           objectid_sequence_next(&sequence, &sample->ordered) == OBJECTID_OK;
}

static bool share_a_value(const struct sample *a, const struct sample *b)
{
    return random_value_of(&a->single) == random_value_of(&b->single) ||
           random_value_of(&a->bulk) == random_value_of(&b->bulk) ||
           random_value_of(&a->ordered) == random_value_of(&b->ordered);
}

static int wait_for(pid_t child)
{
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status))
        return CHILD_FAILED;
    return WEXITSTATUS(status);
}

/* Leaves at once, past the exit hooks of sanitizers, which a raw clone confuses. */
static _Noreturn void leave(int status)
{
    for (;;)
        syscall(SYS_exit_group, status);
}

/* Whether two children, each from `spawn`, differ from their parent and from each other. */
static bool children_differ(pid_t (*spawn)(void))
{
    struct sample parent;
    struct sample children[2];
    int ends[2];
    if (!take_sample(&parent) || pipe(ends) != 0)
        return false;
    bool ok = true;
    for (struct sample *child = children; ok && child < children + 2; child++) {
        pid_t pid = spawn();
        if (pid == 0)
            leave(!take_sample(child) || write(ends[1], child, sizeof *child) != sizeof *child);
        ok = wait_for(pid) == 0 && read(ends[0], child, sizeof *child) == sizeof *child &&
             !share_a_value(child, &parent) &&
             objectid_compare(&child->ordered, &parent.ordered) > 0;
    }
    close(ends[0]);
    close(ends[1]);
    return ok && !share_a_value(&children[0], &children[1]);
}

static pid_t clone_with(long flags)
{
#ifdef __s390x__
    return (pid_t)syscall(SYS_clone, 0, flags | SIGCHLD, 0, 0, 0);
#else
    return (pid_t)syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
#endif
}

static pid_t raw_clone(void)
{
    return clone_with(0);
}

TEST(fork_gives_new_values_and_the_parent_keeps_its_own)
{
    objectid_t before;
    objectid_t after;
    assert_ok(objectid_new(&before));
    assert_true(children_differ(fork));
    assert_ok(objectid_new(&after));
    assert_int_equal(random_value_of(&after), random_value_of(&before));
}

TEST(a_fork_without_handlers_gives_new_values)
{
    assert_true(children_differ(_Fork));
}

TEST(a_raw_clone_gives_new_values)
{
    assert_true(children_differ(raw_clone));
}

static pid_t clone_as_pid_1(void)
{
    return clone_with(CLONE_NEWPID);
}

static pid_t fork_as_pid_1(void)
{
    /* unshare works once, so the process's own namespace is restored after each fork. */
    int own = open("/proc/self/ns/pid", O_RDONLY);
    pid_t child = unshare(CLONE_NEWPID) == 0 ? fork() : -1;
    if (child != 0 && setns(own, CLONE_NEWPID) != 0)
        child = -1;
    close(own);
    return child;
}

TEST(pid_1_and_its_child_as_pid_1_differ)
{
    pid_t child = clone_with(CLONE_NEWUSER | CLONE_NEWPID);
    if (child < 0)
        skip_because("pid namespaces cannot be made here");
    /* Without wiped memory, only a handler can tell the two apart, and clone runs none. */
    if (child == 0)
        leave(getpid() != 1 ||
              !children_differ(fake_lacks_wiping() ? fork_as_pid_1 : clone_as_pid_1));
    assert_int_equal(wait_for(child), 0);
}

static _Atomic bool stop;

static void *generate_until_stopped(void *failed)
{
    while (!stop) {
        objectid_t ids[64];
        if (objectid_new(ids) != OBJECTID_OK || objectid_new_many(ids, 64) != OBJECTID_OK)
            return failed;
    }
    return NULL;
}

TEST(fork_is_safe_while_other_threads_generate)
{
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, generate_until_stopped, threads), 0);
    bool ok = true;
    for (int i = 0; i < 25; i++)
        ok &= children_differ(fork);
    stop = true;
    for (size_t i = 0; i < 2; i++) {
        void *failed;
        assert_int_equal(pthread_join(threads[i], &failed), 0);
        ok &= !failed;
    }
    assert_true(ok);
}

/* From here on, the system call `number` gets `action` and all the others get `otherwise`. */
#ifdef HAS_SECCOMP
static void filter_calls(unsigned number, unsigned action, unsigned otherwise)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, otherwise),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        leave(CHILD_CANNOT);
}

static bool fails_without_getrandom(void)
{
    objectid_t id;
    filter_calls(SYS_getrandom, SECCOMP_RET_ERRNO | ENOSYS, SECCOMP_RET_ALLOW);
    return objectid_new(&id) == OBJECTID_ERROR_ENTROPY;
}

static bool works_without_system_calls(void)
{
    struct sample sample;
    bool ok = take_sample(&sample);
    if (!objectid_wiped_state)
        leave(CHILD_CANNOT);
    filter_calls(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    for (int i = 0; i < 100; i++)
        ok &= take_sample(&sample);
    return ok;
}

static int run_in_child(bool (*check)(void))
{
    pid_t child = fork();
    if (child == 0)
        leave(!check());
    return wait_for(child);
}
#else
#define run_in_child(check) CHILD_CANNOT
#endif

TEST(a_kernel_without_entropy_gives_an_error)
{
    int status = run_in_child(fails_without_getrandom);
    if (status == CHILD_CANNOT)
        skip_because("seccomp is not available");
    assert_int_equal(status, 0);
}

TEST(no_system_call_follows_the_first_id)
{
    if (getenv("SANITIZED"))
        skip_because("a sanitizer makes system calls of its own");
    fake_now = REAL_CLOCK;
    int status = run_in_child(works_without_system_calls);
    if (status == CHILD_CANNOT)
        skip_because("seccomp or wiping on fork is not available");
    assert_int_equal(status, 0);
}

int main(void)
{
    fake_now = 1700000000; /* a child's ids must differ within one second */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fork_gives_new_values_and_the_parent_keeps_its_own),
        cmocka_unit_test(a_fork_without_handlers_gives_new_values),
        cmocka_unit_test(a_raw_clone_gives_new_values),
        cmocka_unit_test(pid_1_and_its_child_as_pid_1_differ),
        cmocka_unit_test(fork_is_safe_while_other_threads_generate),
        cmocka_unit_test(a_kernel_without_entropy_gives_an_error),
        cmocka_unit_test(no_system_call_follows_the_first_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
