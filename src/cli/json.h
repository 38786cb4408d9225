/* Writes JSON to stdout, and puts in the commas. Each call takes the key of its member, which is
 * NULL in an array, at the top, and after json_key. Closing the outermost container ends
 * the line. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "base/span.h"

#include <stdint.h>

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

/* For a writer of another kind of value, which prints it next. */
void json_start_value(const char *key);

#endif
