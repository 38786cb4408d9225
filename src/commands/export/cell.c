#include "commands/export/cell.h"

#include "base/calendar.h"
#include "base/utf8.h"
#include "commands/export/numeral.h"
#include "document/builder.h"
#include "document/id_form.h"
#include "document/id_shape.h"
#include "document/key.h"
#include "document/key_forms.h"
#include "document/text/printer.h"

#define START_OF_YEAR_1_MS INT64_C(-62135596800000)
#define END_OF_9999_MS INT64_C(253402300800000)
#define DAYS_IN_2000_YEARS 730485

/* ---- Types */

static unsigned bit_if(bool holds, enum cell_type type)
{
    return holds ? 1U << type : 0;
}

static bool is_sound_text(struct span text)
{
    return !span_has(text, '\0') && utf8_is_valid(text);
}

static unsigned types_for_number(struct value value)
{
    int64_t integer;
    double real;
    return bit_if(numeral_as_integer(&integer, value), CELL_INTEGER) |
           bit_if(numeral_as_double(&real, value), CELL_DOUBLE) |
           bit_if(numeral_is_finite(value), CELL_DECIMAL);
}

static unsigned types_besides_json(struct value value)
{
    objectid_t id;
    switch (value.type) {
    case BSON_TYPE_OID:
    case BSON_TYPE_DOCUMENT:
        return bit_if(id_form_of(&id, value) != ID_NONE, CELL_ID);
    case BSON_TYPE_UTF8:
    case BSON_TYPE_SYMBOL:
        return bit_if(id_form_of(&id, value) != ID_NONE, CELL_ID) |
               bit_if(is_sound_text(value_text(value)), CELL_STRING);
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
    case BSON_TYPE_DOUBLE:
    case BSON_TYPE_DECIMAL128:
        return types_for_number(value);
    case BSON_TYPE_DATE_TIME:
        return bit_if(value_integer(value) >= START_OF_YEAR_1_MS &&
                          value_integer(value) < END_OF_9999_MS,
                      CELL_DATE);
    case BSON_TYPE_BINARY:
        return bit_if(value_is_uuid(value), CELL_UUID) |
               bit_if(value_subtype(value) == BSON_SUBTYPE_BINARY, CELL_BYTES);
    default:
        return bit_if(value.type == BSON_TYPE_BOOL, CELL_BOOLEAN);
    }
}

unsigned cell_types_for(struct value value)
{
    /* A key keeps its kind of number, even if it happens to be whole. */
    unsigned too_narrow = bit_if(!value_is_integer(value), CELL_INTEGER) |
                          bit_if(value.type == BSON_TYPE_DECIMAL128, CELL_DOUBLE);
    return (types_besides_json(value) & ~too_narrow) | 1U << CELL_JSON;
}

enum cell_type cell_narrowest(unsigned types)
{
    return (enum cell_type)__builtin_ctz(types);
}

const char *cell_type_name(struct cell_style style, enum cell_type type)
{
    static const char *const names[][2] = {
        [CELL_ID] = {"objectid", "BLOB"},
        [CELL_INTEGER] = {"bigint", "INTEGER"},
        [CELL_DOUBLE] = {"double precision", "REAL"},
        [CELL_DECIMAL] = {"numeric", "TEXT"},
        [CELL_STRING] = {"text", "TEXT"},
        [CELL_DATE] = {"timestamptz", "TEXT"},
        [CELL_UUID] = {"uuid", "BLOB"},
        [CELL_BYTES] = {"bytea", "BLOB"},
        [CELL_BOOLEAN] = {"boolean", "INTEGER"},
        [CELL_JSON] = {"text", "TEXT"},
    };
    return names[type == CELL_ID && style.has_uuids ? CELL_UUID : type][style.dialect];
}

/* ---- Text */

static void append_doubling(struct buffer *out, struct span text, char special)
{
    for (const char *at; (at = memchr(text.data, special, text.length));) {
        buffer_add_span(out, span_between(text.data, at + 1));
        buffer_add_byte(out, special);
        text = span_between(at + 1, span_end(text));
    }
    buffer_add_span(out, text);
}

