/* Turns the rows under a CSV header into documents. */
#ifndef DATABASE_EXPORTS_CSV_COLUMNS_H
#define DATABASE_EXPORTS_CSV_COLUMNS_H

#include "base/names.h"
#include "database/exports/csv_row.h"
#include "document/text/parser.h"

/* Start it as all zeros. */
struct csv_columns {
    size_t count;
    bool has_arrays;     /* some name has [0] in it, so [N] is an element and not part of a name */
    struct names fields; /* the tree that dots and indexes form */
    ARRAY(struct csv_node) nodes; /* by the fields' numbers */
    size_array unnamed;
};

/* _id, in any letter case. */
bool csv_is_id_column(struct span cell);

bool csv_set_header(struct csv_columns *columns, const struct csv_row *header,
                    struct failure *failure);

/* Whether the row starts with a number under no name, as pandas and R write. It is no field. */
bool csv_has_row_number(const struct csv_columns *columns, const struct csv_row *row);

/* Threads may share the columns. After a failure, `out` may end with a part of the document. */
bool csv_append_document(const struct csv_columns *columns, struct buffer *out,
                         const struct csv_row *row, struct parser *parser, struct failure *failure);

void csv_columns_free(struct csv_columns *columns);

#endif
