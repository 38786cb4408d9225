/* The quick way through the JSON that programs write.
 *
 * It knows only the commonest spellings, and reports nothing. It declines any other value, which
 * the general parser then reads in its place. If that fails too, the whole document is abandoned
 * and the general parser starts it afresh, so that every error comes from there.
 *
 * Its speed comes from keeping both positions in registers, and from checking for room once for
 * each member, after which it writes whole blocks and steps over only the part that counts. It also
 * expects each object to have the names of an earlier one, which need no second check. */
#include "base/calendar.h"
#include "base/utf8.h"
#include "document/text/blocks.h"
#include "document/text/grammar.h"
#include "document/text/number.h"

/* The most that is written after a check for room: an index, or the last two blocks of a name, and
 * then a value of fixed size or a string's first two blocks. */
#define SLACK 128
/* A container that is declined late is read twice, and so are its contents. This limit keeps the
 * time in proportion to the text. Past it the general parser takes over. */
#define MAX_QUICK_DEPTH 12
#define MAX_HASHED_NAMES 256
#define NAME_FILTER_BITS 8
#define MAX_SHAPE_NAMES 32
#define SHAPES_PER_DEPTH 8

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NEVER_INLINE __attribute__((noinline)) static

struct quick_name {
    char text[BLOCK_SIZE]; /* with its closing quote */
    uint32_t length;       /* of those */
    uint32_t hash;
};

/* The first names of an earlier object. They all differ, and none makes a wrapper. */
struct quick_shape {
    size_t count;
    struct quick_name names[MAX_SHAPE_NAMES];
};

struct quick {
    struct parser *parser;
    const char *limit; /* up to here, the output has SLACK bytes to spare */
    int depth;
    bool abandoned;
};

/* Where to read and to write next. The output may move whenever a container or the general parser
 * is called, so an earlier place in it is kept as an offset. */
struct quick_position {
    const char *at; /* NULL if the text was declined */
    char *to;
};

#define DECLINED ((struct quick_position){NULL, NULL})

static struct quick_position read_object(struct quick *quick, struct quick_position here);
static struct quick_position read_array(struct quick *quick, struct quick_position here);

/* ---- The output */

static inline size_t offset_of(const struct quick *quick, const char *to)
{
    return (size_t)(to - quick->parser->out.data);
}

static inline char *put32(char *to, uint32_t value)
{
    value = BSON_UINT32_TO_LE(value);
    memcpy(to, &value, sizeof value);
    return to + sizeof value;
}

static inline char *put64(char *to, uint64_t value)
{
    value = BSON_UINT64_TO_LE(value);
    memcpy(to, &value, sizeof value);
    return to + sizeof value;
}

static struct quick_position abandon(struct quick *quick)
{
    quick->abandoned = true;
    return DECLINED;
}

/* Goes on writing at `offset`, with room for a member. */
static struct quick_position resume(struct quick *quick, const char *at, size_t offset)
{
    struct buffer *out = &quick->parser->out;
    out->length = offset;
    if (offset - quick->parser->origin > MAX_DOCUMENT_SIZE)
        return abandon(quick);
    if (out->capacity - offset < SLACK)
        out->data = array_grow(out->data, &out->capacity, offset + SLACK, 1);
    size_t spare = out->capacity - offset - SLACK;
    quick->limit = out->data + offset + (spare < MAX_DOCUMENT_SIZE ? spare : MAX_DOCUMENT_SIZE);
    return (struct quick_position){at, out->data + offset};
}

ALWAYS_INLINE struct quick_position make_room(struct quick *quick, struct quick_position here)
{
    if (LIKELY(here.to <= quick->limit))
        return here;
    return resume(quick, here.at, offset_of(quick, here.to));
}

