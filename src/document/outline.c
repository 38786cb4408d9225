#include "document/outline.h"

#include "base/utf8.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define HIGH_BITS EACH_BYTE(0x80)
#define WORD_SIZE sizeof(uint64_t)

struct walk {
    struct outline *outline;
    const char *start;
    struct failure *failure;
};

/* Functions that check a value return its end, or NULL after a failure. `limit` is the NUL that
 * ends the container, which no field may reach. */

static const char *walk_container(const struct walk *walk, const char *start, const char *limit,
                                  uint32_t parent, bool is_array, int depth);

__attribute__((cold)) static const char *damaged(const struct walk *walk, const char *at,
                                                 const char *cause)
{
    failure_set(walk->failure, FAILURE_INPUT, "bad BSON at byte %td of the document: %s",
                at - walk->start, cause);
    return NULL;
}

static const char *bad_field(const struct walk *walk, const char *field)
{
    bool is_known = *field && value_type_alias((uint8_t)*field);
    return damaged(walk, field,
                   is_known ? "a field's value is damaged" : "a field has no known type");
}

__attribute__((noinline)) static void check_utf8(const struct walk *walk, struct span text)
{
    if (!utf8_is_valid(text))
        walk->outline->has_bad_text = true;
}

/* Returns what follows a C string's NUL. The container's last byte is one, so there always is. */
ALWAYS_INLINE const char *pass_name(const struct walk *walk, const char *name)
{
    uint64_t seen = 0;
    for (const char *at = name;; at += WORD_SIZE) {
        uint64_t word = value_load64(at);
        uint64_t zeros = (word - EACH_BYTE(1)) & ~word & HIGH_BITS;
        if (zeros) {
            const char *nul = at + __builtin_ctzll(zeros) / 8;
            if (__builtin_expect(((seen | (word & (zeros ^ (zeros - 1)))) & HIGH_BITS) != 0, 0))
                check_utf8(walk, span_between(name, nul));
            return nul + 1;
        }
        seen |= word;
    }
}

/* `size` is at least 1. */
ALWAYS_INLINE bool is_ascii(const char *text, size_t size)
{
    size_t at = 0;
    uint64_t seen = 0;
    for (; at + WORD_SIZE < size; at += WORD_SIZE)
        seen |= value_load64(text + at);
    seen |= value_load64(text + at) << 8 * (at + WORD_SIZE - size);
    return (seen & HIGH_BITS) == 0;
}

/* `size` counts the NUL. */
ALWAYS_INLINE bool may_be_id_string(const char *text, size_t size)
{
    return size == OBJECTID_HEX_LENGTH + 1 || (size > OBJECTID_HEX_LENGTH && text[size - 2] == ')');
}

/* All the bytes that its length claims are there. */
ALWAYS_INLINE bool is_plain_string(const char *value)
{
    size_t size = value_load32(value);
    const char *text = value + LENGTH_SIZE;
    return size > 0 && text[size - 1] == '\0' && !may_be_id_string(text, size) &&
           is_ascii(text, size);
}

static const char *pass_string(const struct walk *walk, const char *field, const char *value,
                               const char *limit)
{
    size_t size = value_load32(value);
    if (limit - value < (ptrdiff_t)LENGTH_SIZE || size - 1 >= (size_t)(limit - value) - LENGTH_SIZE)
        return bad_field(walk, field);
    const char *text = value + LENGTH_SIZE;
    if (text[size - 1] != '\0')
        return damaged(walk, value, "a string's length is wrong");
    if (!is_ascii(text, size))
        check_utf8(walk, (struct span){text, size});
    return text + size;
}

ALWAYS_INLINE const char *pass_bytes(const struct walk *walk, const char *field, const char *value,
                                     const char *limit, size_t size)
{
    return size <= (size_t)(limit - value) ? value + size : bad_field(walk, field);
}

static const char *pass_binary(const struct walk *walk, const char *field, const char *value,
                               const char *limit)
{
    size_t size = value_load32(value);
    if (size > MAX_STORED_SIZE)
        return bad_field(walk, field);
    const char *end = pass_bytes(walk, field, value, limit, LENGTH_SIZE + 1 + size);
    if (!end || value[LENGTH_SIZE] != BSON_SUBTYPE_BINARY_DEPRECATED)
        return end;
    /* The old subtype holds its length twice. */
    if (size < LENGTH_SIZE || value_load32(value + LENGTH_SIZE + 1) != size - LENGTH_SIZE)
        return damaged(walk, value, "a binary value's length is wrong");
    return end;
}

static const char *pass_code_with_scope(const struct walk *walk, const char *field,
                                        const char *value, const char *limit, int depth)
{
    size_t size = value_load32(value);
    if (size < LENGTH_SIZE || size > (size_t)(limit - value))
        return bad_field(walk, field);
    const char *end = value + size;
    const char *scope = pass_string(walk, field, value + LENGTH_SIZE, end);
    if (!scope)
        return NULL;

    /* A scope's variables are at no path, so their nodes are dropped. */
    size_t kept = walk->outline->nodes.count;
    const char *scope_end = walk_container(walk, scope, end, 0, false, depth + 1);
    walk->outline->nodes.count = kept;
    if (scope_end && scope_end != end)
        return damaged(walk, scope, "a document does not end where its length says");
    return scope_end;
}

