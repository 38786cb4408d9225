/* What writing a folder and writing an archive share: the rules for a collection, the gathering of
 * small appends, and that nothing is published after a failure. */
#ifndef DATABASE_DUMPS_WRITER_H
#define DATABASE_DUMPS_WRITER_H

#include "database/dumps/draft.h"
#include "database/source.h"

/* A server takes names of up to 255 bytes. */
#define WRITER_NAME_SIZE 512

struct writer;

struct writer_format {
    const char *default_database; /* for a collection that has none */
    /* Is called before the collection is listed, with the text of its metadata. */
    bool (*define)(struct writer *writer, const struct collection *collection, struct span metadata,
                   struct failure *failure);
    bool (*write)(struct writer *writer, size_t collection, struct span documents,
                  struct failure *failure);
    /* Completes the draft. It may be NULL, and so may `release`. */
    bool (*finish)(struct writer *writer, struct failure *failure);
    void (*release)(struct writer *writer);
};

/* A format's own struct starts with this one. */
struct writer {
    struct source source;
    struct draft draft; /* the format starts it */

    /* Private. */
    const struct writer_format *format;
    struct names databases;
    struct names names; /* the scope is the number of the database */
    struct buffer pending;
    size_t pending_collection;
    bool has_documents;
    bool is_over; /* it has failed, or has been committed */
};

/* What the collection's documents are filed under. Only that of buckets is not its name, and then
 * lies in `room`. */
const char *writer_data_name(const struct collection *collection, char (*room)[WRITER_NAME_SIZE]);

/* Allocates `size` bytes of zeros that start with a struct writer. source_close frees them. */
void *writer_create(size_t size, const struct writer_format *format, struct failure *failure);

#endif
