#include "io/input.h"

#include "base/clock.h"
#include "base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#ifndef _WIN32
#include <poll.h>
#endif

/* Few system calls, yet what one read brings is still in the L2 cache when it is used. */
#define READ_SIZE ((size_t)128 * 1024)
/* On some CPUs the system copies three times as fast to the start of a cache line. */
#define READ_ALIGNMENT 64

#define NO_DESCRIPTOR (-1)

/* zlib's gzread would be shorter, but it waits for a full buffer and so cannot follow a pipe. */
struct gunzip {
    z_stream stream;
    bool inside_member;
    bool in_padding;
    bool file_ended;
    Bytef packed[]; /* at least READ_SIZE */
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

static bool start(struct input *input, size_t capacity, struct failure *failure)
{
    input->buffer = malloc(capacity + INPUT_PADDING);
    if (!input->buffer)
        return failure_memory(failure);
    input->capacity = capacity;
    input->window.data = input->buffer;
    seal_window(input, 0);
    return true;
}

bool input_open(struct input *input, const char *path, enum unpacking unpacking,
                struct failure *failure)
{
    bool is_stdin = strcmp(path, "-") == 0;
    *input = (struct input){
        .name = is_stdin ? "stdin" : path,
        .descriptor = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY),
        .held_since_ms = clock_monotonic_ms(),
    };
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0) {
        failure_set(failure, FAILURE_INPUT, "%s: %s", input->name, strerror(errno));
    } else if (start(input, 2 * READ_SIZE, failure)) {
        input->is_regular = S_ISREG(status.st_mode);
        input->file_size = input->is_regular ? (uint64_t)status.st_size : 0;
        if (unpacking == KEEP_GZIP || input_unpack(input, failure))
            return true;
    }
    input_close(input);
    return false;
}

bool input_open_text(struct input *input, const char *name, struct span text,
                     struct failure *failure)
{
    *input = (struct input){.name = name, .descriptor = NO_DESCRIPTOR, .ended = true};
    if (!start(input, text.length, failure))
        return false;
    memcpy(input->buffer, text.data, text.length);
    seal_window(input, text.length);
    return true;
}

void input_close(struct input *input)
{
    if (input->gunzip)
        inflateEnd(&input->gunzip->stream);
    if (input->descriptor >= 0)
        close(input->descriptor);
    free(input->gunzip);
    free(input->buffer);
    *input = (struct input){.descriptor = NO_DESCRIPTOR};
}

bool input_is_ready(const struct input *input, int milliseconds)
{
    if (input->is_regular || input->ended)
        return true;
#ifdef _WIN32
    (void)milliseconds;
    return false; /* pipes cannot be polled, so every read counts as a pause */
#else
    struct pollfd request = {.fd = input->descriptor, .events = POLLIN};
    return poll(&request, 1, milliseconds) > 0;
#endif
}

static void announce_pause(struct input *input)
{
    if (!input->on_pause.call || input->is_regular)
        return;
    int64_t patience = input->held_since_ms + input->on_pause.patience_ms - clock_monotonic_ms();
    if (!input_is_ready(input, patience > 0 ? (int)patience : 0)) {
        input->on_pause.call(input->on_pause.context);
        input->held_since_ms = clock_monotonic_ms();
    }
}

/* The readers below store up to READ_SIZE bytes, and a count of 0 at the end. */
static bool read_file(struct input *input, void *bytes, size_t *count, struct failure *failure)
{
    announce_pause(input);
    ssize_t result;
    do
        result = read(input->descriptor, bytes, READ_SIZE);
    while (result < 0 && (errno == EINTR || (errno == EAGAIN && input_is_ready(input, -1))));
    if (result < 0)
        return failure_system(failure, "%s: %s", input->name, strerror(errno));
    *count = (size_t)result;
    input->file_done += *count;
    return true;
}

/* Tapes and block devices pad a file with zeros. More data after them would mean a hole. */
static bool skip_padding(struct input *input, struct failure *failure)
{
    z_stream *stream = &input->gunzip->stream;
    for (; stream->avail_in > 0 && *stream->next_in == 0; stream->avail_in--, stream->next_in++)
        input->gunzip->in_padding = true;
    if (input->gunzip->in_padding && stream->avail_in > 0)
        return failure_input(
            failure, "%s: byte %llu: the gzip data is damaged: more follows a run of zeros",
            input->name, (unsigned long long)(input->file_done - stream->avail_in));
    return true;
}

