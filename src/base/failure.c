#include "base/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void failure_set(struct failure *failure, enum failure_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->kind = kind;
    failure->code = 0;
    failure->cure = CURE_NONE;
    failure->file[0] = '\0';
    failure->column = 0;
}

void failure_set_errno(struct failure *failure, const char *file)
{
    failure_set(failure, FAILURE_SYSTEM, "%s", strerror(errno));
    failure_at(failure, (struct place){file, PLACE_FILE, 0});
}

void failure_at(struct failure *failure, struct place place)
{
    if (failure->file[0])
        return;
    snprintf(failure->file, sizeof failure->file, "%s", place.file);
    failure->unit = place.unit;
    failure->position = place.position;
}

PRINTF_LIKE(3) static void append(char *text, size_t size, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

void failure_within(struct failure *failure, const char *format, ...)
{
    char message[sizeof failure->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message / 2, format, arguments);
    va_end(arguments);
    append(message, sizeof message, ": %s", failure->message);
    memcpy(failure->message, message, sizeof message);
}

struct failure_text failure_place_text(struct place place)
{
    struct failure_text out = {""};
    append(out.text, sizeof out.text, "%s", place.file);
    if (place.unit != PLACE_FILE)
        append(out.text, sizeof out.text, ": %s %llu", place.unit == PLACE_LINE ? "line" : "byte",
               (unsigned long long)place.position);
    return out;
}

struct failure_text failure_text(const struct failure *failure)
{
    struct failure_text out = {""};
    if (failure->file[0]) {
        out = failure_place_text((struct place){failure->file, failure->unit, failure->position});
        if (failure->column > 0)
            append(out.text, sizeof out.text, ", column %llu", (unsigned long long)failure->column);
        append(out.text, sizeof out.text, ": ");
    }
    append(out.text, sizeof out.text, "%s", failure->message);
    return out;
}