void cell_append_line(struct buffer *out, enum dialect dialect, struct span text)
{
    if (dialect == DIALECT_POSTGRESQL) {
        append_doubling(out, text, '\\');
        return;
    }
    buffer_add_byte(out, '\'');
    append_doubling(out, text, '\'');
    buffer_add_byte(out, '\'');
}

static bool is_no_control(char c)
{
    return (uint8_t)c >= ' ';
}

static void append_string(struct cell_writer *writer, struct buffer *out, struct span text)
{
    enum dialect dialect = writer->style.dialect;
    if (span_run(text, is_no_control) == text.length) {
        cell_append_line(out, dialect, text);
    } else if (dialect == DIALECT_SQLITE) {
        /* Its literals have no escapes, and its shell drops a CR at the end of a line. */
        printer_add_json_string(&writer->text, text);
        buffer_add_string(out, "json_extract(");
        cell_append_line(out, dialect, buffer_span(&writer->text));
        buffer_add_string(out, ",'$')");
    } else {
        for (const char *at = text.data; at < span_end(text); at++) {
            if (is_no_control(*at) && *at != '\\')
                buffer_add_byte(out, *at);
            else
                buffer_format(out, "\\%03o", (unsigned)*at);
        }
    }
}

/* ---- Values */

/* PostgreSQL reads an objectid or a uuid from bare digits. */
static void append_bytes(struct buffer *out, enum dialect dialect, struct span bytes)
{
    static const char digits[] = "0123456789abcdef";
    if (dialect == DIALECT_SQLITE)
        buffer_add_string(out, "x'");
    char *room = buffer_extend(out, 2 * bytes.length);
    if (bytes.length == OBJECTID_SIZE)
        objectid_format_many((const objectid_t *)bytes.data, 1, room, OBJECTID_HEX_LENGTH);
    for (size_t i = 0; i < bytes.length && bytes.length != OBJECTID_SIZE; i++) {
        room[2 * i] = digits[(uint8_t)bytes.data[i] >> 4];
        room[2 * i + 1] = digits[bytes.data[i] & 0xf];
    }
    if (dialect == DIALECT_SQLITE)
        buffer_add_byte(out, '\'');
}

static enum cell_outcome append_id(struct cell_style style, struct buffer *out, struct value value)
{
    objectid_t id;
    struct shaped_id room;
    if (id_form_of(&id, value) == ID_NONE)
        return CELL_MISFIT;
    append_bytes(out, style.dialect,
                 style.has_uuids ? value_binary(id_shape_value(&room, id, SHAPE_UUID))
                                 : value_of_id(&id).bytes);
    return CELL_WRITTEN;
}

static void format_date(struct buffer *out, int64_t milliseconds)
{
    /* The calendar starts in 1970, and repeats every 400 years. */
    bool is_early = milliseconds < 0;
    milliseconds += is_early ? DAYS_IN_2000_YEARS * SECONDS_PER_DAY * 1000 : 0;
    struct civil_time time = calendar_from_seconds(milliseconds / 1000);
    buffer_format(out, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", time.year - (is_early ? 2000 : 0),
                  time.month, time.day, time.hour, time.minute, time.second,
                  (int)(milliseconds % 1000));
}

static bool is_too_long(const struct cell_writer *writer, struct span bytes)
{
    return writer->style.dialect == DIALECT_POSTGRESQL && bytes.length > CELL_MAX_INDEXED;
}

