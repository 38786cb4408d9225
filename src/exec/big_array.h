/* Bytes that grow, for records that are used in no order. Past its budget the array lies in a
 * temporary file that is mapped, so that the system may page it out. */
#ifndef EXEC_BIG_ARRAY_H
#define EXEC_BIG_ARRAY_H

#include "io/temporary.h"

struct big_array {
    void *items;
    size_t length; /* in bytes, as the next two are */
    size_t capacity;
    size_t memory;
    struct temporary file;
};

void big_array_start(struct big_array *array, size_t memory);

/* The array may be all zeros. */
void big_array_free(struct big_array *array);

/* Appends the bytes, or with NULL as many zeros. That makes earlier pointers into the
 * array void. */
bool big_array_add(struct big_array *array, const void *bytes, size_t length,
                   struct failure *failure);

#endif
