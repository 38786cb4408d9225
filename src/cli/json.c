#include "cli/json.h"

#include "base/quote.h"
#include "cli/output.h"

static size_t depth;
static bool needs_comma;

void json_start_value(const char *key)
{
    output_string(needs_comma ? "," : "");
    needs_comma = true;
    if (!key)
        return;
    output_string("\"");
    output_string(key);
    output_string("\":");
}

static void open_container(const char *key, const char *bracket)
{
    json_start_value(key);
    output_string(bracket);
    needs_comma = false;
    depth++;
}

static void close_container(const char *bracket)
{
    output_string(bracket);
    needs_comma = --depth > 0;
    output_string(depth == 0 ? "\n" : "");
}

void json_open_object(const char *key)
{
    open_container(key, "{");
}

void json_close_object(void)
{
    close_container("}");
}

void json_open_array(const char *key)
{
    open_container(key, "[");
}

void json_close_array(void)
{
    close_container("]");
}

void json_key(struct span key)
{
    json_string(NULL, key);
    output_string(":");
    needs_comma = false;
}

void json_null(const char *key)
{
    json_start_value(key);
    output_string("null");
}

void json_bool(const char *key, bool value)
{
    json_start_value(key);
    output_string(value ? "true" : "false");
}

void json_number(const char *key, uint64_t number)
{
    json_start_value(key);
    output_number(number);
}

void json_string(const char *key, struct span string)
{
    json_start_value(key);
    static struct buffer quoted;
    quoted.length = 0;
    quote_add(&quoted, string, '"');
    output_span(buffer_span(&quoted));
}

void json_text(const char *key, const char *text)
{
    if (text && *text)
        json_string(key, span_of(text));
    else
        json_null(key);
}
