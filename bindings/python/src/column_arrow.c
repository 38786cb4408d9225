#include "column_arrow.h"

#include <stdlib.h>
#include <string.h>

/* The leading members of the interface's two structs, whose order Arrow has frozen. */
struct arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    const void *children;
    const struct arrow_schema *dictionary;
};

struct arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const char *const *buffers;
    const void *children;
    const struct arrow_array *dictionary;
};

/* VALUES has the fixed-size values, offsets, views or indices. Views may have many HEAP buffers. */
enum { VALIDITY, VALUES, HEAP };

/* A value of up to 12 bytes stands in the view itself, from `prefix` on. */
typedef struct {
    uint32_t length;
    char prefix[4];
    uint32_t buffer, offset;
} arrow_view_t;

#define LONGEST_IN_VIEW 12

/* ---- Opening --------------------------------------------------------------------------------- */

static bool choose_layout(column_arrow_t *column, const char *format)
{
    static const struct {
        const char *format;
        arrow_layout_t layout;
        cell_kind_t kind;
    } known[] = {
        {"u", LAYOUT_OFFSETS, CELL_TEXT},       {"z", LAYOUT_OFFSETS, CELL_BYTES},
        {"U", LAYOUT_LARGE_OFFSETS, CELL_TEXT}, {"Z", LAYOUT_LARGE_OFFSETS, CELL_BYTES},
        {"vu", LAYOUT_VIEWS, CELL_TEXT},        {"vz", LAYOUT_VIEWS, CELL_BYTES},
        {"n", LAYOUT_NULL, CELL_NULL},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(format, known[i].format) == 0) {
            column->layout = known[i].layout;
            column->kind = known[i].kind;
            return true;
        }
    }
    if (strncmp(format, "w:", 2) != 0) {
        PyErr_Format(PyExc_TypeError, "the Arrow format '%s' is neither text nor bytes", format);
        return false;
    }
    column->layout = LAYOUT_FIXED;
    column->kind = CELL_BYTES;
    column->width = strtoul(format + 2, NULL, 10);
    return true;
}

