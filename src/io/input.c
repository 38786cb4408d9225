#include "io/input.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "io/inflater.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifndef _WIN32
#include <poll.h>
#endif

/* Few system calls, yet what one read brings is still in the L2 cache when it is used. */
#define READ_SIZE ((size_t)128 * 1024)
/* On some CPUs the system copies three times as fast to the start of a cache line. */
#define READ_ALIGNMENT 64

#define NO_DESCRIPTOR (-1)

/* How often a wait looks whether it has been cancelled. */
#define CANCEL_CHECK_MS 50

struct gunzip {
    struct inflater *inflater;
    struct span packed; /* read, and not yet unpacked */
    bool may_hold_more; /* the inflater stopped for want of room */
    bool inside_member;
    bool in_padding;
    bool file_ended;
    char buffer[]; /* at least READ_SIZE */
};

static char *after_window(struct input *input)
{
    return input->buffer + (span_end(input->window) - input->buffer);
}

static void seal_window(struct input *input, size_t length)
{
    input->window.length = length;
    memset(after_window(input), 0, INPUT_PADDING);
}

static void start(struct input *input, size_t capacity)
{
    input->buffer = xmalloc(capacity + INPUT_PADDING);
    input->capacity = capacity;
    input->window.data = input->buffer;
    seal_window(input, 0);
}

/* A descriptor below 0 stands for the failure that errno tells of. */
static bool adopt(struct input *input, const char *name, int descriptor, enum unpacking unpacking,
                  struct failure *failure)
{
    *input = (struct input){.name = name, .descriptor = descriptor};
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0) {
        failure_set_errno(failure, input->name);
    } else {
        start(input, 2 * READ_SIZE);
        input->is_regular = S_ISREG(status.st_mode);
        input->file_size = input->is_regular ? (uint64_t)status.st_size : 0;
        if (unpacking == KEEP_GZIP || input_unpack(input, failure))
            return true;
    }
    input_close(input);
    return false;
}

bool input_open(struct input *input, const char *path, enum unpacking unpacking,
                struct failure *failure)
{
    if (strcmp(path, "-") == 0)
        return adopt(input, "stdin", dup(STDIN_FILENO), unpacking, failure);
    return adopt(input, path, open(path, O_RDONLY), unpacking, failure);
}

bool input_open_again(struct input *input, const char *name, int descriptor,
                      struct failure *failure)
{
    if (lseek(descriptor, 0, SEEK_SET) != 0)
        return failure_errno(failure, name);
    return adopt(input, name, dup(descriptor), KEEP_GZIP, failure);
}

bool input_open_range(struct input *input, const char *name, int descriptor, uint64_t start,
                      uint64_t length, struct failure *failure)
{
    if (!adopt(input, name, dup(descriptor), KEEP_GZIP, failure))
        return false;
    input->is_range = true;
    input->range_start = start;
    input->file_size = length;
    return true;
}

void input_open_text(struct input *input, const char *name, struct span text)
{
    *input = (struct input){.name = name, .descriptor = NO_DESCRIPTOR, .ended = true};
    start(input, text.length);
    memcpy(input->buffer, text.data, text.length);
    seal_window(input, text.length);
}

void input_close(struct input *input)
{
    if (input->gunzip)
        inflater_free(input->gunzip->inflater);
    if (input->descriptor >= 0)
        close(input->descriptor);
    free(input->gunzip);
    free(input->buffer);
    *input = (struct input){.descriptor = NO_DESCRIPTOR};
}

static bool is_cancelled(const struct input *input)
{
    return input->is_cancelled && atomic_load(input->is_cancelled);
}

static bool wait_for_file(const struct input *input, int milliseconds)
{
#ifdef _WIN32
    (void)input;
    (void)milliseconds;
    return false; /* pipes cannot be polled, so every read counts as a pause */
#else
    struct pollfd request = {.fd = input->descriptor, .events = POLLIN};
    for (;;) {
        bool is_endless = milliseconds < 0;
        bool is_sliced = input->is_cancelled && (is_endless || milliseconds > CANCEL_CHECK_MS);
        int ready = poll(&request, 1, is_sliced ? CANCEL_CHECK_MS : milliseconds);
        if (ready < 0 && errno == EINTR && is_endless)
            continue;
        if (ready != 0 || !is_sliced || is_cancelled(input))
            return ready > 0;
        if (!is_endless)
            milliseconds -= CANCEL_CHECK_MS;
    }
#endif
}

