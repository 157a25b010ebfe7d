#include "analysis/report.h"

#include "analysis/warnings.h"

#define DEFAULT_BRANCH_LIMIT 0.5

/* `*order` is STAT_END if no statistic is named. */
static int parse_sort(const string_vec *words, u32 *keys, enum statistic *order,
                      struct error *error)
{
    string_vec key_words = {0}; /* borrows them */
    int result = 0;

    *order = STAT_END;
    vec_for_each (word, words) {
        enum statistic statistic;

        if (!statistic__parse(*word, &statistic))
            vec_push(&key_words, *word);
        else if (*order == STAT_END)
            *order = statistic;
        else
            result = error__usage(error, "--sort takes one statistic, not both %s and %s",
                                  statistic__name(*order), statistic__name(statistic));
    }
    if (!result && (result = row_keys__parse(&key_words, keys, error)))
        for (enum statistic i = 0; i < STAT_END; i++)
            error__append(error, "%s%s", i ? ", " : "\ntraced calls also sort by ",
                          statistic__name(i));
    *keys = row_keys__complete(*keys);
    vec_free(&key_words);
    return result;
}

static bool wants_branches(const struct report_options *options)
{
    return options->callers || options->callees || options->tree;
}

static bool is_by_function(u32 keys)
{
    return keys == row_keys__complete(KEY_SYMBOL);
}

static bool filters_code(const struct report_options *options)
{
    return options->filter.symbols.count || options->filter.objects.count;
}

static int check_options(const struct report_options *options, u32 *keys, enum statistic *order,
                         struct error *error)
{
    int result = parse_sort(&options->sort, keys, order, error);
    bool local = percent_type__is_local(options->figures.percent_type);

    if (result)
        return result;
    if (local && !(*keys & KEY_SYMBOL))
        return error__usage(error, "a local percentage is a share of a function; add symbol, line "
                                   "or ip to --sort");
    if (wants_branches(options) && local)
        return error__usage(error, "trees have global percentages only; leave out --percent-type");
    if (wants_branches(options) && !is_by_function(*keys))
        return error__usage(error, "trees are made of functions; use --sort symbol, and --pid or "
                                   "--comm to choose processes");
    if (options->tree && (options->callers || options->callees))
        return error__usage(error, "--tree shows every path; leave out --callers and --callees");
    if (options->tree && filters_code(options))
        return error__usage(error, "--tree shows every path; for part of it use --symbol with "
                                   "--callees instead");
    return 0;
}

int report_options__check(const struct report_options *options, bool *uses_lines,
                          struct error *error)
{
    enum statistic order;
    u32 keys = 0;
    int result = check_options(options, &keys, &order, error);

    *uses_lines = (keys & KEY_LINE) || options->inlined || wants_branches(options);
    return result;
}

static bool is_shown(const struct report *report, const struct row *row)
{
    const struct rows *rows = report->rows;
    double limit = report->options->percent_limit;

    vec_for_each (event, &report->columns) {
        if (rows__tallies(rows, row)[*event].samples && rows__percent(rows, row, *event) >= limit)
            return true;
        if (rows->query.children && rows__children(rows, row)[*event].samples &&
            rows__children_percent(rows, row, *event) >= limit)
            return true;
    }
    return false;
}

static void add_rows(struct report *report)
{
    const struct report_options *options = report->options;
    struct row_query query = {
        .keys = report->keys,
        .rules = report->rules,
        .events = &report->columns,
        .filter = report->filter,
        .percent_type = options->figures.percent_type,
        .inlined = options->inlined,
        .children = report->profile->stacks != STACKS_NONE && (report->keys & KEY_OBJECT) &&
                    (!options->no_children || options->callees || options->tree),
        .order_by_self = options->order_by_self || options->no_children,
    };
    size_t shown = 0;

    report->rows = rows__new(report->profile, &query);
    report->functions = report->rows->functions;
    for (size_t i = 0; i < report->rows->count; i++)
        if (is_shown(report, &report->rows->items[i]))
            report->rows->items[shown++] = report->rows->items[i];
    report->rows->count = shown;
}

