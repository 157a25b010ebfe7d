#include "collect/calls.h"

#include "cli/record_options.h"
#include "output/summary.h"
#include "profile/file.h"
#include "symbols/probe_names.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/outfile.h"
#include "util/saturate.h"
#include "util/signals.h"

struct settings {
    struct tracer_options tracer;
    struct target_options target;
    const char *output;
    bool quiet;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec function_options[] = {
    {'f', "function", OPTION_TEXTS, FIELD(tracer.globs), "GLOB",
     .help = "time the functions that match, by plain, demangled or mangled name; may be repeated"},
    {0, "binary", OPTION_TEXTS, FIELD(tracer.binaries), "PATH",
     .help = "the library or program that has them; may be repeated (default: the target's "
             "program)"},
    {0, "debug-dir", OPTION_TEXTS, FIELD(tracer.debug_dirs), "DIR",
     .help = "look here for the symbols of a stripped file, before /usr/lib/debug"},
    {0, "max-functions", OPTION_NUMBER, FIELD(tracer.max_functions), "N",
     .help = "refuse globs that match more functions than this (default: 500)", .min = 1,
     .max = TRACER_MAX_FUNCTIONS},
    {0},
};

static const struct option_spec target_options[] = {
    {'p', "pid", OPTION_LIST, FIELD(target.pids), "PID,...",
     .help = "running processes, with their threads and the children that they start"},
    {'t', "tid", OPTION_LIST, FIELD(target.tids), "TID,...",
     .help = "running threads, and no others"},
    {'a', "all-cpus", OPTION_FLAG, FIELD(target.all_cpus),
     .help = "every process that runs the code of --binary"},
    {'C', "cpu", OPTION_LIST, FIELD(target.cpus), "CPUS", .help = NULL},
    {'G', "cgroup", OPTION_TEXT, FIELD(target.cgroup), "CGROUP", .help = NULL},
    {'d', "duration", OPTION_DURATION, FIELD(target.duration), "TIME",
     .help = "stop after this long, such as 30s or 5m", .min = MILLISECOND},
    {0},
};

static const struct option_spec recording_options[] = {
    {'o', "output", OPTION_TEXT, FIELD(output), "FILE",
     .help = "where to write the profile (default: " PROFILE_DEFAULT_PATH ")"},
    {'q', "quiet", OPTION_FLAG, FIELD(quiet), .help = "show no summary"},
    {0, "table-size", OPTION_NUMBER, FIELD(tracer.table_size), "PATHS",
     .help = "paths of calls that the kernel holds, over all live threads (default: 32768)",
     .min = 1, .max = TRACER_MAX_TABLE_SIZE},
    {0, "single-probes", OPTION_FLAG, FIELD(tracer.single_probes),
     .help = "place probes one by one, as on kernels before 6.10"},
    {0},
};

static int split_globs(string_vec *lists, struct error *error)
{
    string_vec globs = {0};

    vec_for_each (list, lists)
        globs__split(*list, &globs);
    string_vec__free(lists);
    *lists = globs;
    return globs.count ? 0
                       : error__usage(error, "name the functions to time, such as -f 'parse_*'");
}

static int resolve_target(const struct target_options *options, char **operands,
                          struct target *target, struct error *error)
{
    int result = target_options__resolve(options, operands, target, error);

    if (result)
        return result;
    if (options->cpus.count || options->cgroup)
        return error__usage(error, "probes belong to processes, so -C and -G cannot limit them; "
                                   "give a command, -p, -t or -a");
    if (target->kind == TARGET_CPUS && !options->all_cpus)
        return error__usage(error, "give a command to run, or -p with a process");
    return 0;
}

/* Returns the command's status. */
static int trace(struct tracer *tracer, const struct settings *settings, struct outfile *file,
                 struct error *error)
{
    u64 duration = settings->target.duration, now;
    const struct profile *profile;
    int signals = -1, result = signals__open(&signals, error), status;

    if (!result)
        result = tracer__start(tracer, error);
    now = clock__monotonic();
    if (!result)
        tracer__run(tracer, signals, duration ? saturating_add(now, duration) : UINT64_MAX);
    file__close(&signals);
    if (result)
        return result;
    profile = tracer__stop(tracer);
    result = profile_file__write(profile, outfile__stream(file), error);
    if (!result)
        result = outfile__commit(file, error);
    status = tracer__finish_command(tracer);
    if (result)
        return result;
    if (!settings->quiet)
        summary__write(profile, settings->output, stderr);
    return status;
}

static int run(void *context, char **operands, struct error *error)
{
    struct settings *settings = context;
    struct target target = {0};
    struct tracer *tracer = NULL;
    struct outfile *file = NULL;
    int result = split_globs(&settings->tracer.globs, error);

    settings->tracer.target = &target;
    if (!result)
        result = resolve_target(&settings->target, operands, &target, error);
    if (!result)
        result = outfile__open(settings->output, PROFILE_FILE_MODE, &file, error);
    if (!result) {
        outfile__claim_stdout(file);
        result = tracer__new(&settings->tracer, &tracer, error);
    }
    if (!result)
        result = trace(tracer, settings, file, error);
    outfile__free(file);
    tracer__free(tracer);
    target__clear(&target);
    return result;
}

const struct command calls_command = {
    .name = "calls",
    .summary = "time every call of some functions",
    .usage = "-f GLOB [-f GLOB...] [OPTIONS] {[--] COMMAND... | -p PID,... | -t TID,... | -a}",
    .description =
        "Times each call of the matching functions with uprobes, and keeps in the kernel, for each "
        "path of timed calls, the count, the sum, minimum, maximum, mean and deviation of duration "
        "and self time, a histogram, and the thread and start of the longest and the shortest "
        "call. 'profagg report' and 'profagg flame' show them.\n"
        "Each call costs some microseconds; the summary says how many. Calls left by an exception "
        "or longjmp are counted apart. The exit status is the command's.",
    .examples = "# Time the parser of a program\n"
                "profagg calls -f 'parse_*' -- ./app input.txt\n"
                "# Time the methods of a class in a running server, for 30 seconds\n"
                "profagg calls -f 'db::Table::*' -p 1234 -d 30s\n"
                "# Time a function in a library\n"
                "profagg calls -f deflate --binary libz.so.1 -- git gc\n",
    .groups = (const struct option_group[]){{"What to time", function_options, 0},
                                            {"Target", target_options, 0},
                                            {"Recording", recording_options, 0},
                                            {0}},
    .runs_command = true,
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.tracer = {.max_functions = TRACER_DEFAULT_FUNCTIONS,
                                                    .table_size = TRACER_DEFAULT_TABLE_SIZE},
                                         .output = PROFILE_DEFAULT_PATH},
    .run = run,
};