/* Has the general parser read one value. Its type goes to the offset `field`. */
NEVER_INLINE struct quick_position delegate(struct quick *quick, const char *at, size_t offset,
                                            size_t field)
{
    struct parser *parser = quick->parser;
    if (quick->abandoned)
        return DECLINED;
    parser->at = at;
    parser->out.length = offset;
    parser->depth = quick->depth;
    bson_type_t type = grammar_read_value(parser);
    /* A sign of Python changes how the rest is read, so no text before it may be read again. */
    if (!type || parser->looks_like_python)
        return abandon(quick);
    build_set_type(&parser->out, field, type);
    return resume(quick, parser->at, parser->out.length);
}

/* ---- Marks and strings */

ALWAYS_INLINE const char *after_blanks(const char *at)
{
    while (UNLIKELY(*at <= ' ') && ascii_is_space(*at))
        at++;
    return at;
}

/* Steps over any blanks, and then over `mark` if it is there. */
ALWAYS_INLINE bool take_mark(const char **at, char mark)
{
    if (UNLIKELY(**at != mark)) {
        *at = after_blanks(*at);
        if (**at != mark)
            return false;
    }
    ++*at;
    return true;
}

ALWAYS_INLINE bool take_literal(const char **at, const char *literal)
{
    if (memcmp(*at, literal, strlen(literal)) != 0)
        return false;
    *at += strlen(literal);
    return true;
}

NEVER_INLINE struct quick_position copy_long_text(const struct quick *quick,
                                                  struct quick_position here)
{
    while (here.to <= quick->limit) {
        size_t length;
        if (*here.at & 0x80) {
            uint32_t code_point;
            length = utf8_decode(&code_point, span_between(here.at, quick->parser->end));
        } else {
            length = block_plain_length(here.at, '"');
        }
        memcpy(here.to, here.at, BLOCK_SIZE);
        here.at += length;
        here.to += length;
        if (*here.at == '"')
            return here;
        if (length == 0)
            break;
    }
    return DECLINED;
}

ALWAYS_INLINE size_t copy_block(struct quick_position *here)
{
    size_t length = block_plain_length(here->at, '"');
    memcpy(here->to, here->at, BLOCK_SIZE);
    here->at += length;
    here->to += length;
    return length;
}

/* Copies text that has no escapes, from after its opening quote, and ends it with a NUL. */
ALWAYS_INLINE struct quick_position copy_text(const struct quick *quick, struct quick_position here)
{
    /* An id's hex digits take a second block. */
    if (copy_block(&here) == BLOCK_SIZE)
        copy_block(&here);
    if (UNLIKELY(*here.at != '"')) {
        here = copy_long_text(quick, here);
        if (!here.at)
            return DECLINED;
    }
    *here.to = '\0';
    return (struct quick_position){here.at + 1, here.to + 1};
}

ALWAYS_INLINE struct quick_position read_string(const struct quick *quick,
                                                struct quick_position here)
{
    char *text = here.to + LENGTH_SIZE;
    struct quick_position end = copy_text(quick, (struct quick_position){here.at + 1, text});
    if (end.at)
        put32(here.to, (uint32_t)(end.to - text));
    return end;
}

/* ---- Numbers */

struct decimal {
    uint64_t digits;
    size_t decimals; /* how many of the digits follow the point */
    bool negative;
};

ALWAYS_INLINE size_t take_digits(const char **at, uint64_t *digits)
{
    const char *start = *at;
    for (unsigned digit; (digit = (uint8_t)(**at) - (unsigned)'0') <= 9; ++*at)
        *digits = *digits * 10 + digit;
    return (size_t)(*at - start);
}

/* Takes a number that has no exponent. */
ALWAYS_INLINE bool take_decimal(const char **at, struct decimal *number)
{
    *number = (struct decimal){.negative = take_literal(at, "-")};
    bool starts_with_zero = **at == '0';
    size_t whole = take_digits(at, &number->digits);
    if (whole == 0 || (starts_with_zero && whole > 1))
        return false;
    if (take_literal(at, ".")) {
        number->decimals = take_digits(at, &number->digits);
        if (number->decimals == 0)
            return false;
    }
    return whole - starts_with_zero + number->decimals <= NUMBER_MAX_DIGITS && (**at | 0x20) != 'e';
}