static struct branch_range *add_for_each_row(struct report *report,
                                             void (*add)(struct branches *, const struct row *))
{
    struct branch_range *ranges = xcalloc(report->rows->count, sizeof(*ranges));

    for (size_t i = 0; i < report->rows->count; i++) {
        ranges[i].start = branches__count(report->branches);
        add(report->branches, &report->rows->items[i]);
        ranges[i].end = branches__count(report->branches);
    }
    return ranges;
}

static void add_branches(struct report *report)
{
    const struct report_options *options = report->options;

    report->branches = branches__new(
        report->rows, options->percent_limit < 0 ? DEFAULT_BRANCH_LIMIT : options->percent_limit);
    if (options->tree) {
        branches__add_whole_tree(report->branches);
        report->tree.end = branches__count(report->branches);
    }
    if (options->callers)
        report->callers = add_for_each_row(report, branches__add_callers);
    if (options->callees)
        report->callees = add_for_each_row(report, branches__add_callees);
}

static int add_samples(struct report *report, struct error *error)
{
    const struct profile *profile = report->profile;
    const struct figure_options *figures = &report->options->figures;
    int result;

    if (report->order != STAT_END)
        return error__usage(error,
                            "'%s' sorts the traced calls of 'profagg calls', and this profile has "
                            "samples; --agg and --event choose their order",
                            statistic__name(report->order));
    if (wants_branches(report->options) && profile->stacks == STACKS_NONE)
        return error__set(error, ENODATA, "the profile has no call stacks; record with -g");
    result = events__select(profile, &figures->events, &report->events, error);
    if (!result)
        result = rules__choose(profile, &figures->agg, RULES_FOR_PEOPLE, &report->rules, error);
    if (result)
        return result;
    vec_for_each (event, &report->events)
        if (event__is_sampled(profile, *event))
            vec_push(&report->columns, *event);
    ratios__find(profile, &report->columns, &report->ratios);
    add_rows(report);
    if (wants_branches(report->options))
        add_branches(report);
    return 0;
}

static int add_calls(struct report *report, struct error *error)
{
    const struct report_options *options = report->options;
    const struct figure_options *figures = &options->figures;
    struct call_query query = {report->keys, report->order == STAT_END ? STAT_TOTAL : report->order,
                               report->filter, options->percent_limit};

    if (options->callers || options->callees)
        return error__usage(error, "the profile has traced calls; --tree shows their paths");
    if (figures->events.count || figures->agg.count || figures->percent_type)
        return error__usage(error, "the profile has traced calls and no events; leave out --event, "
                                   "--agg and --percent-type");
    report->order = query.order;
    report->functions = functions__new(report->profile);
    call_rows__table(report->functions, &query, &report->call_table);
    if (is_by_function(report->keys) && !filters_code(options))
        call_rows__tree(report->functions, &query, &report->call_tree);
    return 0;
}

int report__new(const struct profile *profile, const struct report_options *options,
                struct report **report, struct error *error)
{
    struct report *made = xcalloc(1, sizeof(*made));
    int result = check_options(options, &made->keys, &made->order, error);

    *report = NULL;
    made->profile = profile;
    made->options = options;
    made->names = names__new(profile);
    if (!result)
        result = filter__new(profile, made->names, &options->filter, options->inlined,
                             &made->filter, error);
    if (!result)
        result =
            profile->stacks == STACKS_CALLS ? add_calls(made, error) : add_samples(made, error);
    if (result) {
        report__free(made);
        return result;
    }
    made->labels = labels__new(made->functions, made->names);
    (options->just_recorded ? warnings__list_outcome : warnings__list)(profile, &made->warnings);
    *report = made;
    return 0;
}

void report__free(struct report *report)
{
    if (!report)
        return;
    string_vec__free(&report->warnings);
    labels__free(report->labels);
    names__free(report->names);
    filter__free(report->filter);
    if (!report->rows) /* or else they are the rows' own */
        functions__free(report->functions);
    vec_free(&report->events);
    vec_free(&report->columns);
    free(report->rules);
    vec_free(&report->ratios);
    branches__free(report->branches);
    rows__free(report->rows);
    free(report->callers);
    free(report->callees);
    vec_free(&report->call_table);
    vec_free(&report->call_tree);
    free(report);
}
