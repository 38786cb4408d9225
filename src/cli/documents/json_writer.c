#include "cli/documents/json_writer.h"

#include "cli/documents/document_io.h"

void json_value(const char *key, struct value value)
{
    json_start_value(key);
    output_value(value.type == TYPE_MISSING ? NULL_VALUE : value, SYNTAX_RELAXED);
}

void json_collection(struct collection_name name)
{
    json_string("collection", span_of(name.name));
    json_text("database", name.database);
}

void json_moment(const char *key, uint64_t moment)
{
    uint64_t bytes = BSON_UINT64_TO_LE(moment);
    struct value timestamp = {BSON_TYPE_TIMESTAMP, {(const char *)&bytes, sizeof bytes}};
    json_value(key, moment ? timestamp : NULL_VALUE);
}
