#include "analysis/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "util/abbreviate.h"
#include "util/parse.h"
#include "util/text.h"

struct filter {
    bool *processes;
    u32 *levels; /* by location: how many are kept, from the innermost */
};

/* The items of one option, and which of them have matched something. */
struct patterns {
    const char *noun;
    const string_vec *items;
    bool *matched;
    struct nearest *nearest;
};

static struct patterns patterns__new(const char *noun, const string_vec *items)
{
    struct patterns patterns = {noun, items, xcalloc(items->count, sizeof(bool)),
                                xcalloc(items->count, sizeof(struct nearest))};

    for (size_t i = 0; i < items->count; i++)
        patterns.nearest[i].typed = items->items[i];
    return patterns;
}

/* "ns::f" names "ns::f(int)", "f" names its clones such as "f.cold", and "libc" "libc.so.6". */
static bool names_it(const char *item, const char *text)
{
    static const char *const endings[] = {"(",           ".cold",      ".part.", ".isra.",
                                          ".constprop.", ".lto_priv.", ".llvm.", ".so"};

    if (text__starts_with(text, item))
        for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
            if (text__starts_with(text + strlen(item), endings[i]))
                return true;
    return strcmp(item, text) == 0 || fnmatch(item, text, 0) == 0;
}

/* `text` must live until patterns__finish(). */
static bool patterns__match(struct patterns *patterns, const char *text)
{
    bool any = !patterns->items->count;

    for (size_t i = 0; i < patterns->items->count; i++) {
        if (names_it(patterns->items->items[i], text))
            any = patterns->matched[i] = true;
        else if (!patterns->matched[i])
            nearest__consider(&patterns->nearest[i], text);
    }
    return any;
}

/* Releases the patterns. Returns `result`, or if that is 0, an error for an item with no match. */
static int patterns__finish(struct patterns *patterns, int result, struct error *error)
{
    for (size_t i = 0; !result && i < patterns->items->count; i++) {
        if (patterns->matched[i])
            continue;
        result = error__set(error, ENOENT, "no %s in the profile matches '%.200s'; ",
                            patterns->noun, patterns->items->items[i]);
        if (patterns->nearest[i].best)
            error__append(error, "did you mean '%s'?", patterns->nearest[i].best);
        else
            error__append(error, "'profagg report --sort %s' lists them", patterns->noun);
    }
    free(patterns->matched);
    free(patterns->nearest);
    return result;
}

static int choose_pid(const struct profile *profile, const char *text, bool *chosen,
                      struct error *error)
{
    bool found = false;
    u64 pid;

    if (!parse__u64(text, &pid))
        return error__usage(error, "bad value '%.200s' for --pid: expected a whole number", text);
    for (size_t i = 0; i < profile->processes.count; i++)
        if (profile->processes.items[i].pid == pid)
            found = chosen[i] = true;
    if (found)
        return 0;
    return error__set(error, ENOENT,
                      "the profile has no pid %s; 'profagg report --sort pid' lists them", text);
}

static int choose_processes(const struct profile *profile, const struct filter_options *options,
                            bool *chosen, struct error *error)
{
    struct patterns comms = patterns__new("comm", &options->comms);
    int result = 0;

    for (size_t i = 0; !result && i < options->pids.count; i++)
        result = choose_pid(profile, options->pids.items[i], chosen, error);
    for (size_t i = 0; i < profile->processes.count; i++)
        chosen[i] =
            patterns__match(&comms, profile__string(profile, profile->processes.items[i].comm)) &&
            (chosen[i] || !options->pids.count);
    return patterns__finish(&comms, result, error);
}

static int choose_objects(const struct profile *profile, const string_vec *items, bool *chosen,
                          struct error *error)
{
    struct patterns objects = patterns__new("object", items);

    for (size_t i = 0; i < profile->objects.count; i++) {
        const char *path = profile__string(profile, profile->objects.items[i].path);

        chosen[i] = patterns__match(&objects, path);
        chosen[i] |= patterns__match(&objects, text__base_name(path));
    }
    return patterns__finish(&objects, 0, error);
}

/* Matches each distinct name once. */
struct symbol_matcher {
    const struct profile *profile;
    struct names *names;
    struct patterns patterns;
    u8 *verdicts;           /* by string_id: 0 until known, then 1 + whether it matched */
    string_vec short_names; /* kept for the patterns' suggestions */
};

