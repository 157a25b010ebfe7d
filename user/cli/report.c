#include "output/report.h"
#include "cli/figure_options.h"
#include "cli/input.h"
#include "cli/terminal_options.h"
#include "util/log.h"

struct settings {
    struct input_options input;
    struct naming_options naming;
    struct report_options report;
    struct terminal_options terminal;
    bool json, csv;
    bool children; /* the default, but perf's users type it */
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec row_specs[] = {
    {'s', "sort", OPTION_LIST, FIELD(report.sort), "KEY,...",
     .help = "what a row is: symbol (the default), line, ip, object, comm, pid or cgroup. Traced "
             "calls also take an order: count, total (the default), mean, stddev, min, max, self, "
             "self-mean, self-stddev, self-min, self-max, unwound or unfinished"},
    {0, "inline", OPTION_FLAG, FIELD(report.inlined),
     .help = "charge samples to the inlined function, not the one it is inlined into"},
    {0, "percent-limit", OPTION_PERCENT, FIELD(report.percent_limit), "PERCENT",
     .help = "leave out rows and branches that are smaller in every event"},
    {0},
};

static const struct option_spec stack_specs[] = {
    {0, "callers", OPTION_FLAG, FIELD(report.callers),
     .help = "show under each function the paths that lead to it"},
    {0, "callees", OPTION_FLAG, FIELD(report.callees),
     .help = "show under each function what it calls"},
    {0, "tree", OPTION_FLAG, FIELD(report.tree),
     .help = "show one tree, from the outermost callers"},
    {0, "no-children", OPTION_FLAG, FIELD(report.no_children),
     .help = "count only each function's own samples"},
    {0, "children", OPTION_FLAG, FIELD(children), .help = NULL},
    {0},
};

static const struct option_spec format_specs[] = {
    {0, "json", OPTION_FLAG, FIELD(json), .help = "write JSON"},
    {0, "csv", OPTION_FLAG, FIELD(csv), .help = "write CSV"},
    {0},
};

static int write_report(const struct report *report, const struct settings *settings,
                        struct error *error)
{
    if (settings->json) {
        report__write_json(report, stdout);
    } else if (settings->csv) {
        if (report->branches)
            return error__usage(error, "CSV holds no trees of samples; use --json, or 'profagg "
                                       "export --format folded'");
        vec_for_each (warning, &report->warnings)
            log__warning("%s", *warning);
        report__write_csv(report, stdout);
    } else {
        struct terminal terminal = terminal__open(&settings->terminal);

        report__write_text(report, &terminal, SIZE_MAX);
        terminal__close(&terminal);
    }
    return 0;
}

static int run(void *context, char **operands __attribute__((unused)), struct error *error)
{
    struct settings *settings = context;
    struct profile *profile = NULL;
    struct report *report = NULL;
    bool uses_lines;
    int result;

    if (settings->json && settings->csv)
        return error__usage(error, "choose one of --json and --csv");
    result = report_options__check(&settings->report, &uses_lines, error);
    if (result)
        return result;
    settings->naming.no_lines |= !uses_lines;
    settings->report.order_by_self = settings->json || settings->csv;
    result = input__load(&settings->input, &settings->naming, &profile, error);
    if (!result)
        result = report__new(profile, &settings->report, &report, error);
    if (!result)
        result = write_report(report, settings, error);
    report__free(report);
    profile__free(profile);
    return result;
}

const struct command report_command = {
    .name = "report",
    .summary = "show where the samples or the traced time went",
    .usage = "[-i FILE|DIR] [--sort KEY,...] [--json | --csv] [OPTIONS]",
    .description =
        "Lists a profile by function, line, address, object or process, with every event side by "
        "side. Each event has a percentage, which always comes from sums, and a value, which "
        "orders "
        "the rows: the sum over the row's addresses for cycles and clocks, and the largest of them "
        "for other events.\n"
        "A profile with call stacks also has a Children column, with all that a function called, "
        "and trees. A profile from 'profagg calls' has the statistics of each function and of each "
        "path of calls.",
    .examples = "# The hottest functions\n"
                "profagg report\n"
                "# The lines of one function, as shares of that function\n"
                "profagg report --sort line --symbol parse --percent-type local-period\n"
                "# Each process's libraries, with every event added up\n"
                "profagg report --sort comm,pid,object --agg sum\n"
                "# Who calls malloc, in a profile recorded with -g\n"
                "profagg report --symbol malloc --callers\n"
                "# The slowest single calls, in a profile from 'profagg calls'\n"
                "profagg report --sort max",
    .groups =
        (const struct option_group[]){
            {"Input", input_option_specs, FIELD(input)},
            {"Rows", row_specs, 0},
            {"Numbers", figure_option_specs, FIELD(report.figures)},
            {"Filters", filter_option_specs, FIELD(report.filter)},
            {"Call stacks", stack_specs, 0},
            {"Format", format_specs, 0},
            {"Terminal", terminal_option_specs, FIELD(terminal)},
            {"Names and lines", naming_option_specs, FIELD(naming)},
            {0},
        },
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.report.percent_limit = NO_PERCENT_LIMIT},
    .run = run,
};
