/* What objectid.js calls. Only numbers cross, so texts and ids pass through the two areas below,
 * and the memory never grows. A call for one id uses the first of `ids`. Seconds cross as doubles,
 * which spares JavaScript a BigInt. */
#include "base/uuid_text.h"

#include <objectid.h>

#include <string.h>

#define EXPORT(name) __attribute__((export_name(name)))

#define TEXT_SIZE ((size_t)3 << 16)
#define ID_CAPACITY 4096
#define RESERVE_CAPACITY 256

static char text[TEXT_SIZE];
static objectid_t ids[ID_CAPACITY + RESERVE_CAPACITY];
static size_t error_at;
static objectid_scanner_t scanner;

EXPORT("textArea") char *export_text_area(void)
{
    return text;
}

EXPORT("textSize") size_t export_text_size(void)
{
    return TEXT_SIZE;
}

EXPORT("idArea") objectid_t *export_id_area(void)
{
    return ids;
}

EXPORT("idCapacity") size_t export_id_capacity(void)
{
    return ID_CAPACITY;
}

EXPORT("reserveCapacity") size_t export_reserve_capacity(void)
{
    return RESERVE_CAPACITY;
}

/* Puts the status's phrase in the text, and returns its length. */
EXPORT("message") size_t export_message(objectid_status_t status)
{
    const char *message = objectid_status_message(status);
    size_t length = strlen(message);
    memcpy(text, message, length + 1);
    return length;
}

/* Makes ids after the first ID_CAPACITY, where no other call writes. */
EXPORT("reserve") objectid_status_t export_reserve(size_t count)
{
    return objectid_new_many(ids + ID_CAPACITY, count);
}

EXPORT("makeMany") objectid_status_t export_make_many(size_t count)
{
    return objectid_new_many(ids, count);
}

EXPORT("reseed") objectid_status_t export_reseed(void)
{
    return objectid_reseed();
}

/* NaN and what no integer holds become a second that the core refuses. */
static int64_t whole_seconds(double seconds)
{
    return seconds >= 0 && seconds < 0x1p63 ? (int64_t)seconds : -1;
}

EXPORT("makeAt") objectid_status_t export_make_at(double seconds)
{
    return objectid_new_at(ids, whole_seconds(seconds));
}

EXPORT("firstAt") objectid_status_t export_first_at(double seconds)
{
    return objectid_first_at(ids, whole_seconds(seconds));
}

EXPORT("lastAt") objectid_status_t export_last_at(double seconds)
{
    return objectid_last_at(ids, whole_seconds(seconds));
}

EXPORT("seconds") double export_seconds(size_t index)
{
    return (double)objectid_timestamp(&ids[index]);
}

/* How the second id stands to the first. */
EXPORT("compare") int export_compare(void)
{
    return objectid_compare(&ids[1], &ids[0]);
}

/* Only a text of 24 bytes is read, so a longer one need not be copied whole. */
EXPORT("parse") objectid_status_t export_parse(size_t length)
{
    return objectid_parse(ids, text, length, &error_at);
}

EXPORT("errorAt") size_t export_error_at(void)
{
    return error_at;
}

EXPORT("format") void export_format(void)
{
    objectid_format(ids, text);
}

EXPORT("extract") objectid_status_t export_extract(size_t length)
{
    return objectid_extract(ids, text, length);
}

EXPORT("scanStart") void export_scan_start(void)
{
    scanner = (objectid_scanner_t)OBJECTID_SCANNER_INIT;
}

EXPORT("scanFeed") void export_scan_feed(size_t length)
{
    objectid_scanner_feed(&scanner, text, length);
}

EXPORT("scanFinish") void export_scan_finish(void)
{
    objectid_scanner_finish(&scanner);
}

EXPORT("scanNext") size_t export_scan_next(void)
{
    return objectid_scanner_next(&scanner, ids, NULL, ID_CAPACITY);
}

/* The mapping that the text names, or a value that the two calls below refuse. */
EXPORT("mapping") int export_mapping(size_t length)
{
    objectid_uuid_mapping_t mapping;
    return objectid_uuid_mapping_named(&mapping, text, length) == OBJECTID_OK ? (int)mapping : -1;
}

EXPORT("toUuid") objectid_status_t export_to_uuid(objectid_uuid_mapping_t mapping)
{
    uint8_t uuid[OBJECTID_UUID_SIZE];
    objectid_status_t status = objectid_to_uuid(uuid, ids, mapping);
    if (status == OBJECTID_OK)
        uuid_format(text, uuid);
    return status;
}

/* Returns a status, or -1 if the text is no UUID at all. */
EXPORT("fromUuid") int export_from_uuid(size_t length, objectid_uuid_mapping_t mapping)
{
    uint8_t uuid[OBJECTID_UUID_SIZE];
    if (!uuid_parse(uuid, (struct span){text, length}))
        return -1;
    return (int)objectid_from_uuid(ids, uuid, mapping);
}