ALWAYS_INLINE bool to_integer(int64_t *integer, struct decimal number)
{
    /* A negative zero is a double. */
    if (number.decimals > 0 || number.digits > INT64_MAX || (number.negative && number.digits == 0))
        return false;
    *integer = number.negative ? -(int64_t)number.digits : (int64_t)number.digits;
    return true;
}

ALWAYS_INLINE struct quick_position put_double(struct quick_position here, struct decimal number)
{
    double magnitude;
    if (!number_from_decimal(&magnitude, number.digits, number.decimals))
        return DECLINED;
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return (struct quick_position){here.at, put64(here.to, bits | (uint64_t)number.negative << 63)};
}

ALWAYS_INLINE struct quick_position read_number(struct quick_position here, char *type)
{
    struct decimal number;
    if (!take_decimal(&here.at, &number))
        return DECLINED;
    if (number.decimals > 0) {
        *type = BSON_TYPE_DOUBLE;
        return put_double(here, number);
    }
    int64_t integer;
    if (!to_integer(&integer, number))
        return DECLINED;
    bool is_int = integer == (int32_t)integer;
    *type = is_int ? BSON_TYPE_INT32 : BSON_TYPE_INT64;
    put64(here.to, (uint64_t)integer); /* an int is the first half of a long */
    return (struct quick_position){here.at, here.to + (is_int ? sizeof(int32_t) : sizeof(int64_t))};
}

/* ---- Extended JSON. A reader of a wrapper's text starts and stops within the quotes. */

ALWAYS_INLINE struct quick_position read_id_text(struct quick_position here)
{
    if (objectid_parse((objectid_t *)here.to, here.at, OBJECTID_HEX_LENGTH, NULL) != OBJECTID_OK)
        return DECLINED;
    return (struct quick_position){here.at + OBJECTID_HEX_LENGTH, here.to + OBJECTID_SIZE};
}

ALWAYS_INLINE struct quick_position read_int_text(struct quick_position here)
{
    struct decimal number;
    int64_t integer;
    if (!take_decimal(&here.at, &number) || !to_integer(&integer, number) ||
        integer != (int32_t)integer)
        return DECLINED;
    return (struct quick_position){here.at, put32(here.to, (uint32_t)integer)};
}

ALWAYS_INLINE struct quick_position read_long_text(struct quick_position here)
{
    struct decimal number;
    int64_t integer;
    if (!take_decimal(&here.at, &number) || !to_integer(&integer, number))
        return DECLINED;
    return (struct quick_position){here.at, put64(here.to, (uint64_t)integer)};
}

ALWAYS_INLINE struct quick_position read_double_text(struct quick_position here)
{
    struct decimal number;
    return take_decimal(&here.at, &number) ? put_double(here, number) : DECLINED;
}

/* Matches eight bytes, two digits and a mark by turns, as in 12:30:59, and gives the numbers. */
ALWAYS_INLINE bool match_three_pairs(int *first, int *second, int *third, const char *text,
                                     const char zeros[8])
{
    /* A digit is now at most 9 and a mark is 0. The sum carries anything more into a top bit. */
    uint64_t digits = value_load64(text) ^ value_load64(zeros);
    if (((digits + UINT64_C(0x76767f76767f7676)) | digits) & BLOCK_EACH_BYTE(0x80))
        return false;
    uint64_t pairs = digits * 10 + (digits >> 8);
    *first = (uint8_t)pairs;
    *second = (uint8_t)(pairs >> 24);
    *third = (uint8_t)(pairs >> 48);
    return true;
}