bool column_arrow_open(column_arrow_t *column, PyObject *capsules, size_t character_size)
{
    PyObject *schema_capsule, *array_capsule;
    if (!PyArg_ParseTuple(capsules, "OO", &schema_capsule, &array_capsule))
        return false;
    const struct arrow_schema *schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    if (!schema)
        return false;
    const struct arrow_array *array = PyCapsule_GetPointer(array_capsule, "arrow_array");
    if (!array)
        return false;

    *column = (column_arrow_t){
        .count = (size_t)array->length, .values = array, .character_size = character_size};
    if (!schema->dictionary)
        return choose_layout(column, schema->format);
    column->values = array->dictionary;
    column->indices = array;
    column->index_format = schema->format[0];
    return choose_layout(column, schema->dictionary->format);
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* A slot is a place in an array's buffers: the row plus the offset of a slice. */
static size_t slot_of(const struct arrow_array *array, size_t row)
{
    return (size_t)array->offset + row;
}

static bool is_null(const struct arrow_array *array, size_t slot)
{
    const uint8_t *validity = (const uint8_t *)array->buffers[VALIDITY];
    return validity && !(validity[slot / 8] >> slot % 8 & 1);
}

/* Arrow advises aligned buffers, but does not promise them. */
#define LOAD(type, array, slot)                                                                    \
    (*(type *)memcpy(&(type){0}, (array)->buffers[VALUES] + (slot) * sizeof(type), sizeof(type)))

static cell_t between(const column_arrow_t *column, uint64_t start, uint64_t end)
{
    return (cell_t){column->values->buffers[HEAP] + start, (size_t)(end - start), column->kind};
}

static cell_t viewed(const column_arrow_t *column, size_t slot)
{
    const char *const *buffers = column->values->buffers;
    arrow_view_t view = LOAD(arrow_view_t, column->values, slot);
    const char *data = view.length <= LONGEST_IN_VIEW
                           ? buffers[VALUES] + slot * sizeof view + offsetof(arrow_view_t, prefix)
                           : buffers[HEAP + view.buffer] + view.offset;
    return (cell_t){data, view.length, column->kind};
}

/* What lies under a null may be anything, so it is never followed. */
static inline cell_t value_at(const column_arrow_t *column, size_t row)
{
    const struct arrow_array *values = column->values;
    size_t slot = slot_of(values, row);
    if (column->layout == LAYOUT_NULL || is_null(values, slot))
        return (cell_t){.kind = CELL_NULL};

    switch (column->layout) {
    case LAYOUT_OFFSETS:
        return between(column, LOAD(uint32_t, values, slot), LOAD(uint32_t, values, slot + 1));
    case LAYOUT_LARGE_OFFSETS:
        return between(column, LOAD(uint64_t, values, slot), LOAD(uint64_t, values, slot + 1));
    case LAYOUT_VIEWS:
        return viewed(column, slot);
    default:
        return (cell_t){values->buffers[VALUES] + slot * column->width, column->width, CELL_BYTES};
    }
}

/* A negative index comes out greater than any dictionary's length. */
static uint64_t index_at(const column_arrow_t *column, size_t slot)
{
    switch (column->index_format) {
    case 'c':
        return (uint64_t)LOAD(int8_t, column->indices, slot);
    case 'C':
        return LOAD(uint8_t, column->indices, slot);
    case 's':
        return (uint64_t)LOAD(int16_t, column->indices, slot);
    case 'S':
        return LOAD(uint16_t, column->indices, slot);
    case 'i':
        return (uint64_t)LOAD(int32_t, column->indices, slot);
    case 'I':
        return LOAD(uint32_t, column->indices, slot);
    default:
        return LOAD(uint64_t, column->indices, slot);
    }
}

/* Looking up each row, rather than converting the dictionary, ignores entries that no row uses. */
static cell_t entry_at(const column_arrow_t *column, size_t row)
{
    size_t slot = slot_of(column->indices, row);
    if (is_null(column->indices, slot))
        return (cell_t){.kind = CELL_NULL};
    uint64_t index = index_at(column, slot);
    if (index >= (uint64_t)column->values->length)
        return (cell_t){.kind = CELL_OTHER};
    return value_at(column, (size_t)index);
}

static cell_t unpadded(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == '\0')
        length--;
    return (cell_t){text, length, CELL_TEXT};
}

/* Copies padded UTF-32 as ASCII. A text that is not ASCII, or too long to copy, is no value. */
static cell_t narrowed(char copy[UUID_TEXT_LENGTH], const cell_t *wide)
{
    size_t length = wide->length / sizeof(uint32_t);
    size_t copied = length < UUID_TEXT_LENGTH ? length : UUID_TEXT_LENGTH;
    uint32_t character, stray_bits = 0;
    for (size_t i = 0; i < copied; i++) {
        memcpy(&character, wide->data + i * sizeof character, sizeof character);
        copy[i] = (char)character;
        stray_bits |= character >> 7;
    }
    for (size_t i = copied * sizeof character; i < wide->length; i++)
        stray_bits |= (uint8_t)wide->data[i];
    return stray_bits ? (cell_t){.kind = CELL_OTHER} : unpadded(copy, copied);
}

static void read_as_numpy_text(column_block_t *block, size_t character_size)
{
    char *spare = block->copies;
    for (cell_t *cell = block->cells; cell < block->cells + block->count; cell++) {
        if (cell->kind != CELL_BYTES)
            continue;
        if (character_size == 1) {
            *cell = unpadded(cell->data, cell->length);
        } else {
            *cell = narrowed(spare, cell);
            spare += cell->length;
        }
    }
}

void column_arrow_read(const column_arrow_t *column, size_t first, column_block_t *block)
{
    size_t count = block->count;
    if (column->indices) {
        for (size_t i = 0; i < count; i++)
            block->cells[i] = entry_at(column, first + i);
    } else {
        for (size_t i = 0; i < count; i++)
            block->cells[i] = value_at(column, first + i);
    }
    if (column->character_size)
        read_as_numpy_text(block, column->character_size);
}
