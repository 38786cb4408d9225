/* What writing a folder and writing an archive share: the rules for a collection, the gathering of
 * small appends, and that nothing is published after a failure. */
#ifndef DATABASE_DUMPS_WRITER_FORMAT_H
#define DATABASE_DUMPS_WRITER_FORMAT_H

#include "database/dumps/draft.h"
#include "database/dumps/metadata.h"
#include "database/listing.h"
#include "database/writer.h"
#include "document/value.h"

/* A server takes names of up to 255 bytes. */
#define WRITER_NAME_SIZE 512

struct dump_writer;

struct writer_format {
    size_t size;                  /* of the format's own struct, which starts as all zeros */
    const char *default_database; /* for a collection that has none */
    bool (*start)(struct dump_writer *writer, const char *path, struct failure *failure);
    /* Is called before the collection is listed, with the text of its metadata. */
    bool (*define)(struct dump_writer *writer, const struct collection *collection,
                   struct span metadata, struct failure *failure);
    bool (*write)(struct dump_writer *writer, size_t collection, struct span documents,
                  struct failure *failure);
    /* Completes the draft. It may be NULL, and so may `release`. */
    bool (*finish)(struct dump_writer *writer, struct failure *failure);
    void (*release)(struct dump_writer *writer);
};

/* A format's own struct starts with this one. */
struct dump_writer {
    const char *server_version;
    struct listing listing;
    struct dump_draft draft; /* the format starts it */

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
static inline const char *writer_data_name(const struct collection *collection,
                                           char (*room)[WRITER_NAME_SIZE])
{
    if (!collection->is_buckets)
        return collection->name.name;
    snprintf(*room, sizeof *room, BUCKETS_PREFIX "%s", collection->name.name);
    return *room;
}

extern const struct writer_format folder_writer_format;
extern const struct writer_format archive_writer_format;

#endif
