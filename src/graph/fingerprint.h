/* The 12 bytes by which a value is joined. All ways to write one key have one fingerprint: an
 * ObjectId and its hex, a UUID as binary and as text, a number and its digits. The spelling tells
 * which of those MongoDB holds equal. ObjectIds and integers are kept exactly, and any other value
 * is hashed to 96 bits. */
#ifndef GRAPH_FINGERPRINT_H
#define GRAPH_FINGERPRINT_H

#include "document/id_shape.h"
#include "exec/join_record.h"

enum key_kind { KIND_OBJECTID, KIND_UUID, KIND_INTEGER, KIND_TEXT, KIND_OTHER, KIND_NONE };

/* Any other spelling is a hash of what sets the value apart, such as where its capitals are. */
enum { SPELLED_NATIVELY, SPELLED_AS_TEXT, SPELLED_AS_MENDED };

/* A text has only one spelling, so in its place it has these traits. A token is a text that may be
 * a random key: 8 to 64 letters, digits, hyphens and underscores, and not just a word. */
enum text_trait {
    TEXT_TOKEN_LENGTH = 0x7f, /* 0 for other texts */
    TEXT_LOOKS_RANDOM = 0x100,
    TEXT_IS_HEX = 0x200,     /* with or without hyphens */
    TEXT_IS_PADDED = 0x400,  /* a random key, with blanks around it */
    TEXT_IS_BUG = 0x800,     /* what a program prints for a value that it lacks */
    TEXT_MEANS_NONE = 0x1000 /* what people and exports write for none */
};

struct fingerprint {
    struct join_key key;
    uint32_t spelling;
    enum key_kind kind;
};

/* The kinds of value that look like the keys of some columns. */
struct key_look {
    uint8_t kinds;          /* a bit for each enum key_kind */
    uint64_t token_lengths; /* a bit for each length of random texts, from 1 */
};

#define EVERY_KEY_LOOK ((struct key_look){UINT8_MAX, 0})

/* The value is neither missing nor too deep. */
struct fingerprint fingerprint_of(struct value value, struct buffer *scratch);

static inline struct fingerprint fingerprint_of_id(const void *id, uint32_t spelling)
{
    struct fingerprint print = {.spelling = spelling, .kind = KIND_OBJECTID};
    memcpy(&print.key, id, sizeof print.key);
    return print;
}

/* One fingerprint for a rule's number and two values. */
struct join_key fingerprint_combine(uint32_t number, const struct join_key *one,
                                    const struct join_key *other);

/* Whether a field's name is data, as the keys of a map are: a number, a date or a random key. */
bool fingerprint_is_map_key(struct span name);

/* For at least eight hex digits and hyphens, of which only the capitals lack a certain bit. */
ALWAYS_INLINE bool fingerprint_lacks_capitals(struct span hex)
{
    const uint64_t bits = UINT64_C(0x2020202020202020);
    const char *last = span_end(hex) - sizeof bits;
    uint64_t common = bits & value_load64(last);
    for (const char *at = hex.data; at < last; at += sizeof bits)
        common &= value_load64(at);
    return common == bits;
}

/* Whether fingerprint_value can give the value back. */
static inline bool fingerprint_tells_value(const struct fingerprint *print, bson_type_t type)
{
    if (print->kind == KIND_OBJECTID)
        return print->spelling <= SPELLED_AS_TEXT;
    return type == BSON_TYPE_INT32 || type == BSON_TYPE_INT64;
}

struct value fingerprint_value(struct shaped_id *room, const struct join_key *key,
                               bson_type_t type);

#endif
