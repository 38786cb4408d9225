/* Takes a tar or zip file apart, and undoes zstd, xz, bzip2 and lz4. Gzip is the input's
 * own work. */
#ifndef DATABASE_UNPACKER_H
#define DATABASE_UNPACKER_H

#include "database/file_tree.h"
#include "io/temporary.h"

struct unpacked_member {
    const char *path;    /* as the file gives it, so not to be trusted; NULL for a lone stream */
    enum file_kind kind; /* a link is FILE_SPECIAL */
    struct extent bytes;
};

/* Where the bytes go. Its limit holds for all that is unpacked into it. */
struct unpacking_store {
    struct temporary file;
    uint64_t packed_size; /* of all that came from outside the store */
};

struct unpacking_job {
    struct input *input;
    bool is_from_store;
    bool takes_containers; /* otherwise a tar or zip file is a stream like any other */
    bool (*on_member)(void *context, const struct unpacked_member *member, struct failure *failure);
    void *context;
};

/* Reads the input to its end, and fails if it is cut or damaged. */
bool unpack(struct unpacking_store *store, const struct unpacking_job *job,
            struct failure *failure);

#endif
