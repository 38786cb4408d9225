/* What is kept of each document until all have been seen and can be sorted by _id. */
#ifndef JOBS_AUDIT_RECORDS_H
#define JOBS_AUDIT_RECORDS_H

#include "base/buffer.h"
#include "document/value.h"

struct __attribute__((packed)) sighting {
    uint64_t hash;  /* of the whole document */
    uint64_t place; /* any number that rises through the input */
};

struct id_record {
    objectid_t id;
    struct sighting sighting;
};

_Static_assert(sizeof(struct id_record) == 28, "with room to grow, under 48 bytes a document");

/* An _id of any other type. Its key and then its value lie in the arena. */
struct key_record {
    union {
        size_t offset;
        const char *key; /* once sorted */
    };
    uint32_t key_length;
    uint32_t value_length;
    struct sighting sighting;
    bson_type_t type;
};

/* Start it as all zeros. */
struct records {
    struct buffer ids;
    struct buffer keys;
    struct buffer arena;
};

/* False if memory ran out. */
bool records_add(struct records *records, struct value id, struct sighting sighting);

/* Sorts each kind by _id and then by place. No record may be added afterwards. */
void records_sort(struct records *records);

/* These need sorted records. */
const struct id_record *records_find(const struct records *records, const objectid_t *id);
struct value record_value(const struct key_record *record);

void records_free(struct records *records);

#endif