static bool needs_packed_bytes(const struct gunzip *gunzip)
{
    return gunzip->packed.length == 0 && !gunzip->may_hold_more;
}

bool input_is_ready(const struct input *input, int milliseconds)
{
    if (input->is_regular || input->ended)
        return true;
    if (input->gunzip && (input->gunzip->file_ended || !needs_packed_bytes(input->gunzip)))
        return true;
    return wait_for_file(input, milliseconds);
}

static ssize_t read_once(const struct input *input, char *bytes, size_t size)
{
#ifndef _WIN32
    if (input->is_range) {
        uint64_t left = input->file_size - input->file_done;
        return pread(input->descriptor, bytes, left < size ? (size_t)left : size,
                     (off_t)(input->range_start + input->file_done));
    }
#endif
    return read(input->descriptor, bytes, (unsigned)size);
}

static enum step read_file(struct input *input, char *bytes, size_t size, size_t *count,
                           struct failure *failure)
{
    bool may_be_cancelled = input->is_cancelled && !input->is_regular;
    if (may_be_cancelled && !wait_for_file(input, -1) && is_cancelled(input)) {
        failure_set(failure, FAILURE_REQUEST, "the read was cancelled");
        failure_at(failure, input_place(input));
        return STEP_FAILED;
    }
    ssize_t result;
    do
        result = read_once(input, bytes, size);
    while (result < 0 && (errno == EINTR || (errno == EAGAIN && wait_for_file(input, -1))));
    if (result < 0) {
        failure_set_errno(failure, input->name);
        return STEP_FAILED;
    }
    *count = (size_t)result;
    input->file_done += *count;
    return *count > 0 ? STEP_OK : STEP_END;
}

/* A fault in gzip has its place among the packed bytes. */
static enum step fail_in_gzip(const struct input *input, struct failure *failure)
{
    failure_at(failure, input_place_at(input, input->file_done - input->gunzip->packed.length));
    return STEP_FAILED;
}

static bool is_zero(char byte)
{
    return byte == 0;
}

/* Tapes and block devices pad a file with zeros. More data after them would mean a hole. */
static bool skip_padding(struct gunzip *gunzip, struct failure *failure)
{
    size_t zeros = span_run(gunzip->packed, is_zero);
    gunzip->packed = span_after(gunzip->packed, zeros);
    gunzip->in_padding |= zeros > 0;
    if (gunzip->in_padding && gunzip->packed.length > 0)
        return failure_input(failure, INFLATER_DAMAGE "more follows a run of zeros");
    return true;
}

static enum step read_packed(struct input *input, struct failure *failure)
{
    struct gunzip *gunzip = input->gunzip;
    size_t count = 0;
    enum step step = gunzip->file_ended
                         ? STEP_END
                         : read_file(input, gunzip->buffer, READ_SIZE, &count, failure);
    gunzip->packed = (struct span){gunzip->buffer, count};
    if (step != STEP_END || !gunzip->inside_member)
        return step;
    failure_set(failure, FAILURE_INPUT, GZIP_CUT_OFF);
    return fail_in_gzip(input, failure);
}

static enum step read_gzip(struct input *input, char *bytes, size_t size, size_t *count,
                           struct failure *failure)
{
    struct gunzip *gunzip = input->gunzip;
    enum step step = needs_packed_bytes(gunzip) ? read_packed(input, failure) : STEP_OK;
    if (step != STEP_OK)
        return step;
    if (!gunzip->inside_member && !skip_padding(gunzip, failure))
        return fail_in_gzip(input, failure);
    if (!gunzip->inside_member && gunzip->packed.length == 0)
        return STEP_OK;

    step = inflater_run(gunzip->inflater, &gunzip->packed, bytes, size, count, failure);
    if (step == STEP_FAILED)
        return fail_in_gzip(input, failure);
    gunzip->inside_member = step == STEP_OK;
    gunzip->may_hold_more = gunzip->inside_member && *count == size;
    return STEP_OK;
}

