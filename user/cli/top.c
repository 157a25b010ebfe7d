#include "service/top.h"
#include "cli/record_options.h"
#include "util/clock.h"

#define DEFAULT_FREQUENCY 999
#define FIELD(name) offsetof(struct top_options, name)

struct settings {
    struct top_options top;
    struct sampling_options sampling;
    struct target_options target;
};

static const struct option_spec view_specs[] = {
    {0, "interval", OPTION_DURATION, FIELD(interval), "DURATION",
     .help = "the time between updates (default: 1s)", .min = 50 * MILLISECOND,
     .max = 3600 * SECOND},
    {0, "history", OPTION_DURATION, FIELD(history), "DURATION",
     .help = "show the samples of this much time (default: 10s)"},
    {0, "agg", OPTION_TEXTS, FIELD(view.agg), "[EVENT=]RULE",
     .help = "how addresses become a value: sum, max or peak, as in report"},
    {0, "source-dir", OPTION_TEXTS, FIELD(view.source_dirs), "DIR",
     .help = "look for source files in DIR too, as annotate does"},
    {0},
};

static int run(void *data, char **operands, struct error *error)
{
    const struct settings *settings = data;
    struct naming_options naming = settings->top.view.naming;
    struct target target = {0};
    struct collector_options recording = {.target = &target, .naming = &naming};
    int result;

    if (settings->top.history / settings->top.interval > TOP_MAX_INTERVALS)
        return error__usage(error, "--history may span at most %d intervals; raise --interval",
                            TOP_MAX_INTERVALS);
    /* Lines are read only for a function that is annotated. */
    naming.no_lines = true;
    result = target_options__resolve(&settings->target, operands, &target, error);
    if (!result)
        result = sampling_options__resolve(&settings->sampling, DEFAULT_FREQUENCY, NULL, &recording,
                                           error);
    if (!result && recording.stacks != STACKS_NONE)
        result = error__usage(error, "top shows no stacks; use 'profagg record -g' for those");
    if (!result)
        result = top__run(&settings->top, &recording, settings->target.duration, error);
    plan__free(recording.plan);
    target__clear(&target);
    return result;
}

const struct command top_command = {
    .name = "top",
    .summary = "show the hottest functions live, a column for each event",
    .usage = "[OPTIONS] [[--] COMMAND...]",
    .description =
        "Samples the whole machine at 999 Hz, unless given another target or rate, and shows the "
        "last ten seconds. Nothing is saved. A command's input and output are /dev/null, and it is "
        "ended when top is.\n"
        "Keys: s, left, right or 1 to 9 sort by another event; up and down select a function; a or "
        "Enter annotates it; p or Space pauses the view; z forgets the samples so far; q quits.",
    .examples = "# The whole machine\n"
                "profagg top -e cycles,cache-misses\n"
                "# One process, over the last minute\n"
                "profagg top -p 1234 --history 1m",
    .groups =
        (const struct option_group[]){
            {"The view", view_specs, offsetof(struct settings, top)},
            {"What to sample", sampling_option_specs, offsetof(struct settings, sampling)},
            {"What to profile", target_option_specs, offsetof(struct settings, target)},
            {"Where binaries are", naming_option_specs, offsetof(struct settings, top.view.naming)},
            {0}},
    .runs_command = true,
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.top = {.interval = SECOND, .history = 10 * SECOND}},
    .run = run,
};
