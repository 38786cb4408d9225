/* The 12 bytes by which a value is joined. All ways to write one key have one fingerprint: an
 * ObjectId and its hex, a UUID as binary and as text, a number and its digits. The spelling tells
 * which of those MongoDB holds equal. ObjectIds and integers are kept exactly, and any other value
 * is hashed to 96 bits. */
#ifndef GRAPH_FINGERPRINT_H
#define GRAPH_FINGERPRINT_H

#include "document/id_shape.h"
#include "exec/join_record.h"

enum key_kind { KIND_OBJECTID, KIND_UUID, KIND_INTEGER, KIND_TEXT, KIND_OTHER };

/* Any other spelling is a hash of what sets the value apart, such as where its capitals are. */
enum { SPELLED_NATIVELY, SPELLED_AS_TEXT, SPELLED_AS_MENDED };

struct fingerprint {
    struct join_key key;
    uint32_t spelling;
    enum key_kind kind;
};

/* The value is neither missing nor too deep. */
struct fingerprint fingerprint_of(struct value value, struct buffer *scratch);

static inline struct fingerprint fingerprint_of_id(const void *id, uint32_t spelling)
{
    struct fingerprint print = {.spelling = spelling, .kind = KIND_OBJECTID};
    memcpy(&print.key, id, sizeof print.key);
    return print;
}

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