__attribute__((noinline)) static const char *pass_rare(const struct walk *walk, const char *field,
                                                       const char *value, const char *limit,
                                                       int depth)
{
    const char *end;
    switch ((uint8_t)*field) {
    case BSON_TYPE_BINARY:
        return pass_binary(walk, field, value, limit);
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
        return pass_string(walk, field, value, limit);
    case BSON_TYPE_DBPOINTER:
        end = pass_string(walk, field, value, limit);
        return end ? pass_bytes(walk, field, end, limit, OBJECTID_SIZE) : NULL;
    case BSON_TYPE_CODEWSCOPE:
        return pass_code_with_scope(walk, field, value, limit, depth);
    case BSON_TYPE_REGEX:
        end = pass_name(walk, value);
        end = end <= limit ? pass_name(walk, end) : end;
        return end <= limit ? end : bad_field(walk, field);
    case BSON_TYPE_DECIMAL128:
        return pass_bytes(walk, field, value, limit, sizeof(bson_decimal128_t));
    case BSON_TYPE_TIMESTAMP:
        return pass_bytes(walk, field, value, limit, sizeof(uint64_t));
    case BSON_TYPE_UNDEFINED:
    case BSON_TYPE_MINKEY:
    case BSON_TYPE_MAXKEY:
        return value;
    default:
        return bad_field(walk, field);
    }
}

/* Its own function, so that the loop over fields keeps its variables in registers. */
__attribute__((noinline)) static enum id_form form_of(bson_type_t type, const char *value,
                                                      const char *end)
{
    objectid_t id;
    return id_form_of(&id, (struct value){type, span_between(value, end)});
}

__attribute__((noinline)) static bool is_id_key(const char *name)
{
    objectid_t id;
    return id_form_is_key(&id, (struct span){name, OBJECTID_HEX_LENGTH});
}

ALWAYS_INLINE const char *pass_scalar(const struct walk *walk, const char *field, const char *value,
                                      const char *limit, int depth, enum id_form *form)
{
    const char *end;
    switch ((uint8_t)*field) {
    case BSON_TYPE_OID:
        *form = ID_OBJECTID;
        return pass_bytes(walk, field, value, limit, OBJECTID_SIZE);
    case BSON_TYPE_UTF8:
        end = pass_string(walk, field, value, limit);
        if (end && may_be_id_string(value + LENGTH_SIZE, value_load32(value)))
            *form = form_of(BSON_TYPE_UTF8, value, end);
        return end;
    case BSON_TYPE_INT32:
        return pass_bytes(walk, field, value, limit, sizeof(int32_t));
    case BSON_TYPE_DOUBLE:
    case BSON_TYPE_DATE_TIME:
    case BSON_TYPE_INT64:
        return pass_bytes(walk, field, value, limit, sizeof(int64_t));
    case BSON_TYPE_BOOL:
        return value < limit && (uint8_t)*value <= 1 ? value + 1 : bad_field(walk, field);
    case BSON_TYPE_NULL:
        return value;
    default:
        return pass_rare(walk, field, value, limit, depth);
    }
}

/* Only these letters start a name that an id stored as an object may start with. */
ALWAYS_INLINE bool may_be_id_object(const char *document)
{
    const char *name = document + LENGTH_SIZE + 1;
    return *name == '$' || *name == 'b' || *name == 'i' || (name[0] == '_' && name[1] == 'b');
}

/* The node goes in before its fields, and is taken out again if none of them has one. */
ALWAYS_INLINE const char *walk_nested(const struct walk *walk, struct node node, const char *limit,
                                      int depth)
{
    struct outline *outline = walk->outline;
    uint32_t number = outline_count(outline);
    const char *value = walk->start + node.value;
    array_push(&outline->nodes, node);
    const char *end =
        walk_container(walk, value, limit, number, node.type == BSON_TYPE_ARRAY, depth + 1);
    if (!end)
        return NULL;

    struct node *own = &outline->nodes.items[number];
    own->after = outline_count(outline);
    if (node.type == BSON_TYPE_DOCUMENT && may_be_id_object(value))
        own->form = (uint8_t)form_of(BSON_TYPE_DOCUMENT, value, end);
    if (own->after == number + 1 && !own->form && !node.has_id_key && !outline->has_all_fields)
        outline->nodes.count--;
    return end;
}

/* Most fields are sound, hold no id, and have a short ASCII name. This passes over those, with few
 * instructions, and returns the first field that needs a closer look, or the limit. */