/* Reads 2024-03-05T10:00:00Z, with up to three decimals. */
ALWAYS_INLINE struct quick_position read_date_text(struct quick_position here)
{
    static const uint8_t milliseconds_per_unit[] = {0, 100, 10, 1};
    const char *at = here.at;
    struct civil_time time;
    if (!ascii_is_digit(at[0]) || !ascii_is_digit(at[1]) || at[10] != 'T' ||
        !match_three_pairs(&time.year, &time.month, &time.day, at + 2, "00-00-00") ||
        !match_three_pairs(&time.hour, &time.minute, &time.second, at + 11, "00:00:00"))
        return DECLINED;
    time.year += (at[0] - '0') * 1000 + (at[1] - '0') * 100;
    at += DATE_TIME_LENGTH;

    uint64_t fraction = 0;
    if (take_literal(&at, ".")) {
        size_t decimals = take_digits(&at, &fraction);
        if (decimals == 0 || decimals >= COUNT_OF(milliseconds_per_unit))
            return DECLINED;
        fraction *= milliseconds_per_unit[decimals];
    }
    if (!take_literal(&at, "Z") || calendar_fault(&time))
        return DECLINED;
    return (struct quick_position){
        at, put64(here.to, (uint64_t)calendar_to_seconds(&time) * 1000 + fraction)};
}

/* Steps over a wrapper's name, its colon and the mark that opens its value, or else stays. */
ALWAYS_INLINE bool take_opening(const char **at, const char *name, char mark)
{
    const char *next = *at;
    if (!take_literal(&next, name) || !take_mark(&next, mark))
        return false;
    *at = next;
    return true;
}

ALWAYS_INLINE struct quick_position close_wrapper(struct quick_position here)
{
    if (!here.at || !take_literal(&here.at, "\"") || !take_mark(&here.at, '}'))
        return DECLINED;
    return here;
}

ALWAYS_INLINE struct quick_position read_canonical_date(struct quick_position here)
{
    here.at = after_blanks(here.at);
    if (!take_opening(&here.at, "\"$numberLong\":", '"'))
        return DECLINED;
    here = close_wrapper(read_long_text(here));
    return here.at && take_mark(&here.at, '}') ? here : DECLINED;
}

/* Starts at the first name of an object, which begins with a dollar. */
ALWAYS_INLINE struct quick_position read_wrapper(struct quick_position here, char *type)
{
    if (take_opening(&here.at, "\"$oid\":", '"')) {
        *type = BSON_TYPE_OID;
        return close_wrapper(read_id_text(here));
    }
    if (take_opening(&here.at, "\"$date\":", '"')) {
        *type = BSON_TYPE_DATE_TIME;
        return close_wrapper(read_date_text(here));
    }
    if (take_opening(&here.at, "\"$numberInt\":", '"')) {
        *type = BSON_TYPE_INT32;
        return close_wrapper(read_int_text(here));
    }
    if (take_opening(&here.at, "\"$numberLong\":", '"')) {
        *type = BSON_TYPE_INT64;
        return close_wrapper(read_long_text(here));
    }
    if (take_opening(&here.at, "\"$numberDouble\":", '"')) {
        *type = BSON_TYPE_DOUBLE;
        return close_wrapper(read_double_text(here));
    }
    if (take_opening(&here.at, "\"$date\":", '{')) {
        *type = BSON_TYPE_DATE_TIME;
        return read_canonical_date(here);
    }
    return DECLINED;
}

/* ---- Values and containers */

ALWAYS_INLINE struct quick_position read_constant(struct quick_position here, char *type)
{
    if (take_literal(&here.at, "null")) {
        *type = BSON_TYPE_NULL;
        return here;
    }
    bool is_true = take_literal(&here.at, "true");
    if (!is_true && !take_literal(&here.at, "false"))
        return DECLINED;
    *type = BSON_TYPE_BOOL;
    *here.to++ = (char)is_true;
    return here;
}

/* Reads what starts with a brace or a bracket, and is not a common wrapper. */
NEVER_INLINE struct quick_position read_container(struct quick *quick, struct quick_position here,
                                                  char *type)
{
    size_t offset = offset_of(quick, here.to);
    size_t field = offset_of(quick, type);
    if (quick->depth < MAX_QUICK_DEPTH) {
        bool is_array = *here.at == '[';
        *type = is_array ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT;
        quick->depth++;
        struct quick_position end = is_array ? read_array(quick, here) : read_object(quick, here);
        quick->depth--;
        if (end.at)
            return end;
    }
    return delegate(quick, here.at, offset, field);
}

