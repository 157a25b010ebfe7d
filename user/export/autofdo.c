/* The text samples that AutoFDO's converters read: no ranges, the addresses, and no branches. */
#include "export/format.h"
#include "export/gcov.h"

/* The converters drop a function unless its counts add up to more than this. */
#define FUNCTION_FLOOR 10

static int prepare(struct export_job *job, struct error *error)
{
    struct binary *binary = job->binary;

    return binary__require_file(binary, "to work out the converter's addresses", error)
               ?: binary__require_lines(binary, error) ?: binary__read_units(binary, NULL, error);
}

static const struct segment *segment_of(const struct layout *layout, u64 address)
{
    vec_for_each (segment, &layout->segments)
        if (address - segment->address < segment->size)
            return segment;
    return NULL;
}

static void warn_of_old_converter(struct export_job *job)
{
    const struct compiled_function *hottest = binary__main_function(job->binary, job->event);

    if (hottest && (hottest->dwarf_version > 4 || hottest->compressed))
        export_job__warn(job,
                         "AutoFDO 0.19 writes an empty profile for the %s of %s; build with %s, or "
                         "use --format gcov or llvm, which need no converter",
                         hottest->compressed ? "compressed debug info" : "DWARF 5",
                         job->binary->path,
                         hottest->compressed ? "-gdwarf-4 -gz=none" : "-gdwarf-4");
    else if (hottest && gcov__version(hottest->compiler.version) > 1)
        export_job__warn(job,
                         "GCC %u cannot read what create_gcov 0.19 writes; use a later converter, "
                         "or --format gcov, which needs none",
                         hottest->compiler.version);
    if (job->binary->totals[job->event].samples <= FUNCTION_FLOOR)
        export_job__warn(job, "the converters drop every function with %d samples or fewer",
                         FUNCTION_FLOOR);
}

static int write_samples(struct export_job *job, FILE *out, struct error *error)
{
    const struct binary *binary = job->binary;
    int convention = job->options->addresses;
    bool conventions_differ = false;

    fprintf(out, "0\n%zu\n", binary__counted_addresses(binary, job->event));
    for (size_t i = 0; i < binary->addresses.count; i++) {
        u64 address = binary->addresses.items[i].address, in_image, in_file;
        u64 count = binary__count(binary, i, job->event)->total;
        const struct segment *segment = segment_of(&binary->layout, address);

        if (!count)
            continue;
        if (!segment)
            return error__set(error, ESTALE,
                              "%s has no code at the sampled address 0x%" PRIx64
                              "; give the file that ran with --binary",
                              binary->path, address);
        in_image = address - binary->layout.segments.items[0].address;
        in_file = address - segment->address + segment->offset;
        conventions_differ = conventions_differ || in_image != in_file;
        fprintf(out, "%" PRIx64 ":%" PRIu64 "\n",
                convention == ADDRESSES_IN_FILE ? in_file : in_image, count);
    }
    fputs("0\n", out);
    if (conventions_differ && convention == NOT_CHOSEN)
        export_job__warn(job, "this binary's addresses differ between converters: these suit "
                              "AutoFDO 0.19, and later ones need --addresses file");
    if (convention != ADDRESSES_IN_FILE)
        warn_of_old_converter(job);
    return 0;
}

static char *next_command(const struct export_job *job, const char *file, const char *binary)
{
    const struct compiled_function *hottest = binary__main_function(job->binary, job->event);

    if (hottest && hottest->compiler.family == COMPILER_GCC)
        return xasprintf("create_gcov --profiler=text --use_lbr=false --binary=%s --profile=%s "
                         "--gcov=%s.afdo --gcov_version=%u",
                         binary, file, file, gcov__version(hottest->compiler.version));
    return xasprintf("create_llvm_prof --profiler=text --use_lbr=false --binary=%s --profile=%s "
                     "--format=text --out=%s.prof",
                     binary, file, file);
}

const struct export_format autofdo_format = {
    .one_binary = true,
    .prepare = prepare,
    .write = write_samples,
    .next_command = next_command,
};
