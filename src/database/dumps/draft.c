#define _GNU_SOURCE /* for O_TMPFILE, renameat2 and sync_file_range */
#include "database/dumps/draft.h"

#include "database/dumps/file_name.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHELTER_TEMPLATE ".oid-unfinished-XXXXXX"
#define WRITEBACK_BYTES ((off_t)8 << 20)
#define OPEN_FOLDERS 4   /* for nftw */
#define REMOVAL_TRIES 10 /* other threads may still be making files */

/* For draft_abandon. */
static struct dump_draft *_Atomic latest;
static pthread_mutex_t ending = PTHREAD_MUTEX_INITIALIZER;

static bool fail_as_taken(const struct dump_draft *draft, struct failure *failure)
{
    failure_set(failure, FAILURE_REQUEST, "it exists already, and is not overwritten");
    return failure_locate(failure, ((struct place){draft->path, PLACE_FILE, 0}));
}

static bool start(struct dump_draft *draft, const char *path, struct failure *failure)
{
    draft->path = path;
    struct stat status;
    if (lstat(path, &status) == 0)
        return fail_as_taken(draft, failure);
    if (errno != ENOENT || !*path)
        return failure_errno(failure, path);
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    snprintf(draft->parent, sizeof draft->parent, "%s", dirname(copy));
    return true;
}

/* The draft lies within the shelter, and so has the usual permissions, yet is private for now. */
static bool make_shelter(struct dump_draft *draft, struct failure *failure)
{
    char shelter[PATH_MAX];
    if (!file_name_join(shelter, draft->parent, SHELTER_TEMPLATE, failure))
        return false;
    if (!mkdtemp(shelter))
        return failure_errno(failure, draft->path);
    memcpy(draft->shelter, shelter, sizeof shelter);
    latest = draft;
    return file_name_join(draft->staged, shelter, "draft", failure);
}

/* A file with no name leaves nothing behind, however the process ends. */
static bool open_nameless(struct dump_draft *draft)
{
#ifdef O_TMPFILE
    draft->descriptor = open(draft->parent, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (draft->descriptor < 0)
        return false;
    snprintf(draft->staged, sizeof draft->staged, "/proc/self/fd/%d", draft->descriptor);
    if (access(draft->staged, F_OK) == 0)
        return true;
    close(draft->descriptor);
#else
    (void)draft;
#endif
    return false;
}

bool draft_start_file(struct dump_draft *draft, const char *path, struct failure *failure)
{
    if (!start(draft, path, failure))
        return false;
    if (!open_nameless(draft)) {
        if (!make_shelter(draft, failure))
            return false;
        draft->descriptor = open(draft->staged, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    }
    draft->is_file = draft->descriptor >= 0;
    return draft->is_file || failure_errno(failure, path);
}

bool draft_start_folder(struct dump_draft *draft, const char *path, struct failure *failure)
{
    if (!start(draft, path, failure) || !make_shelter(draft, failure))
        return false;
    return mkdir(draft->staged, 0777) == 0 || failure_errno(failure, path);
}

/* Sets the disk to work on each stretch that the last write has completed, so that little is left
 * for fsync to wait for. That is also where an error will be told. */
static void start_writeback(int descriptor, size_t written)
{
#ifdef SYNC_FILE_RANGE_WRITE
    off_t size = lseek(descriptor, 0, SEEK_CUR);
    off_t start = (size - (off_t)written) / WRITEBACK_BYTES * WRITEBACK_BYTES;
    off_t end = size / WRITEBACK_BYTES * WRITEBACK_BYTES;
    if (start >= 0 && start < end)
        (void)sync_file_range(descriptor, start, end - start, SYNC_FILE_RANGE_WRITE);
#else
    (void)descriptor;
    (void)written;
#endif
}

bool draft_write(const struct dump_draft *draft, int descriptor, struct span bytes,
                 struct failure *failure)
{
    size_t length = bytes.length;
    while (bytes.length > 0) {
        ssize_t count = write(descriptor, bytes.data, bytes.length);
        if (count >= 0)
            bytes = span_after(bytes, (size_t)count);
        else if (errno != EINTR)
            return failure_errno(failure, draft->path);
    }
    start_writeback(descriptor, length);
    return true;
}

/* These give 0, or -1 with errno set, as system calls do. */

static int sync_path(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    /* Some file systems cannot sync a folder. */
    int error = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    errno = error;
    return error ? -1 : 0;
}

static int sync_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return sync_path(path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    (void)remove(path); /* the rest should still go */
    return 0;
}

static int move_into_place(const struct dump_draft *draft)
{
    if (!draft->shelter[0])
        return linkat(AT_FDCWD, draft->staged, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW);
#ifdef RENAME_NOREPLACE
    if (renameat2(AT_FDCWD, draft->staged, AT_FDCWD, draft->path, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS)
        return -1;
#endif
    /* Neither replaces anything, except that rename would an empty folder. */
    return draft->is_file ? link(draft->staged, draft->path) : rename(draft->staged, draft->path);
}

bool draft_publish(struct dump_draft *draft, struct failure *failure)
{
    int result = draft->is_file
                     ? fsync(draft->descriptor)
                     : nftw(draft->staged, sync_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (result != 0)
        return failure_errno(failure, draft->path);
    pthread_mutex_lock(&ending);
    result = move_into_place(draft);
    pthread_mutex_unlock(&ending);
    if (result != 0)
        return errno == EEXIST || errno == ENOTEMPTY ? fail_as_taken(draft, failure)
                                                     : failure_errno(failure, draft->path);
    /* A folder that we may write to but not read cannot be synced. */
    if (sync_path(draft->parent) == 0 || errno == EACCES)
        return true;
    failure_set_errno(failure, draft->path);
    failure_within(failure, "it is whole, but might not outlast a power cut");
    return false;
}

static bool remove_shelter(const struct dump_draft *draft)
{
    (void)remove(draft->staged); /* unlike the walk, this needs no memory */
    if (rmdir(draft->shelter) != 0)
        (void)nftw(draft->shelter, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return access(draft->shelter, F_OK) != 0;
}

void draft_close(struct dump_draft *draft)
{
    pthread_mutex_lock(&ending);
    if (draft->is_file)
        close(draft->descriptor);
    if (draft->shelter[0])
        remove_shelter(draft);
    if (latest == draft)
        latest = NULL;
    *draft = (struct dump_draft){0};
    pthread_mutex_unlock(&ending);
}

void draft_abandon(void)
{
    /* The lock is kept, so that nobody publishes what is left. */
    pthread_mutex_lock(&ending);
    int tries = REMOVAL_TRIES;
    while (latest && latest->shelter[0] && tries > 0 && !remove_shelter(latest))
        tries--;
}
