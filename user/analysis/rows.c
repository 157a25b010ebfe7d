#include "analysis/rows.h"

#include "analysis/paths.h"
#include "analysis/sums.h"
#include "util/indexes.h"
#include "util/ranking.h"

#define PREFETCH_DISTANCE 4

typedef VEC(struct tally) tally_vec;

/* What is needed only while rows are being made. */
struct maker {
    const struct profile *profile;
    const struct row_query *query;
    size_t events;
    struct grouping *grouping;
    row_vec items;
    tally_vec own;
    u32 process; /* of the cell whose stack is being followed */
};

static struct tally *tallies_at(tally_vec *tallies, size_t index, size_t events)
{
    if (tallies->count < (index + 1) * events)
        vec_resize(tallies, (index + 1) * events);
    return &tallies->items[index * events];
}

/* Adds one address's cells up for each owner first, since `max` is the largest such sum. */
static void add_address(struct maker *maker, const struct chains *cells, u32 location,
                        struct tally *sums)
{
    for (int pass = 0; pass < 2; pass++) {
        for (u32 i = cells->first[location]; i != NONE; i = cells->next[i]) {
            const struct profile_cell *cell = &maker->profile->cells.items[i];
            size_t owner = grouping__owner(maker->grouping, cell->process);
            struct tally *sum = &sums[owner * maker->events + cell->event];

            if (!pass) {
                tally__add_cell(sum, cell);
            } else if (sum->samples || sum->total) {
                u32 row = grouping__row(maker->grouping, cell->process, location, 0);

                tally__add(&tallies_at(&maker->own, row, maker->events)[cell->event], sum);
                *sum = (struct tally){0};
            }
        }
    }
}

static void add_own(struct maker *maker)
{
    const struct profile *profile = maker->profile;
    struct chains cells = chains__new(profile->locations.count, profile->cells.count);
    struct tally *sums = xcalloc(profile->processes.count * maker->events, sizeof(*sums));

    for (size_t i = profile->cells.count; i--;)
        if (filter__keeps_process(maker->query->filter, profile->cells.items[i].process))
            chains__add(&cells, profile->cells.items[i].location, i);
    for (u32 location = 0; location < profile->locations.count; location++)
        if (filter__keeps_location(maker->query->filter, location))
            add_address(maker, &cells, location, sums);
    free(sums);
    chains__free(&cells);
}

/* Labels a stack with the rows that its frames belong to. */
static u32 step(struct paths *paths, u32 parent, u32 location, void *context)
{
    struct maker *maker = context;
    const struct row_query *query = maker->query;
    u32 levels = 1;

    if (query->inlined && !(query->keys & KEY_IP))
        levels = max_u64(maker->profile->locations.items[location].frame_count, 1);
    for (u32 level = levels; level--;)
        if (filter__keeps_level(query->filter, location, level))
            parent = paths__child(paths, parent,
                                  grouping__row(maker->grouping, maker->process, location, level));
    return parent;
}

/* Gives each row the paths that reach it for the first time, with all that lies below them. */
static struct tally *add_up_paths(const struct maker *maker, const struct paths *paths,
                                  tally_vec *of_path)
{
    size_t count, events = maker->events;
    const struct path *items = paths__items(paths, &count);
    bool *outermost = paths__outermost(items, count);
    struct tally *of_row = xcalloc(maker->items.count * events, sizeof(*of_row));

    vec_resize(of_path, count * events);
    for (size_t path = count; path--;) {
        const struct tally *below = &of_path->items[path * events];

        if (outermost[path])
            tallies__add(&of_row[items[path].label * events], below, events);
        if (items[path].parent != NONE)
            tallies__add(&of_path->items[items[path].parent * events], below, events);
    }
    free(outermost);
    return of_row;
}

static struct tally *find_children(struct maker *maker)
{
    struct paths *paths = paths__new(maker->profile, step, maker);
    tally_vec of_path = {0};
    struct tally *of_row;

    vec_for_each (cell, &maker->profile->cells) {
        u32 path;

        if (!filter__keeps_process(maker->query->filter, cell->process))
            continue;
        maker->process = cell->process;
        path = paths__child(paths, NONE, grouping__owner(maker->grouping, cell->process));
        path = step(paths, paths__follow(paths, path, cell->callers), cell->location, maker);
        tally__add_sums(&tallies_at(&of_path, path, maker->events)[cell->event], cell);
    }
    of_row = add_up_paths(maker, paths, &of_path);
    vec_free(&of_path);
    paths__free(paths);
    return of_row;
}

static struct tally *add_up_functions(const struct rows *rows)
{
    const struct functions *functions = rows->functions;
    size_t events = rows->profile->events.count;
    struct tally *sums = xcalloc(functions->list.count * events, sizeof(*sums));

