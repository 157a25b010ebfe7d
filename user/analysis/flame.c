#include "analysis/flame.h"

#include <string.h>

#include "analysis/flame_tree.h"
#include "analysis/sums.h"
#include "analysis/warnings.h"
#include "util/saturate.h"

/* A profile, and where its parts go in the flame. */
struct side {
    const struct profile *profile;
    struct tally *totals; /* by event */
    u32 *columns;         /* by event: its place in the flame's events, or NONE */
    u32_vec ends;         /* by cell or call: its node */
};

static const char *contents_of(const struct profile *profile)
{
    return profile->stacks == STACKS_CALLS  ? "traced calls"
           : profile->stacks == STACKS_NONE ? "samples without call stacks"
                                            : "samples with call stacks";
}

static void add_event(struct flame *flame, const char *name, bool nanoseconds)
{
    string_id id = keyset__add(flame->strings, name, NULL);

    vec_push(&flame->events, (struct flame_event){.name = id, .nanoseconds = nanoseconds});
}

/* The baseline's event that measures the same and has samples, by preference of the same name. */
static u32 counterpart(const struct side *baseline, const struct profile *profile, u32 event)
{
    const struct profile_event *wanted = &profile->events.items[event];
    const struct profile *other = baseline->profile;
    u32 found = NONE;

    for (u32 i = 0; i < other->events.count; i++) {
        if (!baseline->totals[i].total || baseline->columns[i] != NONE ||
            strcmp(profile__string(other, other->events.items[i].meaning),
                   profile__string(profile, wanted->meaning)) != 0)
            continue;
        if (found == NONE || strcmp(event__name(other, i), event__name(profile, event)) == 0)
            found = i;
    }
    return found;
}

static void offer_event(struct flame *flame, struct side *sides, u32 event)
{
    const struct profile *profile = flame->profile;
    const char *name = event__name(profile, event);
    u32 other;

    if (!event__is_sampled(profile, event))
        return;
    if (!sides[FLAME_PROFILE].totals[event].total) {
        vec_push(&flame->warnings, xasprintf("%s is left out: it has no samples", name));
        return;
    }
    if (flame->has_baseline) {
        other = counterpart(&sides[FLAME_BASELINE], profile, event);
        if (other == NONE) {
            vec_push(&flame->warnings,
                     xasprintf("%s is left out: the baseline has no samples of it", name));
            return;
        }
        sides[FLAME_BASELINE].columns[other] = flame->events.count;
    }
    sides[FLAME_PROFILE].columns[event] = flame->events.count;
    add_event(flame, name, event__in_nanoseconds(profile, event));
}

static int choose_events(struct flame *flame, struct side *sides, const string_vec *lists,
                         struct error *error)
{
    u32_vec chosen = {0};
    int result = events__select(flame->profile, lists, &chosen, error);

    vec_for_each (event, &chosen)
        offer_event(flame, sides, *event);
    vec_free(&chosen);
    if (flame->profile->stacks == STACKS_CALLS)
        add_event(flame, "duration", true);
    if (result || flame->events.count)
        return result;
    if (flame->has_baseline)
        return error__set(error, ENODATA,
                          "no event has samples in both profiles; record both with the same -e");
    return error__set(error, ENODATA,
                      "there are no samples to draw; record for longer or at a higher rate");
}

static void add_cells(struct flame *flame, const struct side *side, enum flame_side which)
{
    for (size_t i = 0; i < side->profile->cells.count; i++) {
        const struct profile_cell *cell = &side->profile->cells.items[i];
        u32 column = side->columns[cell->event], node = side->ends.items[i];

        if (column == NONE)
            continue;
        flame->events.items[column].sides[which].amounts.items[node] += cell->total;
        flame->events.items[column].sides[which].samples.items[node] += cell->samples;
    }
}

/*
 * A node is as wide as its calls took. Where its callees took longer, as they can when some of its
 * own calls never returned, it is as wide as they are. Returns the root's width.
 */
