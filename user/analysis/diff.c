#include "analysis/diff.h"

#include <math.h>
#include <string.h>

#include "analysis/sums.h"
#include "analysis/warnings.h"
#include "profile/event_match.h"

const char *const diff_side_names[2] = {"before", "after"};

static void take_warnings(struct diff *diff, int side)
{
    string_vec warnings = {0};

    warnings__list(diff->profiles[side], &warnings);
    vec_for_each (warning, &warnings)
        vec_push(&diff->warnings, xasprintf("%s: %s", diff_side_names[side], *warning));
    string_vec__free(&warnings);
}

static bool is_compared(const struct diff *diff, int side, u32 index)
{
    vec_for_each (event, &diff->events)
        if (event->index[side] == index)
            return true;
    return false;
}

/* A profile's sampled events that are not compared, as "cycles (cpu-clock), faults"; or NULL. */
static char *list_unpaired(const struct diff *diff, int side)
{
    const struct profile *profile = diff->profiles[side];
    char *list = NULL;

    for (u32 i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        bool explain = event->meaning != event->name;
        char *longer;

        if (!event__is_sampled(profile, i) || is_compared(diff, side, i))
            continue;
        longer =
            xasprintf("%s%s%s%s%s%s", list ? list : "", list ? ", " : "",
                      profile__string(profile, event->name), explain ? " (" : "",
                      explain ? profile__string(profile, event->meaning) : "", explain ? ")" : "");
        free(list);
        list = longer;
    }
    return list;
}

static int account_for_unpaired(struct diff *diff, struct error *error)
{
    char *lists[2] = {list_unpaired(diff, BEFORE), list_unpaired(diff, AFTER)};
    int result = 0;

    for (int side = 0; side < 2; side++)
        if (lists[side])
            vec_push(&diff->warnings, xasprintf("sampled only %s, and so not compared: %s",
                                                diff_side_names[side], lists[side]));
    if (!diff->events.count)
        result = error__set(error, EINVAL,
                            "the profiles have no event in common: the first sampled %s and the "
                            "second %s; record both with the same -e",
                            lists[BEFORE] ? lists[BEFORE] : "nothing",
                            lists[AFTER] ? lists[AFTER] : "nothing");
    free(lists[BEFORE]);
    free(lists[AFTER]);
    return result;
}

static int pair_events(struct diff *diff, const struct figure_options *options, struct error *error)
{
    const struct profile *before = diff->profiles[BEFORE], *after = diff->profiles[AFTER];
    u32 *matches = events__match(after, before);
    enum rule *rules = NULL;
    u32_vec chosen = {0};
    int result = events__select(before, &options->events, &chosen, error);

    if (!result)
        result = rules__choose(before, &options->agg, RULES_FOR_PEOPLE, &rules, error);
    for (size_t i = 0; !result && i < chosen.count; i++) {
        u32 index = chosen.items[i], match = matches[index];
        const char *name = profile__string(before, before->events.items[index].name);

        if (match != NONE && event__is_sampled(before, index) && event__is_sampled(after, match))
            vec_push(
                &diff->events,
                (struct diff_event){.name = name, .index = {index, match}, .rule = rules[index]});
        else if (options->events.count)
            result = error__set(
                error, EINVAL, "%s was not sampled in both profiles; choose another --event", name);
    }
    if (!result && !options->events.count)
        result = account_for_unpaired(diff, error);
    vec_free(&chosen);
    free(rules);
    free(matches);
    return result;
}

static void warn_of_raw_events(struct diff *diff)
{
    const struct profile *before = diff->profiles[BEFORE], *after = diff->profiles[AFTER];

    if (strcmp(profile__string(before, before->host), profile__string(after, after->host)) == 0)
        return;
    vec_for_each (event, &diff->events)
        if (event__is_raw(before, event->index[BEFORE]))
            vec_push(&diff->warnings,
                     xasprintf("%s is compared between hosts by its raw code, which is right only "
                               "if they have the same CPU model",
                               event->name));
}

/* Where a row's or function's two tallies of an event are. */
static size_t slot(const struct diff *diff, u32 number, size_t event)
{
    return (number * diff->events.count + event) * 2;
}

static bool has_samples(const struct diff *diff, int side, const struct tally *by_event)
{
    vec_for_each (event, &diff->events)
        if (by_event[event->index[side]].samples || by_event[event->index[side]].total)
            return true;
    return false;
}

static const struct diff_row *find_row(struct diff *diff, struct keyset *rows,
                                       struct keyset *functions, int side, u32 index)
{
    const struct profile *profile = diff->profiles[side];
    const struct profile_location *location = &profile->locations.items[index];
    struct diff_key key = diff_keys__of(diff->keys, side, index, diff->level);
    bool added;
    u32 number = keyset__add(rows, &key, &added);
    struct diff_row *row;

    if (added) {
        struct diff_key function = {.object = key.object, .symbol = key.symbol};

        vec_push(&diff->rows,
                 (struct diff_row){.file = "",
                                   .symbol = diff_keys__string(diff->keys, key.symbol),
                                   .number = number,
                                   .function = keyset__add(functions, &function, NULL)});
        vec_resize(&diff->of_row, slot(diff, number + 1, 0));
        vec_resize(&diff->of_function, slot(diff, keyset__count(functions), 0));
    }
    row = &diff->rows.items[number];
    row->object = profile__string(profile, profile->objects.items[location->object].path);
    if (diff->level == DIFF_BY_LINE && location->frame_count) {
        row->file = profile__string(profile, profile->frames.items[location->first_frame].file);
        row->line[side] = profile->frames.items[location->first_frame].line;
    }
    return row;
}

