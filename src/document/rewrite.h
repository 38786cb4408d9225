/* Converts the ids in a document, and copies all else byte for byte. */
#ifndef DOCUMENT_REWRITE_H
#define DOCUMENT_REWRITE_H

#include "base/buffer.h"
#include "document/value.h"

/* The three UUIDs are in the order of objectid_uuid_mapping_t. */
enum id_shape {
    SHAPE_OBJECTID,
    SHAPE_HEX,
    SHAPE_UUID,
    SHAPE_UUID_ZEROS_AFTER,
    SHAPE_UUID_ZEROS_BEFORE,
    SHAPE_BASE64,
    SHAPE_ANY /* to read from: any but base64, which too many plain words would pass for */
};

struct rewrite_field {
    struct span path; /* dotted, through arrays; * also stands for a name of 24 hex digits */
    bool seen;
};

struct rewriter {
    enum id_shape from;
    enum id_shape to;
    struct rewrite_field *fields; /* with none, every ObjectId is converted */
    size_t field_count;
    /* Is told of each value in a named field that has to stay as it is. */
    void (*on_left)(void *context, struct span field, struct value value, const char *cause);
    void *context;

    uint64_t converted;
    struct buffer out;
    struct buffer leads; /* a stack: the paths that lead through the current place */
};

/* The result lasts until the next call. */
bool rewrite_document(struct rewriter *rewriter, struct span *result, struct span document,
                      struct failure *failure);

void rewriter_free(struct rewriter *rewriter);

#endif