/* It does not look at what follows the value, such as the n of 5n. The container does, and is
 * declined as a whole unless that is a comma or its closing mark. */
ALWAYS_INLINE struct quick_position read_value(struct quick *quick, struct quick_position here,
                                               char *type)
{
    here.at = after_blanks(here.at);
    struct quick_position end;
    if (*here.at == '"') {
        *type = BSON_TYPE_UTF8;
        end = read_string(quick, here);
    } else if (*here.at == '{') {
        const char *name = after_blanks(here.at + 1);
        end =
            name[1] == '$' ? read_wrapper((struct quick_position){name, here.to}, type) : DECLINED;
        if (!end.at)
            return read_container(quick, here, type);
    } else if (*here.at <= '9') {
        end = read_number(here, type);
    } else if (*here.at == '[') {
        return read_container(quick, here, type);
    } else {
        end = read_constant(here, type);
    }
    if (LIKELY(end.at))
        return end;
    return delegate(quick, here.at, offset_of(quick, here.to), offset_of(quick, type));
}

ALWAYS_INLINE struct quick_position close_container(struct quick *quick, struct quick_position here,
                                                    size_t start, char closing)
{
    if (!take_mark(&here.at, closing))
        return DECLINED;
    *here.to++ = '\0';
    put32(quick->parser->out.data + start, (uint32_t)(offset_of(quick, here.to) - start));
    return here;
}

static struct quick_position read_array(struct quick *quick, struct quick_position here)
{
    size_t start = offset_of(quick, here.to);
    here = (struct quick_position){after_blanks(here.at + 1), here.to + LENGTH_SIZE};
    for (int index = 0; index == 0 ? *here.at != ']' : take_mark(&here.at, ','); index++) {
        here = make_room(quick, here);
        if (!here.at)
            return DECLINED;
        char *type = here.to++;
        if (index < 10)
            *here.to++ = (char)('0' + index);
        else
            here.to += number_format_integer(here.to, index);
        *here.to++ = '\0';
        here = read_value(quick, here, type);
        if (!here.at)
            return DECLINED;
    }
    return close_container(quick, here, start, ']');
}

/* Enough about an object's names to show, nearly always, that they all differ. */
struct name_set {
    uint64_t filter[(1 << NAME_FILTER_BITS) / 64]; /* a bit for the top of each hash */
    size_t count;
    bool may_repeat;
    uint32_t *hashes;
};

/* The name is not empty, and is in the text, which may be read past its end. */
ALWAYS_INLINE uint32_t hash_name(struct span name)
{
    const uint64_t mixer = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = 0;
    for (; UNLIKELY(name.length > sizeof hash); name = span_after(name, sizeof hash)) {
        hash = (hash ^ value_load64(name.data)) * mixer;
        hash ^= hash >> 32;
    }
    uint64_t last = value_load64(name.data) << (64 - 8 * name.length);
    return (uint32_t)((hash ^ last) * mixer >> 32);
}

NEVER_INLINE bool has_hash(const uint32_t *hashes, size_t count, uint32_t hash)
{
    unsigned matches = 0;
    for (size_t i = 0; i < count; i++)
        matches += hashes[i] == hash;
    return matches > 0;
}

ALWAYS_INLINE void add_hash(struct name_set *names, uint32_t hash)
{
    if (UNLIKELY(names->count == MAX_HASHED_NAMES)) {
        names->may_repeat = true;
        return;
    }
    uint32_t bit = hash >> (32 - NAME_FILTER_BITS);
    if (UNLIKELY(names->filter[bit / 64] >> bit % 64 & 1))
        names->may_repeat |= has_hash(names->hashes, names->count, hash);
    names->filter[bit / 64] |= UINT64_C(1) << bit % 64;
    names->hashes[names->count++] = hash;
}