static bool read_gzip(struct input *input, char *bytes, size_t *count, struct failure *failure)
{
    struct gunzip *gunzip = input->gunzip;
    z_stream *stream = &gunzip->stream;
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = READ_SIZE;
    for (;;) {
        if (!gunzip->inside_member && !skip_padding(input, failure))
            return false;
        if (!gunzip->inside_member && stream->avail_in > 0)
            gunzip->inside_member = inflateReset(stream) == Z_OK;
        int status = gunzip->inside_member ? inflate(stream, Z_NO_FLUSH) : Z_OK;
        *count = READ_SIZE - stream->avail_out;
        if (status == Z_STREAM_END)
            gunzip->inside_member = false;
        else if (status == Z_MEM_ERROR)
            return failure_memory(failure);
        else if (status != Z_OK && status != Z_BUF_ERROR)
            return failure_input(failure, "%s: byte %llu: the gzip data is damaged: %s",
                                 input->name,
                                 (unsigned long long)(input->file_done - stream->avail_in),
                                 stream->msg ? stream->msg : zError(status));
        if (*count > 0)
            return true;
        if (stream->avail_in > 0)
            continue;

        size_t packed = 0;
        if (!gunzip->file_ended && !read_file(input, gunzip->packed, &packed, failure))
            return false;
        if (packed == 0)
            return !gunzip->inside_member ||
                   failure_input(failure, "%s: byte %llu: the gzip data is cut off", input->name,
                                 (unsigned long long)input->file_done);
        stream->next_in = gunzip->packed;
        stream->avail_in = (uInt)packed;
    }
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
        if (step == STEP_END)
            return failure_input(failure, "%s: byte %zu: the gzip data is cut off", input->name,
                                 input->window.length);
    }
    if (!span_starts_with(input->window, GZIP_MAGIC))
        return true;

    const int gzip_only = 16;
    struct gunzip *gunzip = calloc(1, sizeof *gunzip + input->window.length + READ_SIZE);
    if (!gunzip || inflateInit2(&gunzip->stream, gzip_only + MAX_WBITS) != Z_OK) {
        free(gunzip);
        return failure_memory(failure);
    }
    gunzip->stream.next_in = memcpy(gunzip->packed, input->window.data, input->window.length);
    gunzip->stream.avail_in = (uInt)input->window.length;
    gunzip->file_ended = input->ended;
    input->gunzip = gunzip;
    input->file_done = input->window.length;
    input->ended = false;
    seal_window(input, 0);
    return true;
}

/* Makes room for one more read after the window. */
static bool make_room(struct input *input, struct failure *failure)
{
    size_t length = input->window.length;
    size_t start = (size_t)(input->window.data - input->buffer);
    if (input->capacity < READ_ALIGNMENT + length + READ_SIZE) {
        size_t capacity = READ_ALIGNMENT + READ_SIZE + input->capacity + input->capacity / 2;
        char *buffer = realloc(input->buffer, capacity + INPUT_PADDING);
        if (!buffer)
            return failure_memory(failure);
        input->window.data = buffer + start;
        input->buffer = buffer;
        input->capacity = capacity;
    }
    /* A window that only grows stays where it is, or it would be moved over and over. */
    if (start >= READ_ALIGNMENT || length == 0) {
        start = -((uintptr_t)input->buffer + length) % READ_ALIGNMENT;
        input->window.data = memmove(input->buffer + start, input->window.data, length);
    }
    return true;
}

enum step input_more(struct input *input, struct failure *failure)
{
    if (input->ended)
        return STEP_END;
    if (!make_room(input, failure))
        return STEP_FAILED;

    char *room = after_window(input);
    size_t count = 0;
    bool ok = input->gunzip ? read_gzip(input, room, &count, failure)
                            : read_file(input, room, &count, failure);
    seal_window(input, input->window.length + (ok ? count : 0));
    if (!ok)
        return STEP_FAILED;
    input->ended = count == 0;
    return input->ended ? STEP_END : STEP_OK;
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

struct span input_file_stem(const char *path)
{
    const char *slash = strrchr(path, '/');
    struct span name = span_of(slash ? slash + 1 : path);
    span_drop_suffix(&name, ".gz");
    for (size_t length = name.length; length-- > 1;) {
        if (name.data[length] == '.')
            return (struct span){name.data, length};
    }
    return name;
}
