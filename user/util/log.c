#include "util/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* `breaks` has the characters that start a new line. */
static void write_message(const char *level, const char *breaks, const char *format, va_list args)
{
    char *message, *rest;

    if (vasprintf(&message, format, args) < 0)
        out_of_memory();
    rest = message;
    for (char *line; (line = strsep(&rest, breaks));) {
        char *safe = text__printable(line);

        if (line == message)
            fprintf(stderr, "profagg: %s%s\n", level, safe);
        else
            fprintf(stderr, "  %s\n", safe);
        free(safe);
    }
    free(message);
}

#define DEFINE_LOG(function, level, breaks)                                                        \
    void function(const char *format, ...)                                                         \
    {                                                                                              \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        write_message(level, breaks, format, args);                                                \
        va_end(args);                                                                              \
    }

DEFINE_LOG(log__error, "error: ", "\n")
DEFINE_LOG(log__warning, "warning: ", "")
DEFINE_LOG(log__info, "", "")