/* Copies the name of the field at `index`, from after its opening quote, and makes the shape expect
 * it. It declines a name that is empty or makes the object a wrapper. */
ALWAYS_INLINE struct quick_position read_new_name(const struct quick *quick,
                                                  struct quick_position here, size_t index,
                                                  struct quick_shape *shape, struct name_set *names)
{
    struct quick_position end = copy_text(quick, here);
    if (!end.at)
        return DECLINED;
    struct span name = span_between(here.at, end.at - 1);
    if (UNLIKELY(*name.data <= '$') && (name.length == 0 || parser_is_wrapper_name(name)))
        return DECLINED;

    if (shape->count > index)
        shape->count = index;
    while (names->count < shape->count) /* the names that came as expected */
        add_hash(names, shape->names[names->count].hash);
    uint32_t hash = hash_name(name);
    add_hash(names, hash);

    bool fits = index < MAX_SHAPE_NAMES && name.length < BLOCK_SIZE;
    if (shape->count == index && fits && !names->may_repeat) {
        struct quick_name *kept = &shape->names[shape->count++];
        memcpy(kept->text, name.data, BLOCK_SIZE);
        kept->length = (uint32_t)name.length + 1;
        kept->hash = hash;
    }
    return end;
}

ALWAYS_INLINE struct quick_position read_name(const struct quick *quick, struct quick_position here,
                                              size_t index, struct quick_shape *shape,
                                              struct name_set *names)
{
    if (LIKELY(index < shape->count)) {
        const struct quick_name *expected = &shape->names[index];
        size_t length = expected->length;
        if (LIKELY(block_starts_alike(here.at, expected->text, length))) {
            memcpy(here.to, here.at, BLOCK_SIZE);
            here.to[length - 1] = '\0';
            return (struct quick_position){here.at + length, here.to + length};
        }
    }
    return read_new_name(quick, here, index, shape, names);
}

/* Each depth has shapes of its own, so that no object changes the shape of one around it. */
ALWAYS_INLINE struct quick_shape *shape_for(const struct quick *quick, char first_letter)
{
    size_t row = (size_t)(quick->depth - 1) * SHAPES_PER_DEPTH;
    return &quick->parser->shapes[row + (uint8_t)first_letter % SHAPES_PER_DEPTH];
}

static struct quick_position read_object(struct quick *quick, struct quick_position here)
{
    size_t start = offset_of(quick, here.to);
    here = (struct quick_position){after_blanks(here.at + 1), here.to + LENGTH_SIZE};
    if (*here.at == '}')
        return close_container(quick, here, start, '}');
    uint32_t hashes[MAX_HASHED_NAMES];
    struct name_set names = {.hashes = hashes};
    struct quick_shape *shape = shape_for(quick, here.at[1]);
    size_t index = 0;
    do {
        here = make_room(quick, here);
        if (!here.at || !take_mark(&here.at, '"'))
            return DECLINED;
        char *type = here.to++;
        here = read_name(quick, here, index++, shape, &names);
        if (!here.at || !take_mark(&here.at, ':'))
            return DECLINED;
        here = read_value(quick, here, type);
        if (!here.at)
            return DECLINED;
    } while (take_mark(&here.at, ','));

    here = close_container(quick, here, start, '}');
    if (!here.at || !names.may_repeat)
        return here;
    struct span object = span_between(quick->parser->out.data + start, here.to);
    return grammar_check_names(quick->parser, object) ? here : abandon(quick);
}

bool quick_read_document(struct parser *parser)
{
    if (*parser->at != '{')
        return false;
    if (!parser->shapes)
        parser->shapes =
            xcalloc((size_t)MAX_QUICK_DEPTH * SHAPES_PER_DEPTH, sizeof *parser->shapes);
    struct quick quick = {.parser = parser, .depth = 1};
    struct quick_position here = resume(&quick, parser->at, parser->origin);
    if (here.at)
        here = read_object(&quick, here);
    if (!here.at)
        return false;
    parser->at = here.at;
    parser->out.length = offset_of(&quick, here.to);
    return true;
}