static void add_side(struct diff *diff, struct keyset *rows, struct keyset *functions, int side)
{
    const struct profile *profile = diff->profiles[side];
    struct tally *sums = sums__by_location(profile, NULL);
    bool has_lines = false;

    for (u32 location = 0; location < profile->locations.count; location++) {
        const struct tally *by_event = &sums[location * profile->events.count];
        const struct diff_row *row;

        if (!has_samples(diff, side, by_event))
            continue;
        row = find_row(diff, rows, functions, side, location);
        has_lines = has_lines || row->line[side];
        for (size_t i = 0; i < diff->events.count; i++) {
            struct diff_event *event = &diff->events.items[i];
            const struct tally *tally = &by_event[event->index[side]];

            tally__add(&event->totals[side], tally);
            tally__add(&diff->of_row.items[slot(diff, row->number, i) + side], tally);
            tally__add(&diff->of_function.items[slot(diff, row->function, i) + side], tally);
        }
    }
    if (diff->level == DIFF_BY_LINE && !has_lines)
        vec_push(&diff->warnings,
                 xasprintf("%s: no sample has a line; build with -g, or name that build with "
                           "--binary",
                           diff_side_names[side]));
    free(sums);
}

static int compare_rows(const void *left, const void *right)
{
    const struct diff_row *a = left, *b = right;

    return a->distance != b->distance ? COMPARE(b->distance, a->distance)
                                      : COMPARE(a->number, b->number);
}

static void make_rows(struct diff *diff)
{
    struct keyset *rows = keyset__new(sizeof(struct diff_key));
    struct keyset *functions = keyset__new(sizeof(struct diff_key));

    diff->keys = diff_keys__new(diff->profiles, &diff->warnings);
    add_side(diff, rows, functions, BEFORE);
    add_side(diff, rows, functions, AFTER);
    keyset__free(functions);
    keyset__free(rows);
    vec_for_each (row, &diff->rows)
        row->distance = fabs(diff__change(diff, row, 0).delta);
    vec_sort(&diff->rows, compare_rows);
}

int diff__new(const struct profile *before, const struct profile *after, enum diff_level level,
              const struct figure_options *options, struct diff **diff, struct error *error)
{
    struct diff *made;
    int result;

    *diff = NULL;
    if (percent_type__is_local(options->percent_type) && level != DIFF_BY_LINE)
        return error__usage(error, "--percent-type %s needs --sort line",
                            percent_type_names[options->percent_type]);
    if (before->stacks == STACKS_CALLS || after->stacks == STACKS_CALLS)
        return error__set(error, EINVAL,
                          "diff compares samples, and the %s profile holds traced calls; use "
                          "'profagg report' on it",
                          before->stacks == STACKS_CALLS ? "first" : "second");
    made = xcalloc(1, sizeof(*made));
    *made = (struct diff){
        .profiles = {before, after}, .level = level, .percent_type = options->percent_type};
    take_warnings(made, BEFORE);
    take_warnings(made, AFTER);
    result = pair_events(made, options, error);
    if (result) {
        diff__free(made);
        return result;
    }
    warn_of_raw_events(made);
    make_rows(made);
    *diff = made;
    return 0;
}

void diff__free(struct diff *diff)
{
    if (!diff)
        return;
    diff_keys__free(diff->keys);
    vec_free(&diff->events);
    vec_free(&diff->rows);
    vec_free(&diff->of_row);
    vec_free(&diff->of_function);
    string_vec__free(&diff->warnings);
    free(diff);
}

struct change diff__change(const struct diff *diff, const struct diff_row *row, size_t event)
{
    const struct tally *totals = diff->events.items[event].totals, *wholes = totals;
    const struct tally *parts = row ? &diff->of_row.items[slot(diff, row->number, event)] : totals;
    enum rule rule = row ? diff->events.items[event].rule : RULE_SUM;
    struct sampled sides[2];
    struct change change;
    double before, after;

    if (row && percent_type__is_local(diff->percent_type))
        wholes = &diff->of_function.items[slot(diff, row->function, event)];
    for (int side = 0; side < 2; side++) {
        sides[side] = (struct sampled){parts[side], wholes[side]};
        change.tally[side] = parts[side];
        change.value[side] = tally__value(&parts[side], rule);
        change.percent[side] = tally__percent(&parts[side], &wholes[side], diff->percent_type);
    }
    change.delta = change.percent[AFTER] - change.percent[BEFORE];
    change.delta_noise = noise__of_percent(sides, diff->percent_type);
    change.delta_is_noise = fabs(change.delta) <= change.delta_noise;

    before = (double)change.value[BEFORE];
    after = (double)change.value[AFTER];
    change.ratio = before > 0 ? after / before : after > 0 ? INFINITY : 1;
    sides[BEFORE].whole = totals[BEFORE];
    sides[AFTER].whole = totals[AFTER];
    change.ratio_is_noise = fabs(after - before) <= noise__of_value(sides, rule);
    return change;
}
