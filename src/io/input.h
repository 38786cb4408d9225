/* A window that slides over a file, stdin or a text in memory. Gzip is unpacked on the way. */
#ifndef IO_INPUT_H
#define IO_INPUT_H

#include "base/failure.h"
#include "base/span.h"

#include <stdint.h>

/* This many bytes after the window can be read, and the first of them is NUL. */
#define INPUT_PADDING 32

#define GZIP_MAGIC "\x1f\x8b\x08"

/* Lets the owner pass on its results while a pipe or terminal has nothing to give. */
struct pause_hook {
    void (*call)(void *context);
    void *context;
    int patience_ms; /* how long results may be held back, so that they come in larger batches */
};

struct input {
    const char *name;   /* for messages */
    struct span window; /* read, and not yet consumed */
    uint64_t offset;    /* of the window, in the unpacked bytes */
    bool ended;         /* nothing follows the window */
    uint64_t file_size; /* 0 if unknown */
    uint64_t file_done;
    struct pause_hook on_pause;

    /* Private. */
    int descriptor;
    bool is_regular;
    char *buffer;
    size_t capacity;
    struct gunzip *gunzip;
    int64_t held_since_ms;
};

enum unpacking { KEEP_GZIP, UNPACK_GZIP };

/* The path "-" is stdin. The path or name must outlive the input. After a failure there is nothing
 * to close. Every message names the input. */
bool input_open(struct input *input, const char *path, enum unpacking unpacking,
                struct failure *failure);
bool input_open_text(struct input *input, const char *name, struct span text,
                     struct failure *failure);
void input_close(struct input *input);

/* If the input starts with gzip's magic, unpacks it from now on. Nothing may have been consumed. It
 * is for an input opened with KEEP_GZIP, whose owner wants to see the first bytes before. */
bool input_unpack(struct input *input, struct failure *failure);

/* Lengthens the window by what one read gives. The window may move. */
enum step input_more(struct input *input, struct failure *failure);

/* Lengthens the window to at least `length` bytes. STEP_END means that there are fewer. */
enum step input_need(struct input *input, size_t length, struct failure *failure);

/* Whether more has arrived, or does so within the time. */
bool input_is_ready(const struct input *input, int milliseconds);

/* Consumes a UTF-8 byte order mark, if one is next. */
bool input_skip_bom(struct input *input, struct failure *failure);

/* The "users" of exports/users.json.gz. */
struct span input_file_stem(const char *path);

static inline void input_consume(struct input *input, size_t length)
{
    input->window = span_after(input->window, length);
    input->offset += length;
}

#endif
