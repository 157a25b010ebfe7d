#include "export/format.h"

#include <stdarg.h>
#include <string.h>

#include "util/format.h"

void export_job__warn(struct export_job *job, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);
    vec_for_each (warning, &job->report->warnings) {
        if (strcmp(*warning, text) == 0) {
            free(text);
            return;
        }
    }
    vec_push(&job->report->warnings, text);
}

void export_job__warn_left_out(struct export_job *job, u64 samples, const char *why)
{
    u64 all = job->binary->totals[job->event].samples;

    if (samples && samples >= all / 100)
        export_job__warn(job, "%s of the %s samples of %s in %s are left out: %s",
                         format__count(samples).text, format__count(all).text,
                         event__name(job->profile, job->event), job->binary->path, why);
}
