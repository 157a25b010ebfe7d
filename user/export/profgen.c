/* llvm-profgen's unsymbolized profile: each address as a range of its own, and no branches. */
#include "export/format.h"

static int prepare(struct export_job *job, struct error *error)
{
    return binary__require_lines(job->binary, error);
}

static int write_ranges(struct export_job *job, FILE *out, struct error *error)
{
    const struct binary *binary = job->binary;

    (void)error;
    fprintf(out, "%zu\n", binary__counted_addresses(binary, job->event));
    for (size_t i = 0; i < binary->addresses.count; i++) {
        u64 address = binary->addresses.items[i].address;
        u64 count = binary__count(binary, i, job->event)->total;

        if (count)
            fprintf(out, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n", address, address, count);
    }
    fputs("0\n", out);
    return 0;
}

static char *next_command(const struct export_job *job, const char *file, const char *binary)
{
    (void)job;
    return xasprintf("llvm-profgen --binary=%s --unsymbolized-profile=%s --use-offset=0 "
                     "--format=text --output=%s.prof",
                     binary, file, file);
}

const struct export_format profgen_format = {
    .one_binary = true,
    .prepare = prepare,
    .write = write_ranges,
    .next_command = next_command,
};
