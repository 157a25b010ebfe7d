#include "cli/perf_options.h"
#include "cli/record_options.h"
#include "output/plan.h"
#include "output/status_line.h"
#include "output/summary.h"
#include "profile/file.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/outfile.h"
#include "util/signals.h"

#define DEFAULT_FREQUENCY 4000
#define STATUS_INTERVAL (SECOND / 2)

struct record_settings {
    struct target_options target;
    struct sampling_options sampling;
    struct naming_options naming;
    struct perf_options perf;
    const char *output, *sysfs;
    bool quiet, dry_run, json;
};

#define FIELD(name) offsetof(struct record_settings, name)

static const struct option_spec output_options[] = {
    {'o', "output", OPTION_TEXT, FIELD(output), "FILE",
     .help = "where to write the profile (default: " PROFILE_DEFAULT_PATH ")"},
    {'q', "quiet", OPTION_FLAG, FIELD(quiet), .help = "show no status line and no summary"},
    {0, "dry-run", OPTION_FLAG, FIELD(dry_run),
     .help = "print the groups that would be opened, and open nothing"},
    {0, "json", OPTION_FLAG, FIELD(json), .help = "with --dry-run: print them as JSON"},
    {0, "sysfs", OPTION_TEXT, FIELD(sysfs), "DIR",
     .help = "with --dry-run: plan for the machine whose /sys is DIR"},
    {0},
};

/* Returns when the target has ended, the time is up or a signal has come. */
static int wait_for_end(struct collector *collector, const struct record_settings *settings,
                        struct error *error)
{
    u64 start = clock__monotonic(), duration = settings->target.duration;
    u64 end = duration ? start + duration : UINT64_MAX;
    struct collector_status status;
    enum collector_wake wake;
    bool shown = false;
    int result;

    for (;;) {
        result = collector__run(collector, min_u64(end, clock__monotonic() + STATUS_INTERVAL),
                                &wake, error);
        if (result || wake != WAKE_DEADLINE || clock__monotonic() >= end)
            break;
        if (settings->quiet || !status_line__is_wanted())
            continue;
        collector__status(collector, &status);
        status_line__show(clock__monotonic() - start, status.samples, status.lost);
        shown = true;
    }
    collector__stop(collector);
    if (shown)
        status_line__clear();
    return result;
}

static int save(struct collector *collector, const struct record_settings *settings,
                struct outfile *file, struct error *error)
{
    struct profile *profile;
    int result = collector__take(collector, &profile, error);

    if (!result)
        result = profile_file__write(profile, outfile__stream(file), error);
    if (!result)
        result = outfile__commit(file, error);
    if (!result && !settings->quiet)
        summary__write(profile, settings->output, stderr);
    profile__free(profile);
    return result;
}

/* What was recorded before a failure is saved too. Returns the command's status if nothing fails.
 */
static int follow_and_save(struct collector *collector, const struct record_settings *settings,
                           struct outfile *file, struct error *error)
{
    int followed = wait_for_end(collector, settings, error);
    int saved = save(collector, settings, file, error);
    int status = collector__finish_command(collector);

    return saved ? saved : followed ? followed : status;
}

static int record(const struct record_settings *settings, const struct collector_options *options,
                  struct error *error)
{
    struct collector *collector;
    struct outfile *file;
    int signals = -1;
    int result = outfile__open(settings->output, PROFILE_FILE_MODE, &file, error);

    if (result)
        return result;
    outfile__claim_stdout(file);
    result = collector__new(options, &collector, error);
    if (!result)
        result = signals__open(&signals, error);
    if (!result)
        result = collector__watch(collector, signals, error);
    if (!result)
        result = collector__start(collector, error);
    if (!result)
        result = follow_and_save(collector, settings, file, error);
    collector__free(collector);
    file__close(&signals);
    outfile__free(file);
    return result;
}

static int run(void *opaque, char **operands, struct error *error)
{
    const struct record_settings *settings = opaque;
    struct target target;
    struct collector_options options = {.target = &target, .naming = &settings->naming};
    int result;

    if (!settings->dry_run && (settings->json || settings->sysfs))
        return error__usage(error, "--json and --sysfs go with --dry-run; for a profile as JSON, "
                                   "use 'profagg report --json'");
    result = target_options__resolve(&settings->target, operands, &target, error);
    if (!result)
        result = perf_options__check(&settings->perf, error);
    if (!result)
        result = sampling_options__resolve(&settings->sampling, DEFAULT_FREQUENCY, settings->sysfs,
                                           &options, error);
    if (!result && settings->dry_run)
        plan__write(options.plan, settings->json, stdout);
    else if (!result)
        result = record(settings, &options, error);
    plan__free(options.plan);
    target__clear(&target);
    return result;
}

const struct command record_command = {
    .name = "record",
    .summary = "sample a command, running processes or the whole machine",
    .usage = "[OPTIONS] [[--] COMMAND...]",
    .description =
        "Counts samples by address in the kernel, about 4,000 a second, and saves them with their "
        "names and lines in one file. A command is followed from its exec, with all its threads "
        "and children; next to another target it only sets how long to record.\n\n"
        "Recording ends when the command or the target exits, after --duration, or at Ctrl-C or "
        "SIGTERM, and the profile is always saved. A command that still runs is then sent SIGTERM. "
        "The exit status is the command's.",
    .examples = "# Two events, side by side\n"
                "sudo profagg record -e cycles,cache-misses -- ./app\n"
                "# A running process for 30 seconds, with call stacks\n"
                "sudo profagg record -g -d 30s -p 1234\n"
                "# Every page fault, exactly\n"
                "sudo profagg record -e page-faults -c 1 -- ./app\n"
                "# The whole machine, until Ctrl-C\n"
                "sudo profagg record\n",
    .groups =
        (const struct option_group[]){
            {"What to record", target_option_specs, FIELD(target)},
            {"Events and stacks", sampling_option_specs, FIELD(sampling)},
            {"Output", output_options, 0},
            {"Names", naming_option_specs, FIELD(naming)},
            {NULL, perf_option_specs, FIELD(perf)},
            {0},
        },
    .runs_command = true,
    .settings_size = sizeof(struct record_settings),
    .defaults = &(const struct record_settings){.output = PROFILE_DEFAULT_PATH},
    .run = run,
};
