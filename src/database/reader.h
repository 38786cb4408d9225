/* What source.c and the reader of each format share. */
#ifndef DATABASE_READER_H
#define DATABASE_READER_H

#include "database/catalog.h"

/* Text may be several times the size of its BSON, through escapes and indentation. */
#define MAX_DOCUMENT_TEXT ((size_t)128 << 20)
#define TEXT_TOO_LARGE "the document is larger than the limit of 16 MiB, or of 128 MiB as text"

struct reader {
    struct input input;
    struct catalog *catalog;
    void (*on_note)(const char *note);
    void *state; /* the format's own, zeroed at first */
};

/* Only an archive sets a document's collection. The last two functions may be NULL. */
struct format {
    size_t state_size;
    enum step (*next)(struct reader *reader, struct document *document, struct failure *failure);
    bool (*start)(struct reader *reader, struct failure *failure);
    void (*finish)(struct reader *reader);
};

extern const struct format text_format;
extern const struct format csv_format;
extern const struct format bson_format;
extern const struct format archive_format;

/* Even gzip of nothing has a header. */
#define NO_GZIP "the gzip data is cut off: the file is empty"

#define ARCHIVE_MAGIC "\x6d\xe2\x99\x81"

/* Both look at the start of an input, unpack it if it is gzipped, and fail with the cause if it is
 * of a kind that we cannot read. The first gives STEP_OK if it starts with a sound BSON document,
 * and the second its format, or NULL after a failure. */
enum step recognise_bson(struct input *input, struct failure *failure);
const struct format *recognise(struct input *input, struct failure *failure);

/* Reads the BSON document that is next in the input. */
enum step read_bson(struct input *input, struct document *document, struct failure *failure);

/* Reads on after a document proved incomplete: up to twice as much, so that starting it again
 * costs linear time in all, but without waiting for more than a pipe has. */
enum step read_on(struct input *input, struct failure *failure);

/* The .bson file of a collection in a mongodump folder. */
struct dump_file {
    size_t collection;
    uint64_t size;
};

/* Fills the catalog, and appends to `files` in order of name. */
bool list_dump(struct buffer *files, struct catalog *catalog, const char *folder,
               struct failure *failure);

/* Adds a file that was named by itself to the catalog, as a collection or else as a skip. */
bool list_lone_file(struct catalog *catalog, const struct input *input, bool is_bson,
                    struct failure *failure);

#endif
