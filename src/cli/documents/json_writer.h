/* Writes JSON to stdout, and puts in the commas. Each call takes the key of its member, which is
 * NULL in an array, at the top, and after json_key. Closing the outermost container ends the line.
 */
#ifndef CLI_DOCUMENTS_JSON_WRITER_H
#define CLI_DOCUMENTS_JSON_WRITER_H

#include "database/collection.h"
#include "document/value.h"

void json_open_object(const char *key);
void json_close_object(void);
void json_open_array(const char *key);
void json_close_array(void);

/* For a key that comes from the user's data. */
void json_key(struct span key);

void json_null(const char *key);
void json_bool(const char *key, bool value);
void json_number(const char *key, uint64_t number);
void json_string(const char *key, struct span string);

/* A text that is NULL or empty gives null. */
void json_text(const char *key, const char *text);

/* As relaxed Extended JSON. A missing value gives null. */
void json_value(const char *key, struct value value);

/* The members "collection" and "database". */
void json_collection(struct collection_name name);

#endif
