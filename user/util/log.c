#include "util/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

static void write_message(const char *level, const char *format, va_list args)
{
    char *message, *rest;

    if (vasprintf(&message, format, args) < 0)
        out_of_memory();
    rest = message;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *safe = text__printable(line);

        if (line == message)
            fprintf(stderr, "profagg: %s%s\n", level, safe);
        else
            fprintf(stderr, "  %s\n", safe);
        free(safe);
    }
    free(message);
}

#define DEFINE_LOG(function, level)                                                                \
    void function(const char *format, ...)                                                         \
    {                                                                                              \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        write_message(level, format, args);                                                        \
        va_end(args);                                                                              \
    }

DEFINE_LOG(log__error, "error: ")
DEFINE_LOG(log__warning, "warning: ")
DEFINE_LOG(log__info, "")
