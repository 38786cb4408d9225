/* What mongodump records about a collection: NAME.metadata.json in a folder, and the same text in
 * an archive's prelude. */
#ifndef DATABASE_DUMPS_METADATA_H
#define DATABASE_DUMPS_METADATA_H

#include "base/buffer.h"
#include "database/collection.h"
#include "database/file_tree.h"
#include "document/value.h"

#define METADATA_SUFFIX ".metadata.json"
#define BUCKETS_PREFIX "system.buckets."

/* All zeros stands for no metadata. */
struct metadata {
    struct buffer bson; /* the whole of it: options, indexes and the rest */
    const char *name;   /* NULL from old tools, which do not record it */
    bool is_view;       /* a view that was dumped as a collection is not one */
    bool is_time_series;
    bool has_collation; /* other than the simple one */
};

/* Both leave `metadata` all zeros after a failure. `name` is the text's name in messages. */
bool metadata_parse(struct metadata *metadata, const char *name, struct span text,
                    struct failure *failure);
bool metadata_read(struct metadata *metadata, const struct file_tree *files, const char *path,
                   struct failure *failure);

/* Fills in the other members from `bson`. */
void metadata_interpret(struct metadata *metadata);

/* Reads the metadata that lies beside NAME.bson or NAME.bson.gz. That of buckets lacks their
 * prefix. STEP_END means that there is none. */
enum step metadata_read_beside(struct metadata *metadata, const struct file_tree *files,
                               const char *bson_path, struct failure *failure);

/* A plain collection that has this metadata, and points into it. */
struct collection metadata_collection(const struct metadata *metadata, struct collection_name name,
                                      const char *file);

/* Appends the collection's metadata, with the name that it has now, as canonical Extended JSON. */
bool metadata_print(struct buffer *out, const struct collection *collection,
                    struct failure *failure);

void metadata_free(struct metadata *metadata);

#endif
