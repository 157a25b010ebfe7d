/* A pprof file: one part of any size. */
#include "export/format.h"
#include "export/pprof.h"

static int write_profile(struct export_job *job, FILE *out, struct error *error)
{
    struct pprof_options options = {.events = &job->events};
    pprof_part_vec parts = {0};
    int result = pprof__encode(job->profile, &options, &parts, error);

    vec_for_each (part, &parts)
        fwrite(part->data, part->size, 1, out);
    pprof_part_vec__free(&parts);
    return result;
}

static char *next_command(const struct export_job *job, const char *file, const char *binary)
{
    (void)job, (void)binary;
    return xasprintf("go tool pprof -top %s", file);
}

const struct export_format pprof_format = {
    .all_events = true,
    .binary_data = true,
    .write = write_profile,
    .next_command = next_command,
};
