/* Keys as SQL has them: the type that fits a collection's _ids, and a value as a cell of a row. */
#ifndef COMMANDS_EXPORT_CELL_H
#define COMMANDS_EXPORT_CELL_H

#include "base/buffer.h"
#include "document/value.h"

/* A page of PostgreSQL's B-tree takes entries of 2,704 bytes, with a header and a position. */
#define CELL_MAX_INDEXED 2688

enum dialect { DIALECT_POSTGRESQL, DIALECT_SQLITE };

struct cell_style {
    enum dialect dialect;
    bool has_uuids; /* in place of ObjectIds */
};

enum cell_type {
    CELL_ID,
    CELL_INTEGER,
    CELL_DOUBLE,
    CELL_DECIMAL,
    CELL_STRING,
    CELL_DATE,
    CELL_UUID,
    CELL_BYTES,
    CELL_BOOLEAN,
    CELL_JSON /* canonical Extended JSON, which holds any value */
};

/* A set with a bit for each type that can hold the value. */
unsigned cell_types_for(struct value value);

#define CELL_ALL_TYPES ((1U << (CELL_JSON + 1)) - 1)

/* The narrowest type of a set that has CELL_JSON. */
enum cell_type cell_narrowest(unsigned types);

const char *cell_type_name(struct cell_style style, enum cell_type type);

/* A worker's own. Give it the style, and zero the rest. */
struct cell_writer {
    struct cell_style style;
    struct buffer text;
    struct buffer plain;
};

enum cell_outcome { CELL_WRITTEN, CELL_MISFIT, CELL_TOO_LONG };

/* Appends the value as a field of COPY, or as a literal for SQLite, unless the column cannot hold
 * it. Values that SQL takes for equal get the same text, which has no line break. */
enum cell_outcome cell_append(struct cell_writer *writer, struct buffer *out, enum cell_type type,
                              struct value value);

/* The same for a text in UTF-8 that has no control character. */
void cell_append_line(struct buffer *out, enum dialect dialect, struct span text);

void cell_writer_free(struct cell_writer *writer);

#endif