ALWAYS_INLINE const char *pass_plain_fields(const char *field, const char *limit)
{
    static const uint8_t sizes[256] = {[BSON_TYPE_INT32] = 4,
                                       [BSON_TYPE_DOUBLE] = 8,
                                       [BSON_TYPE_DATE_TIME] = 8,
                                       [BSON_TYPE_INT64] = 8};
    for (;;) {
        uint8_t type = (uint8_t)*field;
        uint64_t size = sizes[type];
        if (size == 0 && type != BSON_TYPE_UTF8)
            return field;

        /* The first byte that is NUL or not ASCII, of up to 16. */
        const char *name_end = field + 1;
        uint64_t word = value_load64(name_end);
        uint64_t stops = ((word - EACH_BYTE(1)) | word) & HIGH_BITS;
        if (!stops) {
            word = value_load64(name_end += WORD_SIZE);
            stops = ((word - EACH_BYTE(1)) | word) & HIGH_BITS;
        }
        if (!stops || field[1] == '_') /* as in _id */
            return field;
        name_end += (unsigned)__builtin_ctzll(stops) / 8;
        const char *value = name_end + 1;

        if (size == 0)
            size += LENGTH_SIZE + (uint64_t)value_load32(value);
        if (*name_end != '\0' || value > limit || size > (size_t)(limit - value))
            return field;
        if (type == BSON_TYPE_UTF8 && !is_plain_string(value))
            return field;
        field = value + size;
    }
}

static const char *walk_container(const struct walk *walk, const char *start, const char *limit,
                                  uint32_t parent, bool is_array, int depth)
{
    if (depth > MAX_DEPTH) {
        failure_set(walk->failure, FAILURE_LIMIT, TOO_DEEP);
        return NULL;
    }
    size_t size = value_load32(start);
    if (size < EMPTY_DOCUMENT.length || size > (size_t)(limit - start) || start[size - 1] != '\0')
        return damaged(walk, start, "a document does not end where its length says");
    limit = start + size - 1;

    struct outline *outline = walk->outline;
    for (const char *field = start + LENGTH_SIZE, *end;; field = end) {
        if (!outline->has_all_fields)
            field = pass_plain_fields(field, limit);
        if (field == limit)
            return limit + 1;
        const char *value = pass_name(walk, field + 1);
        if (value > limit)
            return bad_field(walk, field);
        uint32_t number = outline_count(outline);
        struct node node = {
            .field = (uint32_t)(field - walk->start),
            .value = (uint32_t)(value - walk->start),
            .parent = parent,
            .after = number + 1,
            .type = (uint8_t)*field,
            .is_element = is_array,
            .has_id_key =
                value - field == OBJECTID_HEX_LENGTH + 2 && !is_array && is_id_key(field + 1),
        };

        if (node.type == BSON_TYPE_DOCUMENT || node.type == BSON_TYPE_ARRAY) {
            end = walk_nested(walk, node, limit, depth);
        } else {
            enum id_form form = ID_NONE;
            end = pass_scalar(walk, field, value, limit, depth, &form);
            node.form = (uint8_t)form;
            if (end && (form || node.has_id_key || outline->has_all_fields))
                array_push(&outline->nodes, node);
        }
        if (!end)
            return NULL;
        if (depth == 1 && !outline->id.type && memcmp(field + 1, "_id", sizeof "_id") == 0) {
            outline->id = (struct value){(bson_type_t)node.type, span_between(value, end)};
            outline->id_node = outline_count(outline) > number ? number : OUTLINE_TOP;
        }
    }
}

static void clear(struct outline *outline, struct span document)
{
    outline->document = document;
    outline->is_drawn = false;
    outline->nodes.count = 0;
    outline->id = MISSING_VALUE;
    outline->id_node = OUTLINE_TOP;
    outline->has_bad_text = false;
}

bool outline_draw(struct outline *outline, struct span document, struct failure *failure)
{
    clear(outline, document);
    if (document.length > MAX_STORED_SIZE)
        return failure_limit(failure, TOO_LARGE);

    const struct walk walk = {outline, document.data, failure};
    const char *end =
        walk_container(&walk, document.data, span_end(document), OUTLINE_TOP, false, 1);
    if (end && end != span_end(document))
        end = damaged(&walk, document.data, "a document does not end where its length says");
    return outline->is_drawn = end != NULL;
}

bool outline_skim(struct outline *outline, struct span document, struct failure *failure)
{
    const char *field = document.data + LENGTH_SIZE;
    const char *value = field + 1 + sizeof "_id";
    struct value id = {(uint8_t)*field, {value, 0}};
    if (value >= span_end(document) || document.length > MAX_STORED_SIZE ||
        span_end(document)[-1] != '\0' || memcmp(field + 1, "_id", sizeof "_id") != 0 ||
        value_is_container(id))
        return outline_draw(outline, document, failure);
    clear(outline, document);
    enum id_form form;
    const char *end = pass_scalar(&(struct walk){outline, document.data, failure}, field, value,
                                  span_end(document) - 1, 1, &form);
    if (end)
        outline->id = (struct value){id.type, span_between(value, end)};
    return end != NULL;
}

uint32_t outline_find(const struct outline *outline, uint32_t field)
{
    uint32_t start = 0;
    for (uint32_t end = outline_count(outline); end - start > 1;) {
        uint32_t middle = start + (end - start) / 2;
        if (outline_at(outline, middle)->field <= field)
            start = middle;
        else
            end = middle;
    }
    return start;
}

void outline_free(struct outline *outline)
{
    array_free(&outline->nodes);
}
