#include "cli/perf_options.h"

#define FIELD(name) offsetof(struct perf_options, name)
#define IGNORED OPTION_FLAG, FIELD(ignored), .help = NULL
#define IGNORED_WITH_VALUE OPTION_TEXT, FIELD(ignored_value), .help = NULL
#define REFUSED(why) OPTION_FLAG, FIELD(given[why]), .help = NULL
#define REFUSED_WITH_VALUE(why) OPTION_TEXT, FIELD(values[why]), .help = NULL

const struct option_spec perf_option_specs[] = {
    {'B', "no-buildid", IGNORED},
    {'N', "no-buildid-cache", IGNORED},
    {'P', "period", IGNORED},
    {'R', "raw-samples", IGNORED},
    {'s', "stat", IGNORED},
    {'T', "timestamp", IGNORED},
    {'v', "verbose", IGNORED},
    {'z', "compression-level", IGNORED},
    {0, "buildid-all", IGNORED},
    {0, "buildid-mmap", IGNORED},
    {0, "no-bpf-event", IGNORED},
    {0, "no-buffering", IGNORED},
    {0, "sample-cpu", IGNORED},
    {'k', "clockid", IGNORED_WITH_VALUE},
    {'m', "mmap-pages", IGNORED_WITH_VALUE},
    {0, "proc-map-timeout", IGNORED_WITH_VALUE},
    {'b', "branch-any", REFUSED(REFUSAL_BRANCHES)},
    {'j', "branch-filter", REFUSED_WITH_VALUE(REFUSAL_BRANCHES)},
    {'D', "delay", REFUSED_WITH_VALUE(REFUSAL_DELAY)},
    {0, "filter", REFUSED_WITH_VALUE(REFUSAL_FILTER)},
    {0, "group", REFUSED(REFUSAL_GROUP)},
    {'i', "no-inherit", REFUSED(REFUSAL_NO_INHERIT)},
    {0, "per-thread", REFUSED(REFUSAL_NO_INHERIT)},
    {0, "switch-output", REFUSED(REFUSAL_ROTATION)},
    {0, "data", REFUSED(REFUSAL_SAMPLE_DATA)},
    {'W', "weight", REFUSED(REFUSAL_SAMPLE_DATA)},
    {'I', "intr-regs", REFUSED(REFUSAL_SAMPLE_DATA)},
    {'u', "uid", REFUSED_WITH_VALUE(REFUSAL_USER)},
    {0},
};

static const char *const reasons[REFUSAL_COUNT] = {
    [REFUSAL_BRANCHES] = "-b and -j have no counterpart: profagg reads no branch records, and its "
                         "compiler profiles need none",
    [REFUSAL_DELAY] = "--delay has no counterpart: start the command, then attach with -p",
    [REFUSAL_FILTER] = "--filter has no counterpart: choose the rows in 'profagg report' instead",
    [REFUSAL_GROUP] =
        "--group is not needed: adjacent events are grouped unless --no-group is given",
    [REFUSAL_NO_INHERIT] = "--no-inherit and --per-thread have no counterpart: -t records threads "
                           "without their children, and 'report --sort pid' tells processes apart",
    [REFUSAL_ROTATION] = "--switch-output has no counterpart: 'profagg daemon' writes a file for "
                         "each interval",
    [REFUSAL_SAMPLE_DATA] = "--data, --weight and --intr-regs have no counterpart: profagg keeps "
                            "counts, not single samples",
    [REFUSAL_USER] = "--uid has no counterpart: use -p \"$(pgrep -u USER)\", or -G with the user's "
                     "cgroup",
};

int perf_options__check(const struct perf_options *options, struct error *error)
{
    for (int i = 0; i < REFUSAL_COUNT; i++)
        if (options->given[i] || options->values[i])
            return error__usage(error, "perf's %s", reasons[i]);
    return 0;
}
