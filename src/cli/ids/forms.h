/* The forms in which the id commands print and read an id. */
#ifndef CLI_IDS_FORMS_H
#define CLI_IDS_FORMS_H

#include "cli/command.h"

#include <objectid.h>

#define FORMS_HELP                                                                                 \
    "FORM is hex, shell (ObjectId('...')), json ({\"$oid\":\"...\"}), uuid (version 7),\n"         \
    "uuid-zeros-after, uuid-zeros-before, base64 (URL-safe) or raw (12 bytes each).\n"

enum form {
    FORM_HEX,
    FORM_SHELL,
    FORM_JSON,
    FORM_UUID,
    FORM_UUID_ZEROS_AFTER,
    FORM_UUID_ZEROS_BEFORE,
    FORM_BASE64,
    FORM_RAW,
    FORM_STRICT_HEX /* for reading only: 24 digits and nothing else */
};

static inline bool form_is_uuid(enum form form)
{
    return form == FORM_UUID || form == FORM_UUID_ZEROS_AFTER || form == FORM_UUID_ZEROS_BEFORE;
}

/* Whether an id in this form holds its 24 hex digits. */
static inline bool form_has_hex(enum form form)
{
    return !form_is_uuid(form) && form != FORM_BASE64 && form != FORM_RAW;
}

/* The names of the forms up to FORM_RAW, in order. They end with NULL. */
extern const char *const form_names[];

/* The most ids that are handled at once. Their text fits in the output's buffer. */
#define ID_BATCH 1024

/* Returns the form that the option names, or FORM_HEX if the option is not given. */
enum form form_option(const struct call *call, int option);

/* Prints up to ID_BATCH ids, a line each. */
void output_ids(const objectid_t *ids, size_t count, enum form form);

/* Reads one id in any form but raw. The failure says what was needed, and what came instead. */
bool parse_form(objectid_t *id, struct span text, enum form form, struct failure *failure);

/* An id's digits, for use within one expression, as in puts(hex_text(&id).text). */
struct hex_text {
    char text[OBJECTID_HEX_LENGTH + 1];
};
struct hex_text hex_text(const objectid_t *id);

#endif
