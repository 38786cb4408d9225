/* The key under which a value meets its twins: the one that it would have if every id in it were an
 * ObjectId. Among the values with one such key, the spelling tells which are equal as
 * they stand. */
#ifndef DOCUMENT_ID_KEY_H
#define DOCUMENT_ID_KEY_H

#include "document/id_shape.h"
#include "document/key.h"

/* A spelling's first byte. */
enum spelling {
    SPELLING_PLAIN,  /* every id in the value is an ObjectId */
    SPELLING_DIGITS, /* the value is a string of 24 lower-case digits */
    SPELLING_OTHER   /* a length follows, and then the value's own key */
};

/* For an id in a foreign shape, which only a caller that expects the shape can give a key. */
#define SPELLING_FOREIGN SPAN("\3")

/* Start it as all zeros. The spans last until its next use. */
struct id_key {
    struct span key;
    struct span spelling;

    char short_key[16];
    struct buffer plain;
    struct buffer bytes;
};

static inline void id_key_set_id(struct id_key *key, const void *id)
{
    /* In one store, since the loads that hash it would have to wait for several. */
    uint64_t words __attribute__((vector_size(16))) = {
        BSON_UINT64_TO_LE(KEY_OBJECTID | value_load64(id) << 8),
        BSON_UINT64_TO_LE(value_load64((const char *)id + 4) >> 24)};
    memcpy(key->short_key, &words, sizeof words);
    key->key = (struct span){key->short_key, 1 + OBJECTID_SIZE};
    key->spelling = SPAN("\0");
}

void id_key_set_other(struct id_key *key, struct value value);

static inline void id_key_set(struct id_key *key, struct value value)
{
    if (value.type == BSON_TYPE_OID)
        id_key_set_id(key, value.bytes.data);
    else
        id_key_set_other(key, value);
}

void id_key_free(struct id_key *key);

/* Takes a spelling off the start of some bytes. */
static inline struct span id_key_take_spelling(struct span *bytes)
{
    struct span spelling = {bytes->data, 1};
    if (*bytes->data == SPELLING_OTHER)
        spelling.length += LENGTH_SIZE + value_load32(bytes->data + 1);
    *bytes = span_after(*bytes, spelling.length);
    return spelling;
}

static inline bool id_key_is_of_id(struct span key)
{
    return *key.data == KEY_OBJECTID;
}

/* The id that such a key is of. */
static inline objectid_t id_key_id(struct span key)
{
    objectid_t id;
    memcpy(&id, key.data + 1, sizeof id);
    return id;
}

/* Whether the value follows from its key and spelling, as an ObjectId or its usual string does. */
static inline bool id_key_tells_value(struct span key, struct span spelling)
{
    return id_key_is_of_id(key) && *spelling.data != SPELLING_OTHER;
}

static inline struct value id_key_value(struct shaped_id *room, struct span key,
                                        struct span spelling)
{
    return id_shape_value(room, id_key_id(key),
                          *spelling.data == SPELLING_PLAIN ? SHAPE_OBJECTID : SHAPE_HEX);
}

#endif