/* Stores the next unpacked bytes. The count is 0 unless it gives STEP_OK. */
static enum step fetch(struct input *input, char *bytes, size_t size, size_t *count,
                       struct failure *failure)
{
    *count = 0;
    if (input->ended)
        return STEP_END;
    enum step step = input->gunzip ? read_gzip(input, bytes, size, count, failure)
                                   : read_file(input, bytes, size, count, failure);
    if (step == STEP_FAILED)
        *count = 0;
    input->ended = step == STEP_END;
    return step;
}

bool input_unpack(struct input *input, struct failure *failure)
{
    /* The rest of the magic is waited for only while all so far agrees with it. */
    const size_t magic_length = sizeof GZIP_MAGIC - 1;
    while (input->window.length < magic_length &&
           memcmp(input->window.data, GZIP_MAGIC, input->window.length) == 0) {
        enum step step = input_more(input, failure);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_END && input->window.length == 0)
            return true;
        if (step == STEP_END) {
            failure_set(failure, FAILURE_INPUT, GZIP_CUT_OFF);
            return failure_locate(failure, input_place_at(input, input->window.length));
        }
    }
    if (!span_starts_with(input->window, GZIP_MAGIC))
        return true;

    struct gunzip *gunzip = xmalloc(sizeof *gunzip + input->window.length + READ_SIZE);
    *gunzip = (struct gunzip){
        .inflater = inflater_create(),
        .packed = {gunzip->buffer, input->window.length},
        .file_ended = input->ended,
    };
    memcpy(gunzip->buffer, input->window.data, input->window.length);
    input->gunzip = gunzip;
    input->file_done = input->window.length;
    input->ended = false;
    seal_window(input, 0);
    return true;
}

/* Makes room for one more read after the window. */
static void make_room(struct input *input)
{
    size_t length = input->window.length;
    size_t start = (size_t)(input->window.data - input->buffer);
    if (input->capacity < READ_ALIGNMENT + length + READ_SIZE) {
        size_t capacity = READ_ALIGNMENT + READ_SIZE + input->capacity + input->capacity / 2;
        input->buffer = xrealloc(input->buffer, capacity + INPUT_PADDING);
        input->window.data = input->buffer + start;
        input->capacity = capacity;
    }
    /* A window that only grows stays where it is, or it would be moved over and over. */
    if (start >= READ_ALIGNMENT || length == 0) {
        start = -((uintptr_t)input->buffer + length) % READ_ALIGNMENT;
        input->window.data = memmove(input->buffer + start, input->window.data, length);
    }
}

enum step input_more(struct input *input, struct failure *failure)
{
    if (input->ended)
        return STEP_END;
    make_room(input);

    size_t count;
    enum step step = fetch(input, after_window(input), READ_SIZE, &count, failure);
    seal_window(input, input->window.length + count);
    return step;
}

enum step input_read(struct input *input, char *bytes, size_t size, size_t *count,
                     struct failure *failure)
{
    enum step step = fetch(input, bytes, size, count, failure);
    input->offset += *count;
    return step;
}

enum step input_need(struct input *input, size_t length, struct failure *failure)
{
    enum step step = STEP_OK;
    while (step == STEP_OK && input->window.length < length)
        step = input_more(input, failure);
    return step;
}

bool input_skip_bom(struct input *input, struct failure *failure)
{
    /* The whole mark is waited for only when its first byte is there. */
    const size_t length = sizeof UTF8_BOM - 1;
    if (input_need(input, 1, failure) == STEP_FAILED ||
        (input->window.data[0] == UTF8_BOM[0] && input_need(input, length, failure) == STEP_FAILED))
        return false;
    if (span_starts_with(input->window, UTF8_BOM))
        input_consume(input, length);
    return true;
}

const char *const input_packings[] = {"", ".gz", ".zst", ".zstd", ".xz", ".bz2", ".lz4", NULL};

bool input_drop_packing(struct span *name)
{
    for (const char *const *ending = input_packings + 1; *ending; ending++) {
        if (span_drop_suffix(name, *ending))
            return true;
    }
    return false;
}

struct span input_file_stem(const char *path)
{
    const char *slash = strrchr(path, '/');
    struct span name = span_of(slash ? slash + 1 : path);
    input_drop_packing(&name);
    for (size_t length = name.length; length-- > 1;) {
        if (name.data[length] == '.')
            return (struct span){name.data, length};
    }
    return name;
}