/* A number takes the first of int, long, double and decimal that holds it. */
static bson_type_t append_plain_scalar(struct buffer *out, struct value value)
{
    int64_t integer;
    double real;
    if (key_class_of(value.type) != KEY_NUMBER || !numeral_is_finite(value)) {
        buffer_add_span(out, value.bytes);
        return value.type;
    }
    if (numeral_as_integer(&integer, value)) {
        bool is_small = integer == (int32_t)integer;
        build_le64(out, (uint64_t)integer);
        out->length -= is_small ? sizeof(int32_t) : 0;
        return is_small ? BSON_TYPE_INT32 : BSON_TYPE_INT64;
    }
    if (numeral_as_double(&real, value)) {
        build_double(out, real);
        return BSON_TYPE_DOUBLE;
    }
    struct buffer digits = {0};
    bson_decimal128_t decimal;
    numeral_append_decimal(&digits, value);
    bson_decimal128_from_string_w_len(digits.data, (int)digits.length, &decimal);
    buffer_free(&digits);
    build_le64(out, decimal.low);
    build_le64(out, decimal.high);
    return BSON_TYPE_DECIMAL128;
}

/* Ids and numbers are written in one form each, so that their other forms join. */
static enum cell_outcome append_json(struct cell_writer *writer, struct buffer *out,
                                     struct value value)
{
    writer->plain.length = 0;
    bson_type_t type = id_form_append_plain_by(&writer->plain, value, append_plain_scalar);
    printer_add_value(&writer->text, (struct value){type, buffer_span(&writer->plain)},
                      SYNTAX_CANONICAL);
    if (is_too_long(writer, buffer_span(&writer->text)))
        return CELL_TOO_LONG;
    cell_append_line(out, writer->style.dialect, buffer_span(&writer->text));
    return CELL_WRITTEN;
}

/* For a value that the type can hold. */
static enum cell_outcome append_other(struct cell_writer *writer, struct buffer *out,
                                      enum cell_type type, struct value value)
{
    enum dialect dialect = writer->style.dialect;
    switch (type) {
    case CELL_STRING:
        if (is_too_long(writer, value_text(value)))
            return CELL_TOO_LONG;
        append_string(writer, out, value_text(value));
        break;
    case CELL_UUID:
    case CELL_BYTES:
        if (is_too_long(writer, value_binary(value)))
            return CELL_TOO_LONG;
        buffer_add_string(out, type == CELL_BYTES && dialect == DIALECT_POSTGRESQL ? "\\\\x" : "");
        append_bytes(out, dialect, value_binary(value));
        break;
    case CELL_DATE:
        format_date(&writer->text, value_integer(value));
        cell_append_line(out, dialect, buffer_span(&writer->text));
        break;
    case CELL_DECIMAL:
        numeral_append_decimal(&writer->text, value);
        cell_append_line(out, dialect, buffer_span(&writer->text));
        break;
    case CELL_DOUBLE:
        numeral_append_double(out, value);
        break;
    case CELL_INTEGER:
        numeral_append_decimal(out, value);
        break;
    default:
        buffer_add_byte(out, *value.bytes.data ? '1' : '0');
    }
    return CELL_WRITTEN;
}

/* A key that is written in another type, as a number is in digits, in the type of its column. */
static struct value respell(struct key_forms *forms, enum cell_type type, struct value value)
{
    bool is_text = value.type == BSON_TYPE_UTF8;
    if (is_text ? type != CELL_INTEGER && type != CELL_UUID : type != CELL_STRING)
        return value;
    key_forms_find(forms, value);
    return !forms->native.type ? value : is_text ? forms->native : forms->text;
}

enum cell_outcome cell_append(struct cell_writer *writer, struct buffer *out, enum cell_type type,
                              struct value value)
{
    if (type == CELL_ID)
        return append_id(writer->style, out, value);

    struct key_forms forms;
    value = respell(&forms, type, value);
    writer->text.length = 0;
    enum cell_outcome outcome = CELL_MISFIT;
    if (type == CELL_JSON)
        outcome = append_json(writer, out, value);
    else if (types_besides_json(value) & 1U << type)
        outcome = append_other(writer, out, type, value);
    return outcome;
}

void cell_writer_free(struct cell_writer *writer)
{
    buffer_free(&writer->text);
    buffer_free(&writer->plain);
}
