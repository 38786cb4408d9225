#include "base/array.h"

void *array_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
    if (total > SIZE_MAX / 2 / item_size)
        memory_exhausted();
    /* Half as much again wastes less than doubling where an array is most of the memory. */
    *capacity = total + total / 2 + 64 / item_size;
    return xrealloc(items, *capacity * item_size);
}

void string_array_free(string_array *strings)
{
    FOR_EACH (string, strings)
        free(*string);
    array_free(strings);
}
