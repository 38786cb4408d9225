#include "support/failure.h"

#include <stdarg.h>
#include <string.h>

void failure_set(struct failure *failure, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->code = code;
    failure->is_systems = false;
}

void failure_locate(struct failure *failure, const char *format, ...)
{
    struct failure cause = *failure;
    char place[sizeof cause.message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    failure_set(failure, cause.code, "%s: %s", place, cause.message);
    failure->is_systems = cause.is_systems;
}
