#include "cli/figure_options.h"

#define FIGURE(name) offsetof(struct figure_options, name)
#define FILTER(name) offsetof(struct filter_options, name)

const struct option_spec figure_option_specs[] = {
    {'e', "event", OPTION_TEXTS, FIGURE(events), "NAME,...",
     .help = "show only these events, in this order"},
    {0, "agg", OPTION_TEXTS, FIGURE(agg), "[EVENT=]RULE",
     .help = "how addresses become a value: sum (the default for time), max (for other events) "
             "or peak"},
    {0, "percent-type", OPTION_CHOICE, FIGURE(percent_type), "TYPE",
     .help = "global-period, global-hits, local-period or local-hits: a share of the total or of "
             "the samples, in the profile or in the function",
     .choices = percent_type_names},
    {0},
};

const struct option_spec filter_option_specs[] = {
    {'d', "object", OPTION_LIST, FILTER(objects), "NAME,...",
     .help = "only these programs and libraries, by path, file name or glob"},
    {0, "dsos", OPTION_LIST, FILTER(objects), .help = NULL},
    {'S', "symbol", OPTION_TEXTS, FILTER(symbols), "NAME,...",
     .help = "only these functions, by name or glob"},
    {0, "symbols", OPTION_TEXTS, FILTER(symbols), .help = NULL},
    {'c', "comm", OPTION_LIST, FILTER(comms), "NAME,...", .help = "only threads with these names"},
    {0, "comms", OPTION_LIST, FILTER(comms), .help = NULL},
    {0, "pid", OPTION_LIST, FILTER(pids), "PID,...", .help = "only these processes"},
    {0},
};
