/* objectid beside libbson 1 or 2, in C or C++. Link both libraries; ours does not need theirs.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef OBJECTID_BSON_H
#define OBJECTID_BSON_H

#include "objectid.h"

#include <bson/bson.h>
#include <string.h>

static inline objectid_t objectid_from_bson(const bson_oid_t *oid)
{
    objectid_t id;
    memcpy(id.bytes, oid->bytes, sizeof id.bytes);
    return id;
}

static inline bson_oid_t objectid_to_bson(const objectid_t *id)
{
    bson_oid_t oid;
    memcpy(oid.bytes, id->bytes, sizeof oid.bytes);
    return oid;
}

/* Reads the field that `iter` is on. If that is no ObjectId, returns false and leaves `*id` as it
 * was. */
static inline OBJECTID_MUST_CHECK bool objectid_from_bson_iter(objectid_t *id,
                                                               const bson_iter_t *iter)
{
    if (!BSON_ITER_HOLDS_OID(iter))
        return false;
    *id = objectid_from_bson(bson_iter_oid(iter));
    return true;
}

/* As bson_append_oid: a `key_length` of -1 stands for strlen(key), and false means that the field
 * was not added. */
static inline bool objectid_append_bson(bson_t *document, const char *key, int key_length,
                                        const objectid_t *id)
{
    bson_oid_t oid = objectid_to_bson(id);
    return bson_append_oid(document, key, key_length, &oid);
}

#endif
