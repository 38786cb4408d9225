/* Whether two values are the same, and where they are not. With nothing ignored, they are the same
 * if their BSON is. */
#ifndef DOCUMENT_COMPARE_H
#define DOCUMENT_COMPARE_H

#include "base/buffer.h"
#include "document/value.h"

enum compare_ignored {
    COMPARE_IGNORE_ORDER = 1,       /* of fields, never of an array's elements */
    COMPARE_IGNORE_NUMBER_TYPE = 2, /* numbers must still be exactly equal */
    COMPARE_IGNORE_ID_FORM = 4,     /* in values and in names */
    COMPARE_SETS = 8                /* how many sets of those there are */
};

typedef ARRAY(struct compare_field) compare_field_array;

/* Start it as all zeros. It keeps its memory from one use to the next. */
struct comparer {
    struct buffer bytes;
    compare_field_array fields;
};

/* Gives a value that is identical for just those values that are the same. It lasts until the
 * comparer's next use. Where the types of numbers are ignored, it is not always sound BSON. */
struct value compare_normalise(struct comparer *comparer, struct value value, unsigned ignored);

bool compare_is_same(struct comparer *comparer, struct value a, struct value b, unsigned ignored);

void compare_free(struct comparer *comparer);

/* Both paths are empty for the document itself. */
struct compare_difference {
    struct span path;       /* as that of an id: see path.h */
    struct span exact_path; /* with array positions, and every name as it is */
    struct value a;         /* one of the two may be MISSING_VALUE */
    struct value b;
    bool is_of_order; /* these two documents have their common fields in another order */
};

typedef void compare_visitor(void *context, const struct compare_difference *difference);

/* Visits each of the innermost places at which two documents differ. */
void compare_documents(struct span a, struct span b, unsigned ignored, compare_visitor *visit,
                       void *context);

#endif