    vec_for_each (cell, &rows->profile->cells) {
        size_t function = rows->query.inlined ? functions__at(functions, cell->location, 0)
                                              : functions__holding(functions, cell->location);

        tally__add_sums(&sums[function * events + cell->event], cell);
    }
    return sums;
}

/* `tallies` is indexed by row number and event. */
static void rank_by(const struct rows *rows, struct ranked *order, const struct tally *tallies,
                    u32 event, enum rule rule)
{
    size_t events = rows->profile->events.count;

    for (size_t i = 0; i < rows->count; i++)
        order[i].key = tally__value(&tallies[order[i].item * events + event], rule);
    ranking__sort(order, rows->count);
}

/* The least important figure comes first. */
static void rank_by_event(const struct rows *rows, struct ranked *order, u32 event)
{
    enum rule rule = rows->query.rules[event];

    if (rows->with_children && rows->query.order_by_self)
        rank_by(rows, order, rows->with_children, event, RULE_SUM);
    rank_by(rows, order, rows->own, event, RULE_SUM);
    if (rule != RULE_SUM)
        rank_by(rows, order, rows->own, event, rule);
    if (rows->with_children && !rows->query.order_by_self)
        rank_by(rows, order, rows->with_children, event, RULE_SUM);
}

static void sort_rows(struct rows *rows, const row_vec *by_number)
{
    const u32_vec *chosen = rows->query.events;
    struct ranked *order = xcalloc(by_number->count, sizeof(*order));

    rows->count = by_number->count;
    for (size_t i = 0; i < rows->count; i++)
        order[i].item = i;
    for (size_t i = chosen ? chosen->count : rows->profile->events.count; i--;)
        rank_by_event(rows, order, chosen ? chosen->items[i] : i);
    rows->items = xcalloc(rows->count, sizeof(*rows->items));
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i] = by_number->items[order[i].item];
    free(order);
}

struct rows *rows__new(const struct profile *profile, const struct row_query *query)
{
    struct rows *rows = xcalloc(1, sizeof(*rows));
    struct maker maker = {.profile = profile, .query = &rows->query};

    rows->profile = profile;
    rows->query = *query;
    rows->query.keys = row_keys__complete(query->keys);
    rows->functions = functions__new(profile);
    rows->totals = sums__by_event(profile);

    maker.events = profile->events.count;
    maker.grouping = grouping__new(rows->functions, query->keys, query->inlined, &maker.items);
    add_own(&maker);
    if (query->children)
        rows->with_children = find_children(&maker);
    grouping__free(maker.grouping);
    vec_resize(&maker.own, maker.items.count * maker.events);
    rows->own = maker.own.items;
    sort_rows(rows, &maker.items);
    vec_free(&maker.items);

    if (percent_type__is_local(query->percent_type))
        rows->of_function = add_up_functions(rows);
    return rows;
}

void rows__free(struct rows *rows)
{
    if (!rows)
        return;
    functions__free(rows->functions);
    free(rows->items);
    free(rows->totals);
    free(rows->own);
    free(rows->with_children);
    free(rows->of_function);
    free(rows);
}

const struct tally *rows__tallies(const struct rows *rows, const struct row *row)
{
    return &rows->own[row->number * rows->profile->events.count];
}

u64 rows__value(const struct rows *rows, const struct row *row, u32 event)
{
    return tally__value(&rows__tallies(rows, row)[event], rows->query.rules[event]);
}

double rows__percent(const struct rows *rows, const struct row *row, u32 event)
{
    const struct tally *whole = rows->totals;

    if (rows->of_function && row->function != NONE)
        whole = &rows->of_function[row->function * rows->profile->events.count];
    return tally__percent(&rows__tallies(rows, row)[event], &whole[event],
                          rows->query.percent_type);
}

const struct tally *rows__children(const struct rows *rows, const struct row *row)
{
    return &rows->with_children[row->number * rows->profile->events.count];
}

double rows__children_percent(const struct rows *rows, const struct row *row, u32 event)
{
    return tally__percent(&rows__children(rows, row)[event], &rows->totals[event],
                          rows->query.percent_type);
}

void rows__prefetch(const struct rows *rows, size_t index)
{
    const struct profile *profile = rows->profile;
    const struct row *far, *near;
    const struct profile_location *location;

    if (index + 2 * PREFETCH_DISTANCE >= rows->count)
        return;
    far = &rows->items[index + 2 * PREFETCH_DISTANCE];
    __builtin_prefetch(&profile->locations.items[far->location]);
    __builtin_prefetch(rows__tallies(rows, far));
    __builtin_prefetch(&rows__tallies(rows, far)[profile->events.count - 1].peak);
    near = &rows->items[index + PREFETCH_DISTANCE];
    location = &profile->locations.items[near->location];
    __builtin_prefetch(row__frame(profile, near));
    if (location->symbol != NONE)
        __builtin_prefetch(&profile->symbols.items[location->symbol]);
    if (near->function != NONE)
        __builtin_prefetch(&rows->functions->list.items[near->function]);
}
