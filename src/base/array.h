/* Typed arrays that grow. Start one as all zeros. The macros take its address, which they evaluate
 * more than once. Growing makes earlier pointers into the array void.
 *
 *     ARRAY(struct point) points = {0};
 *     array_push(&points, (struct point){1, 2});
 *     FOR_EACH (point, &points)
 *         draw(point);
 *     array_free(&points);
 */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression) */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define FOR_EACH(item, array)                                                                      \
    for (__typeof__(*(array)->items) *item = (array)->items;                                       \
         item && item < (array)->items + (array)->count; item++)

/* Makes room for `total` items in all. */
#define array_reserve(array, total)                                                                \
    ((void)((total) > (array)->capacity &&                                                         \
            ((array)->items = array_grow((array)->items, &(array)->capacity, (total),              \
                                         sizeof *(array)->items))))

#define array_push(array, ...)                                                                     \
    (array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

/* Appends zeroed items until there are at least `total`. */
#define array_pad(array, total)                                                                    \
    ((void)((total) > (array)->count &&                                                            \
            (array_reserve(array, total),                                                          \
             memset((array)->items + (array)->count, 0,                                            \
                    ((total) - (array)->count) * sizeof *(array)->items),                          \
             (array)->count = (total))))

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_sort(array, compare)                                                                 \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)   \
                        : (void)0)

#define array_free(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))
/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

/* For array_sort's comparisons. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Arrays of these are passed between functions, and so need a name. */
typedef ARRAY(size_t) size_array;
typedef ARRAY(uint32_t) uint32_array;
typedef ARRAY(char *) string_array;

__attribute__((cold)) NEVER_NULL void *array_grow(void *items, size_t *capacity, size_t total,
                                                  size_t item_size);

/* Frees the strings too. */
void string_array_free(string_array *strings);

#endif
