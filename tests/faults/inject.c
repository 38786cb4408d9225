/* A library to preload, which makes calls fail.
 *
 * FAIL_CALL is alloc, read or write. The call of that kind whose number is FAIL_AT fails, and so
 * does every later one if FAIL_ON is set. The file FAIL_MARK is made when one does.
 *
 * FAIL_CALL may also be disk, kill, tear or stop. These count each step that changes a file, also
 * SQLite's. The step fails, or the process is killed before it, or after half of it, or stops. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static const char *failing_kind;
static long calls_left;

static bool fails(const char *kind, int error)
{
    if (!failing_kind || strcmp(kind, failing_kind) != 0 || --calls_left > 0 ||
        (calls_left < 0 && !getenv("FAIL_ON")))
        return false;
    const char *mark = getenv("FAIL_MARK");
    if (mark)
        close(creat(mark, 0600));
    errno = error;
    return true;
}

static void stop_failing(void)
{
    failing_kind = NULL;
}

/* Counting starts here, past the constructors of other libraries, and ends before their
 * destructors. */
int getopt_long(int argc, char *const *argv, const char *shortopts, const struct option *longopts,
                int *longind)
{
    __typeof__(getopt_long) *real = (__typeof__(real))dlsym(RTLD_NEXT, "getopt_long");
    const char *number = getenv("FAIL_AT");
    calls_left = number ? strtol(number, NULL, 10) : 0;
    if (!failing_kind)
        atexit(stop_failing);
    failing_kind = getenv("FAIL_CALL");
    return real(argc, argv, shortopts, longopts, longind);
}

void *malloc(size_t size)
{
    return fails("alloc", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails("alloc", ENOMEM) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails("alloc", ENOMEM) ? NULL : __libc_realloc(ptr, size);
}

/* Short reads put a failure in every part of a small file. */
ssize_t read(int fd, void *buf, size_t nbytes)
{
    return fails("read", EIO) ? -1 : syscall(SYS_read, fd, buf, nbytes < 500 ? nbytes : 500);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    return fails("read", EIO) ? -1 : syscall(SYS_pread64, fd, buf, nbytes, offset);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    return fails("write", ENOSPC) ? -1 : syscall(SYS_write, fd, buf, n < 500 ? n : 500);
}

static bool step_fails(void)
{
    if (fails("kill", 0) || fails("tear", 0))
        raise(SIGKILL);
    if (fails("stop", 0))
        raise(SIGSTOP);
    return fails("disk", ENOSPC);
}

static ssize_t write_at(int fd, const void *buf, size_t n, off64_t offset)
{
    if (calls_left == 1 && fails("tear", 0)) {
        syscall(SYS_pwrite64, fd, buf, n / 2, offset);
        raise(SIGKILL);
    }
    if (!step_fails())
        return syscall(SYS_pwrite64, fd, buf, n, offset);
    syscall(SYS_pwrite64, fd, buf, calls_left == 0 ? n / 2 : 0, offset); /* what still fitted */
    errno = ENOSPC;
    return -1;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return fails("write", ENOSPC) ? -1 : write_at(fd, buf, n, offset);
}

#ifndef __USE_FILE_OFFSET64
ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    return write_at(fd, buf, n, offset);
}
#endif

/* No test cuts the power, so none need wait for the disk. */
int fsync(int fd)
{
    (void)fd;
    return step_fails() ? -1 : 0;
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

int unlink(const char *name)
{
    return step_fails() ? -1 : unlinkat(AT_FDCWD, name, 0);
}
