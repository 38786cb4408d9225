/* A window that slides over a file, stdin or a text in memory. Gzip is unpacked on the way. */
#ifndef IO_INPUT_H
#define IO_INPUT_H

#include "base/failure.h"
#include "base/span.h"

#include <stdatomic.h>
#include <stdint.h>

/* This many bytes after the window can be read, and the first of them is NUL. */
#define INPUT_PADDING 32

#define GZIP_MAGIC "\x1f\x8b\x08"
#define GZIP_CUT_OFF "the gzip data is cut off"

struct input {
    const char *name;   /* for messages */
    struct span window; /* read, and not yet consumed */
    uint64_t offset;    /* of the window, in the unpacked bytes */
    bool ended;         /* nothing follows the window */
    uint64_t file_size; /* 0 if unknown */
    uint64_t file_done;
    bool is_regular; /* a regular file, which never makes a read wait */
    /* May be NULL. Once it is set, a read that waits for a pipe soon fails with FAILURE_REQUEST, a
     * kind that reads give for nothing else. */
    const atomic_bool *is_cancelled;

    /* Private. */
    int descriptor;
    bool is_range; /* of `file_size` bytes from `range_start` */
    uint64_t range_start;
    char *buffer;
    size_t capacity;
    struct gunzip *gunzip;
};

enum unpacking { KEEP_GZIP, UNPACK_GZIP };

/* The path "-" is stdin. The path or name must outlive the input. After a failure there is nothing
 * to close. Every failure has the input as its place. */
bool input_open(struct input *input, const char *path, enum unpacking unpacking,
                struct failure *failure);
void input_open_text(struct input *input, const char *name, struct span text);
void input_close(struct input *input);

/* Reads an open file from its start, with KEEP_GZIP. The descriptor stays the caller's, and serves
 * one input at a time. */
bool input_open_again(struct input *input, const char *name, int descriptor,
                      struct failure *failure);

/* Reads a stretch of an open file, with KEEP_GZIP. Any number of inputs may share the descriptor,
 * which stays the caller's. It is not for Windows. */
bool input_open_range(struct input *input, const char *name, int descriptor, uint64_t start,
                      uint64_t length, struct failure *failure);

/* If the input starts with gzip's magic, unpacks it from now on. Nothing may have been consumed. It
 * is for an input opened with KEEP_GZIP, whose owner wants to see the first bytes before. */
bool input_unpack(struct input *input, struct failure *failure);

/* Lengthens the window by what at most one read gives, which in gzip may be nothing yet. The window
 * may move. */
enum step input_more(struct input *input, struct failure *failure);

/* Lengthens the window to at least `length` bytes. STEP_END means that there are fewer. */
enum step input_need(struct input *input, size_t length, struct failure *failure);

/* Like input_more, but it stores up to `size` bytes elsewhere, and they count as consumed. The
 * window must be empty. */
enum step input_read(struct input *input, char *bytes, size_t size, size_t *count,
                     struct failure *failure);

/* Whether the next input_more would not wait, now or within the time. A negative time has no end.
 * Cancelling cuts the wait short. */
bool input_is_ready(const struct input *input, int milliseconds);

/* Consumes a UTF-8 byte order mark, if one is next. */
bool input_skip_bom(struct input *input, struct failure *failure);

/* What compression adds to a file's name. The first is "", and a NULL ends the list. */
extern const char *const input_packings[];

/* Drops such an ending, and tells whether there was one. */
bool input_drop_packing(struct span *name);

/* The "users" of exports/users.json.gz. */
struct span input_file_stem(const char *path);

static inline struct place input_place(const struct input *input)
{
    return (struct place){input->name, PLACE_FILE, 0};
}

static inline struct place input_place_at(const struct input *input, uint64_t offset)
{
    return (struct place){input->name, PLACE_BYTE, offset};
}

static inline void input_consume(struct input *input, size_t length)
{
    input->window = span_after(input->window, length);
    input->offset += length;
}

#endif
