#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void set_message(struct error *error, bool usage, const char *format, va_list args)
{
    struct error fresh = {.usage = usage};

    vsnprintf(fresh.message, sizeof(fresh.message), format, args);
    *error = fresh;
}

int error__write(struct error *error, int code, bool usage, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_message(error, usage, format, args);
    va_end(args);
    return code < 0 ? code : -code;
}

int error__write_errno(struct error *error, const char *format, ...)
{
    int code = errno;
    va_list args;

    va_start(args, format);
    set_message(error, false, format, args);
    va_end(args);
    error__append(error, ": %s", strerror(code));
    return -code;
}

void error__append(struct error *error, const char *format, ...)
{
    size_t used = strlen(error->message);
    va_list args;

    va_start(args, format);
    vsnprintf(error->message + used, sizeof(error->message) - used, format, args);
    va_end(args);
}