static u64 add_calls(struct flame *flame, const struct side *side, struct flame_series *series)
{
    u64 *below = xcalloc(flame->nodes.count, sizeof(*below)), width;

    vec_resize(&series->calls, flame->nodes.count);
    for (size_t i = 0; i < side->profile->calls.count; i++) {
        struct call_stats **stats = &series->calls.items[side->ends.items[i]];

        if (!*stats)
            *stats = xcalloc(1, sizeof(**stats));
        call_stats__merge(*stats, &side->profile->calls.items[i].stats);
    }
    for (size_t node = flame->nodes.count - 1; node; node--) {
        const struct call_stats *stats = series->calls.items[node];
        u128 duration = stats ? stats->duration.sum : 0;
        u32 parent = flame->nodes.items[node].parent;

        width = max_u64(duration > UINT64_MAX ? UINT64_MAX : duration, below[node]);
        series->amounts.items[node] = width - below[node];
        series->samples.items[node] = stats ? stats->count : 0;
        below[parent] = saturating_add(below[parent], width);
    }
    width = below[0];
    free(below);
    return width;
}

static int add_numbers(struct flame *flame, const struct side *side, enum flame_side which,
                       struct error *error)
{
    vec_for_each (event, &flame->events) {
        vec_resize(&event->sides[which].amounts, flame->nodes.count);
        vec_resize(&event->sides[which].samples, flame->nodes.count);
    }
    if (side->profile->stacks != STACKS_CALLS)
        add_cells(flame, side, which);
    else if (!add_calls(flame, side, &flame->events.items[0].sides[which]))
        return error__set(error, ENODATA, "there is nothing to draw: no call in the %s returned",
                          which == FLAME_BASELINE ? "baseline" : "profile");
    return 0;
}

static void list_warnings(struct flame *flame, const struct profile *baseline)
{
    string_vec of_baseline = {0};

    warnings__list(flame->profile, &flame->warnings);
    if (baseline)
        warnings__list(baseline, &of_baseline);
    vec_for_each (warning, &of_baseline)
        vec_push(&flame->warnings, xasprintf("in the baseline: %s", *warning));
    string_vec__free(&of_baseline);
    if (flame->profile->stacks == STACKS_NONE)
        vec_push(
            &flame->warnings,
            xstrdup("the profile has no call stacks, so no callers are shown; record with -g"));
}

static struct side side_of(const struct profile *profile)
{
    struct side side = {profile, sums__by_event(profile),
                        .columns = xcalloc(profile->events.count, sizeof(u32))};

    for (size_t event = 0; event < profile->events.count; event++)
        side.columns[event] = NONE;
    return side;
}

static int fill(struct flame *flame, const struct flame_query *query, struct error *error)
{
    struct side sides[FLAME_SIDES] = {0};
    struct flame_tree *tree = flame_tree__new(flame, query->sources);
    size_t count = query->baseline ? FLAME_SIDES : 1;
    int result;

    sides[FLAME_PROFILE] = side_of(flame->profile);
    if (query->baseline)
        sides[FLAME_BASELINE] = side_of(query->baseline);
    list_warnings(flame, query->baseline);
    result = choose_events(flame, sides, query->events, error);
    for (size_t i = 0; i < count && !result; i++)
        flame_tree__add(tree, sides[i].profile, &sides[i].ends);
    flame_tree__free(tree);
    for (size_t i = 0; i < count; i++) {
        if (!result)
            result = add_numbers(flame, &sides[i], i, error);
        free(sides[i].totals);
        free(sides[i].columns);
        vec_free(&sides[i].ends);
    }
    return result;
}

int flame__new(const struct profile *profile, const struct flame_query *query, struct flame **flame,
               struct error *error)
{
    int result;

    *flame = NULL;
    if (query->baseline && strcmp(contents_of(profile), contents_of(query->baseline)) != 0)
        return error__set(error, EINVAL,
                          "the profile has %s, but the baseline has %s; record both the same way",
                          contents_of(profile), contents_of(query->baseline));
    *flame = xcalloc(1, sizeof(**flame));
    **flame = (struct flame){profile, query->baseline != NULL, .strings = keyset__new(0)};
    keyset__add((*flame)->strings, "", NULL);
    result = fill(*flame, query, error);
    if (result) {
        flame__free(*flame);
        *flame = NULL;
    }
    return result;
}

static void series__clear(struct flame_series *series)
{
    vec_for_each (stats, &series->calls)
        free(*stats);
    vec_free(&series->calls);
    vec_free(&series->amounts);
    vec_free(&series->samples);
}

void flame__free(struct flame *flame)
{
    if (!flame)
        return;
    vec_for_each (event, &flame->events)
        for (size_t side = 0; side < FLAME_SIDES; side++)
            series__clear(&event->sides[side]);
    keyset__free(flame->strings);
    vec_free(&flame->functions);
    vec_free(&flame->sites);
    vec_free(&flame->nodes);
    vec_free(&flame->events);
    string_vec__free(&flame->warnings);
    free(flame);
}
