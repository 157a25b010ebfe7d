#include "analysis/annotation_choice.h"

/* With no name and no limit: this many functions, and after the first only those of this share. */
#define DEFAULT_COUNT 3
#define DEFAULT_PERCENT 1

struct chooser {
    const struct profile *profile;
    struct names *names;
    char *passed_over; /* the hottest function that has no code to list, and why */
};

/* Why the code at a location cannot be listed, or NULL if it may be. */
static const char *obstacle(const struct profile *profile, const struct profile_location *location)
{
    switch (profile->objects.items[location->object].kind) {
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
        return "is in the kernel, whose code annotate does not read";
    case OBJECT_GENERATED:
        return "is generated code, which is in no file";
    case OBJECT_FILE:
    case OBJECT_VDSO:
        return location->symbol == NONE ? "is in no known function" : NULL;
    default:
        return "is in no known file";
    }
}

static void consider(struct chooser *chooser, u32 location, u32_vec *symbols)
{
    const struct profile_location *place = &chooser->profile->locations.items[location];
    const char *problem = obstacle(chooser->profile, place);

    if (!problem)
        vec_push(symbols, place->symbol);
    else if (!chooser->passed_over)
        chooser->passed_over = xasprintf(
            "%.300s %s; 'profagg report --sort ip' shows its sampled addresses",
            names__level(chooser->names, location, names__levels(chooser->names, location) - 1),
            problem);
}

/* The error is that of the plain filter, whose suggestions are functions that can be listed. */
static int make_filter(struct chooser *chooser, const struct filter_options *options,
                       struct filter **filter, string_vec *warnings, struct error *error)
{
    int result = filter__new(chooser->profile, chooser->names, options, false, filter, error);
    struct error ignored;

    if (!result || filter__new(chooser->profile, chooser->names, options, true, filter, &ignored))
        return result;
    vec_push(warnings, xstrdup("a function that was named has samples only where it was inlined, "
                               "so the functions that hold it are listed"));
    return 0;
}

/* Whether a row has samples, and at least `percent` of the profile, in any event. */
static bool reaches(const struct rows *rows, const struct row *row, double percent)
{
    vec_for_each (event, rows->query.events)
        if (rows__tallies(rows, row)[*event].samples && rows__percent(rows, row, *event) >= percent)
            return true;
    return false;
}

static int choose_hottest(struct chooser *chooser, const struct annotation_choice *choice,
                          struct row_query query, u32_vec *symbols, string_vec *warnings,
                          struct error *error)
{
    bool by_default = !choice->limit && !choice->filter.symbols.count;
    u64 limit = by_default ? DEFAULT_COUNT : choice->limit ? choice->limit : UINT64_MAX;
    struct filter *filter;
    struct rows *rows;
    int result = make_filter(chooser, &choice->filter, &filter, warnings, error);

    if (result)
        return result;
    query.keys = KEY_SYMBOL;
    query.filter = filter;
    rows = rows__new(chooser->profile, &query);
    for (size_t i = 0; i < rows->count && symbols->count < limit; i++)
        if (reaches(rows, &rows->items[i], by_default && symbols->count ? DEFAULT_PERCENT : 0))
            consider(chooser, rows->items[i].location, symbols);
    rows__free(rows);
    filter__free(filter);
    return 0;
}

static void choose_one(struct chooser *chooser, u32 symbol, u32_vec *symbols)
{
    vec_for_each (cell, &chooser->profile->cells) {
        if (chooser->profile->locations.items[cell->location].symbol == symbol) {
            consider(chooser, cell->location, symbols);
            return;
        }
    }
}

static int explain_nothing(const struct chooser *chooser, const struct annotation_choice *choice,
                           struct error *error)
{
    if (chooser->passed_over)
        return error__set(error, ENOTSUP, "cannot annotate: %s", chooser->passed_over);
    if (choice->symbol || choice->filter.symbols.count || choice->filter.objects.count)
        return error__set(error, ENODATA,
                          "no samples fell in the code that was asked for; 'profagg report' shows "
                          "where they did");
    if (chooser->profile->cells.count)
        return error__set(error, ENODATA,
                          "the chosen events and processes have no samples; 'profagg report' "
                          "shows which have");
    return error__set(error, ENODATA,
                      "there are no samples to annotate; record for longer or at a higher rate");
}

int annotation_choice__resolve(const struct annotation_choice *choice,
                               const struct profile *profile, const struct row_query *order,
                               u32_vec *symbols, string_vec *warnings, struct error *error)
{
    struct chooser chooser = {.profile = profile};
    int result = 0;

    if (profile->stacks == STACKS_CALLS)
        return error__set(error, ENOTSUP,
                          "the profile has traced calls and no samples; use 'profagg report' or "
                          "'profagg flame' on it");
    chooser.names = names__new(profile);
    if (choice->symbol)
        choose_one(&chooser, *choice->symbol, symbols);
    else
        result = choose_hottest(&chooser, choice, *order, symbols, warnings, error);
    if (!result && !symbols->count)
        result = explain_nothing(&chooser, choice, error);
    else if (chooser.passed_over)
        vec_push(warnings, xasprintf("not listed: %s", chooser.passed_over));
    free(chooser.passed_over);
    names__free(chooser.names);
    return result;
}
