#include "document/bad_text.h"

#include "base/utf8.h"

static bool find_in_value(struct buffer *path, struct value value)
{
    switch (value.type) {
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        buffer_add_byte(path, '.');
        return bad_text_find(path, value.bytes);
    case BSON_TYPE_CODEWSCOPE:
        return !utf8_is_valid(value_text(value)) ||
               find_in_value(path, document_value(value_scope(value)));
    case BSON_TYPE_UTF8:
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
    case BSON_TYPE_DBPOINTER:
        return !utf8_is_valid(value_text(value));
    case BSON_TYPE_REGEX:
        return !utf8_is_valid(value.bytes);
    default:
        return false;
    }
}

bool bad_text_find(struct buffer *path, struct span document)
{
    size_t start = path->length;
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field); path->length = start) {
        buffer_add_span(path, field.name);
        if (!utf8_is_valid(field.name) || find_in_value(path, field.value))
            return true;
    }
    return false;
}
