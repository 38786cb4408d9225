/* Adds the database's values and names to what cli/json.h writes. */
#ifndef CLI_DOCUMENTS_JSON_WRITER_H
#define CLI_DOCUMENTS_JSON_WRITER_H

#include "cli/json.h"
#include "database/collection.h"
#include "document/value.h"

/* As relaxed Extended JSON. A missing value gives null. */
void json_value(const char *key, struct value value);

/* A cluster time as a timestamp of Extended JSON, or null for 0. */
void json_moment(const char *key, uint64_t moment);

/* The members "collection" and "database". */
void json_collection(struct collection_name name);

#endif
