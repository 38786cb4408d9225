#include "exec/big_array.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

void big_array_start(struct big_array *array, size_t memory)
{
    *array = (struct big_array){.memory = memory, .file = TEMPORARY_INIT};
}

static bool is_mapped(const struct big_array *array)
{
    return array->capacity > array->memory;
}

static void release_items(const struct big_array *array)
{
    if (is_mapped(array))
        munmap(array->items, array->capacity);
    else
        free(array->items);
}

void big_array_free(struct big_array *array)
{
    release_items(array);
    if (array->file.size > 0)
        temporary_close(&array->file);
    *array = (struct big_array){0};
}

/* The file's room is taken at once, since a full disk would otherwise show as a signal. */
static bool map(struct big_array *array, size_t capacity, struct failure *failure)
{
    uint64_t offset;
    if (!temporary_allocate(&array->file, capacity - array->file.size, &offset, failure))
        return false;
    errno = posix_fallocate(array->file.descriptor, (off_t)offset, (off_t)(capacity - offset));
    if (errno != 0)
        return failure_errno(failure, "a temporary file");
    void *items =
        mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, array->file.descriptor, 0);
    if (items == MAP_FAILED)
        memory_exhausted();
    if (!is_mapped(array) && array->length > 0)
        memcpy(items, array->items, array->length);
    release_items(array);
    array->items = items;
    array->capacity = capacity;
    return true;
}

bool big_array_add(struct big_array *array, const void *bytes, size_t length,
                   struct failure *failure)
{
    if (length == 0)
        return true;
    size_t needed = array->length + length;
    size_t capacity = needed > 2 * array->capacity ? needed : 2 * array->capacity;
    if (needed > array->capacity && needed <= array->memory) {
        array->capacity = capacity < array->memory ? capacity : array->memory;
        array->items = xrealloc(array->items, array->capacity);
    } else if (needed > array->capacity && !map(array, capacity, failure)) {
        return false;
    }
    if (bytes)
        memcpy((char *)array->items + array->length, bytes, length);
    else
        memset((char *)array->items + array->length, 0, length);
    array->length = needed;
    return true;
}
