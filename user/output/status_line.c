#include "output/status_line.h"

#include <string.h>
#include <unistd.h>

#include "output/terminal.h"
#include "util/clock.h"
#include "util/format.h"

#define ERASE_TO_END "\033[K"

bool status_line__is_wanted(void)
{
    const char *kind = getenv("TERM");

    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0) &&
           tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void status_line__show(u64 elapsed, u64 samples, u64 lost)
{
    char text[160];

    snprintf(text, sizeof(text),
             "profagg: recording for %" PRIu64 " s: %s samples, %s lost; "
             "Ctrl-C stops",
             elapsed / SECOND, format__count(samples).text, format__count(lost).text);
    /* The cursor goes back to the start, so the command's own output overwrites the line. */
    fprintf(stderr, "\r%.*s" ERASE_TO_END "\r",
            (int)min_u64(terminal__of(stderr).width - 1, sizeof(text)), text);
}

void status_line__clear(void)
{
    fputs(ERASE_TO_END, stderr);
}
