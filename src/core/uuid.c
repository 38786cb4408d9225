/* The reversible mappings between ids and UUIDs. */
#include "layout.h"

/* Version 7 (RFC 9562) is 48 bits of milliseconds, 4 of version and 12 free, then 2 of variant and
 * 62 free. The tail's first 12 bits take the first free field, and its other 52 lead the second. */
#define V7_VERSION UINT64_C(0x7000)
#define V7_VARIANT (UINT64_C(1) << 63)

static void to_v7(uint8_t *uuid, const objectid_t *id)
{
    uint64_t milliseconds = (uint64_t)id_seconds(id) * 1000;
    uint64_t tail = id_tail(id);
    store_be64(uuid, milliseconds << 16 | V7_VERSION | tail >> 52);
    store_be64(uuid + 8, V7_VARIANT | tail << 12 >> 2);
}

static void from_v7(objectid_t *id, const uint8_t *uuid)
{
    uint64_t high = load_be64(uuid);
    uint64_t low = load_be64(uuid + 8);
    id_set(id, (uint32_t)((high >> 16) / 1000), high << 52 | low << 2 >> 12);
}

static size_t zeros_before(objectid_uuid_mapping_t mapping)
{
    return mapping == OBJECTID_UUID_ZEROS_BEFORE ? OBJECTID_UUID_SIZE - OBJECTID_SIZE : 0;
}

objectid_status_t objectid_uuid_mapping_named(objectid_uuid_mapping_t *mapping, const char *name,
                                              size_t length)
{
    static const char *const names[] = {
        [OBJECTID_UUID_V7] = "uuid",
        [OBJECTID_UUID_ZEROS_AFTER] = "uuid-zeros-after",
        [OBJECTID_UUID_ZEROS_BEFORE] = "uuid-zeros-before",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0) {
            *mapping = (objectid_uuid_mapping_t)i;
            return OBJECTID_OK;
        }
    }
    return OBJECTID_ERROR_MAPPING;
}

objectid_status_t objectid_to_uuid(uint8_t uuid[OBJECTID_UUID_SIZE], const objectid_t *id,
                                   objectid_uuid_mapping_t mapping)
{
    switch (mapping) {
    case OBJECTID_UUID_V7:
        to_v7(uuid, id);
        return OBJECTID_OK;
    case OBJECTID_UUID_ZEROS_AFTER:
    case OBJECTID_UUID_ZEROS_BEFORE:
        memset(uuid, 0, OBJECTID_UUID_SIZE);
        memcpy(uuid + zeros_before(mapping), id, sizeof *id);
        return OBJECTID_OK;
    }
    return OBJECTID_ERROR_MAPPING;
}

objectid_status_t objectid_from_uuid(objectid_t *id, const uint8_t uuid[OBJECTID_UUID_SIZE],
                                     objectid_uuid_mapping_t mapping)
{
    objectid_t candidate;
    if (mapping == OBJECTID_UUID_V7)
        from_v7(&candidate, uuid);
    else
        memcpy(&candidate, uuid + zeros_before(mapping), sizeof candidate);

    /* Mapping it forward again checks every bit that was dropped. */
    uint8_t again[OBJECTID_UUID_SIZE];
    objectid_status_t status = objectid_to_uuid(again, &candidate, mapping);
    if (status != OBJECTID_OK)
        return status;
    if (memcmp(again, uuid, sizeof again) != 0)
        return OBJECTID_ERROR_UUID;
    *id = candidate;
    return OBJECTID_OK;
}
