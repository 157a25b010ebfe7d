#include "output/diff.h"

#include "analysis/grouping.h"
#include "cli/figure_options.h"
#include "cli/input.h"
#include "cli/terminal_options.h"
#include "profile/load.h"
#include "util/log.h"

struct period {
    const char *since, *until;
};

struct diff_settings {
    struct period period, base_period;
    string_vec sort;
    double percent_limit;
    bool significant, json, csv;
    struct figure_options figures;
    struct terminal_options terminal;
    struct naming_options naming;
};

#define FIELD(name) offsetof(struct diff_settings, name)

static const struct option_spec period_specs[] = {
    {0, "since", OPTION_TEXT, FIELD(period.since), "TIME",
     .help = "from a directory, only profiles that end after TIME: a duration ago, as in 10m, or a "
             "date and time, as in '2025-01-31 14:00'"},
    {0, "until", OPTION_TEXT, FIELD(period.until), "TIME",
     .help = "only those that start before TIME"},
    {0, "base-since", OPTION_TEXT, FIELD(base_period.since), "TIME",
     .help = "the start of another period for BEFORE"},
    {0, "base-until", OPTION_TEXT, FIELD(base_period.until), "TIME", .help = "its end"},
    {0},
};

static const struct option_spec row_specs[] = {
    {'s', "sort", OPTION_LIST, FIELD(sort), "KEY",
     .help = "compare by symbol (the default), line or object"},
    {0, "percent-limit", OPTION_PERCENT, FIELD(percent_limit), "PERCENT",
     .help = "hide rows whose share is below this on both sides"},
    {0, "significant", OPTION_FLAG, FIELD(significant),
     .help = "hide rows whose changes are all within sampling noise"},
    {0},
};

static const struct option_spec format_specs[] = {
    {0, "json", OPTION_FLAG, FIELD(json), .help = "write JSON"},
    {0, "csv", OPTION_FLAG, FIELD(csv), .help = "write CSV"},
    {0},
};

static int choose_level(const string_vec *words, enum diff_level *level, struct error *error)
{
    u32 keys = words->count ? 0 : KEY_SYMBOL;

    vec_for_each (word, words)
        if (!row_keys__add(&keys, *word) || keys & ~(KEY_OBJECT | KEY_SYMBOL | KEY_LINE))
            return error__usage(
                error, "diff cannot sort by '%.200s'; choose symbol, line or object", *word);
    *level = keys & KEY_LINE ? DIFF_BY_LINE : keys & KEY_SYMBOL ? DIFF_BY_SYMBOL : DIFF_BY_OBJECT;
    return 0;
}

/* A file that is compared with a directory's windows is a baseline, whenever it was recorded. */
static struct period period_of(const struct diff_settings *settings, char **paths, int side)
{
    if (side == BEFORE && (settings->base_period.since || settings->base_period.until))
        return settings->base_period;
    if (!profiles__is_directory(paths[side]) && profiles__is_directory(paths[!side]))
        return (struct period){0};
    return settings->period;
}

static int load_side(const struct diff_settings *settings, char **paths, int side,
                     struct profile **profile, struct error *error)
{
    struct period period = period_of(settings, paths, side);
    struct input_options input = {
        .paths = {.items = &paths[side], .count = 1}, .since = period.since, .until = period.until};

    return input__load(&input, &settings->naming, profile, error);
}

static void write_diff(const struct diff_settings *settings, char **paths, const struct diff *diff)
{
    struct diff_view view = {
        diff, {paths[BEFORE], paths[AFTER]}, settings->percent_limit, settings->significant};

    if (settings->json) {
        diff_view__write_json(&view, stdout);
    } else if (settings->csv) {
        vec_for_each (warning, &diff->warnings)
            log__warning("%s", *warning);
        diff_view__write_csv(&view, stdout);
    } else {
        struct terminal terminal = terminal__open(&settings->terminal);

        diff_view__write_text(&view, &terminal);
        terminal__close(&terminal);
    }
}

static int run(void *untyped, char **operands, struct error *error)
{
    struct diff_settings *settings = untyped;
    struct profile *profiles[2] = {0};
    enum diff_level level = DIFF_BY_SYMBOL;
    struct diff *diff = NULL;
    int result;

    if (!operands[0] || !operands[1] || operands[2])
        return error__usage(error, "name two profiles, as in: profagg diff before.data after.data");
    if (settings->json && settings->csv)
        return error__usage(error, "choose either --json or --csv");
    result = choose_level(&settings->sort, &level, error);
    settings->naming.no_lines |= level != DIFF_BY_LINE;
    for (int side = 0; !result && side < 2; side++)
        result = load_side(settings, operands, side, &profiles[side], error);
    if (!result)
        result =
            diff__new(profiles[BEFORE], profiles[AFTER], level, &settings->figures, &diff, error);
    if (!result)
        write_diff(settings, operands, diff);
    diff__free(diff);
    profile__free(profiles[BEFORE]);
    profile__free(profiles[AFTER]);
    return result;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "compare two profiles by function or line",
    .usage = "[OPTIONS] BEFORE AFTER",
    .description =
        "Shows what changed between two profiles, or directories of profiles, largest change "
        "first. "
        "They may be of different builds: functions are matched by name, and lines by their "
        "distance from the start of their function.\n\n"
        "Delta is the change in a row's share of the event. Value is the change in its own amount, "
        "which is the one to read if both runs did the same work. A change marked ~ is no larger "
        "than sampling alone could make it.",
    .examples = "# What did the new build change?\n"
                "profagg diff before.data after.data\n"
                "# Only the lines that really changed\n"
                "profagg diff --sort line --significant before.data after.data\n"
                "# A daemon's last hour against the hour before it\n"
                "profagg diff --base-since 2h --base-until 1h --since 1h windows windows",
    .groups =
        (const struct option_group[]){
            {"Rows", row_specs, 0},
            {"Figures", figure_option_specs, FIELD(figures)},
            {"Periods", period_specs, 0},
            {"Output", format_specs, 0},
            {NULL, terminal_option_specs, FIELD(terminal)},
            {"Names", naming_option_specs, FIELD(naming)},
            {0},
        },
    .has_operands = true,
    .settings_size = sizeof(struct diff_settings),
    .run = run,
};
