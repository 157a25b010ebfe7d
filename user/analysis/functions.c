#include "analysis/functions.h"

#include "util/indexes.h"
#include "util/path.h"

/* Generated code is known by its name, or by its address if it has none. */
struct generated_key {
    u64 address;
    u32 object;
    string_id name;
};

struct source_key {
    u32 object;
    string_id name;
    u32 file, decl_line;
};

static u32 *find_same_objects(const struct profile *profile)
{
    u32 *same = indexes__new(profile->objects.count);
    u32_vec of_path = {0};

    for (u32 i = 0; i < profile->objects.count; i++) {
        const struct profile_object *object = &profile->objects.items[i];
        u32 *first = object->kind == OBJECT_GENERATED ? indexes__at(&of_path, object->path) : NULL;

        if (first && *first == NONE)
            *first = i;
        same[i] = first ? *first : i;
    }
    vec_free(&of_path);
    return same;
}

static u32 add_function(struct functions *functions, u32 location, u32 level, bool inlined)
{
    vec_push(&functions->list, (struct function){location, level, inlined});
    return functions->list.count - 1;
}

static u32 outermost_level(const struct profile_location *location)
{
    return location->frame_count ? location->frame_count - 1 : 0;
}

static struct generated_key generated_key(const struct functions *functions,
                                          const struct profile_location *location)
{
    u32 object = functions->same_object[location->object];

    if (location->symbol == NONE)
        return (struct generated_key){location->address, object, NONE};
    return (struct generated_key){0, object,
                                  functions->profile->symbols.items[location->symbol].name};
}

struct functions *functions__new(const struct profile *profile)
{
    struct functions *functions = xcalloc(1, sizeof(*functions));
    struct keyset *generated = keyset__new(sizeof(struct generated_key));
    u32_vec of_symbol = {0}, of_generated = {0};

    functions->profile = profile;
    functions->same_object = find_same_objects(profile);
    functions->of_location = indexes__new(profile->locations.count);
    for (u32 i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        u32 *function = &functions->of_location[i];

        if (profile->objects.items[location->object].kind == OBJECT_GENERATED) {
            struct generated_key key = generated_key(functions, location);

            function = indexes__at(&of_generated, keyset__add(generated, &key, NULL));
        } else if (location->symbol != NONE) {
            function = indexes__at(&of_symbol, location->symbol);
        }
        if (*function == NONE)
            *function = add_function(functions, i, outermost_level(location), false);
        functions->of_location[i] = *function;
    }
    keyset__free(generated);
    vec_free(&of_generated);
    vec_free(&of_symbol);
    return functions;
}

void functions__free(struct functions *functions)
{
    if (!functions)
        return;
    vec_free(&functions->list);
    free(functions->same_object);
    free(functions->same_file);
    free(functions->of_location);
    free(functions->of_frame);
    free(functions->as_source);
    free(functions->first_frame);
    free(functions);
}

/* Compilation units spell the path of one header in different ways. */
static u32 *find_same_files(const struct profile *profile)
{
    u32 *same = indexes__new(keyset__count(profile->strings));
    struct keyset *tidy_paths = keyset__new(0);

    vec_for_each (frame, &profile->frames) {
        char *path;

        if (same[frame->file] != NONE)
            continue;
        path = path__tidy(profile__string(profile, frame->file));
        same[frame->file] = keyset__add(tidy_paths, path, NULL);
        free(path);
    }
    keyset__free(tidy_paths);
    return same;
}

static struct source_key source_key(const struct functions *functions,
                                    const struct profile_location *location, u32 level)
{
    const struct profile_frame *frame =
        &functions->profile->frames.items[location->first_frame + level];

    return (struct source_key){location->object, frame->function, functions->same_file[frame->file],
                               frame->decl_line};
}

/* Makes each symbol that is also inlined somewhere count as that inlined function. */
static void join_copies(struct functions *functions, const struct keyset *sources, u32 symbols)
{
    const struct profile *profile = functions->profile;

    functions->as_source = indexes__new(symbols);
    for (u32 i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        struct source_key key;
        u32 source;

        if (!location->frame_count || location->symbol == NONE)
            continue;
        key = source_key(functions, location, outermost_level(location));
        source = key.name ? keyset__find(sources, &key) : NONE;
        if (source != NONE)
            functions->as_source[functions->of_location[i]] = symbols + source;
    }
}

void functions__add_inlined(struct functions *functions)
{
    const struct profile *profile = functions->profile;
    u32 symbols = functions->list.count;
    u32_vec of_frame = {0};
    struct keyset *sources;

    if (functions->first_frame)
        return;
    functions->same_file = find_same_files(profile);
    sources = keyset__new(sizeof(struct source_key));
    functions->first_frame = xcalloc(profile->locations.count, sizeof(size_t));
    for (u32 i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];

        functions->first_frame[i] = of_frame.count;
        for (u32 level = 0; level < outermost_level(location); level++) {
            struct source_key key = source_key(functions, location, level);
            bool added;

            vec_push(&of_frame, symbols + keyset__add(sources, &key, &added));
            if (added)
                add_function(functions, i, level, true);
        }
    }
    functions->of_frame = of_frame.items;
    join_copies(functions, sources, symbols);
    keyset__free(sources);
}

u32 functions__at(const struct functions *functions, u32 location, u32 level)
{
    u32 holder = functions__holding(functions, location);

    if (level < outermost_level(&functions->profile->locations.items[location]))
        return functions->of_frame[functions->first_frame[location] + level];
    return functions->as_source[holder] == NONE ? holder : functions->as_source[holder];
}

const char *functions__name(const struct functions *functions, u32 function, struct names *names)
{
    const struct function *found = &functions->list.items[function];

    return found->inlined ? names__level(names, found->location, found->level)
                          : names__symbol(names, found->location);
}