/* By the name that narrow output shows, with or without a template function's return type. */
static bool short_name_matches(struct symbol_matcher *matcher, const char *readable)
{
    char *name = abbreviate__fully(readable);
    const char *after_type = strrchr(name, ' ');
    bool matches = patterns__match(&matcher->patterns, name);

    vec_push(&matcher->short_names, name);
    if (after_type && !strstr(name, "operator ") && !strpbrk(after_type, ">)"))
        matches |= patterns__match(&matcher->patterns, after_type + 1);
    return matches;
}

static bool symbol_matches(struct symbol_matcher *matcher, string_id name)
{
    if (!matcher->verdicts[name]) {
        const char *readable = names__readable(matcher->names, name);
        const char *raw = profile__string(matcher->profile, name);
        bool matches = patterns__match(&matcher->patterns, readable);

        if (strcmp(raw, readable) != 0) {
            matches |= patterns__match(&matcher->patterns, raw);
            matches |= short_name_matches(matcher, readable);
        }
        matcher->verdicts[name] = 1 + matches;
    }
    return matcher->verdicts[name] > 1;
}

static u32 kept_levels(struct symbol_matcher *matcher, const struct profile_location *location,
                       bool inlined)
{
    const struct profile *profile = matcher->profile;
    u32 levels = 0;

    if (!matcher->patterns.items->count)
        return NONE;
    for (u32 level = 0; inlined && level + 1 < location->frame_count; level++)
        if (symbol_matches(matcher, profile->frames.items[location->first_frame + level].function))
            levels = level + 1;
    if (location->symbol == NONE)
        return patterns__match(&matcher->patterns, UNKNOWN_NAME) ? NONE : levels;
    return symbol_matches(matcher, profile->symbols.items[location->symbol].name) ? NONE : levels;
}

/* Splits lists at their commas, except for those in parameters and template arguments. */
static string_vec split_symbols(const string_vec *lists)
{
    string_vec items = {0};

    vec_for_each (list, lists) {
        char *copy = xstrdup(*list), *item = copy;
        int depth = 0;

        for (char *c = copy, *end = copy + strlen(copy); c <= end; c++) {
            depth += (*c == '(' || *c == '<') - (*c == ')' || *c == '>');
            if (c < end && (*c != ',' || depth > 0))
                continue;
            *c = '\0';
            item = parse__trim(item);
            if (*item) /* it may have been copied from narrow output */
                vec_push(&items, strstr(item, "<...>") || strstr(item, "(...)")
                                     ? abbreviate__fully(item)
                                     : xstrdup(item));
            item = c + 1;
        }
        free(copy);
    }
    return items;
}

static int choose_locations(const struct profile *profile, struct names *names,
                            const struct filter_options *options, bool inlined, u32 *levels,
                            struct error *error)
{
    string_vec symbols = split_symbols(&options->symbols);
    struct symbol_matcher matcher = {profile,
                                     names,
                                     patterns__new("symbol", &symbols),
                                     xcalloc(keyset__count(profile->strings), 1),
                                     {0}};
    bool *objects = xcalloc(profile->objects.count, sizeof(*objects));
    int result = choose_objects(profile, &options->objects, objects, error);

    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        u32 kept = kept_levels(&matcher, location, inlined);

        levels[i] = objects[location->object] ? kept : 0;
    }
    free(objects);
    free(matcher.verdicts);
    result = patterns__finish(&matcher.patterns, result, error);
    string_vec__free(&matcher.short_names);
    string_vec__free(&symbols);
    return result;
}

int filter__new(const struct profile *profile, struct names *names,
                const struct filter_options *options, bool inlined, struct filter **filter,
                struct error *error)
{
    struct filter *made;
    int result;

    *filter = NULL;
    if (!options->objects.count && !options->symbols.count && !options->comms.count &&
        !options->pids.count)
        return 0;
    made = xcalloc(1, sizeof(*made));
    made->processes = xcalloc(profile->processes.count, sizeof(*made->processes));
    made->levels = xcalloc(profile->locations.count, sizeof(*made->levels));
    result = choose_processes(profile, options, made->processes, error);
    if (!result)
        result = choose_locations(profile, names, options, inlined, made->levels, error);
    if (result)
        filter__free(made);
    else
        *filter = made;
    return result;
}

void filter__free(struct filter *filter)
{
    if (!filter)
        return;
    free(filter->processes);
    free(filter->levels);
    free(filter);
}

bool filter__keeps_process(const struct filter *filter, u32 process)
{
    return !filter || filter->processes[process];
}

bool filter__keeps_level(const struct filter *filter, u32 location, u32 level)
{
    return !filter || level < filter->levels[location];
}

bool filter__keeps_location(const struct filter *filter, u32 location)
{
    return filter__keeps_level(filter, location, 0);
}
