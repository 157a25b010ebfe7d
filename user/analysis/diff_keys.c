#include "analysis/diff_keys.h"

#include <string.h>

#include "analysis/names.h"
#include "symbols/clone_suffix.h"
#include "symbols/demangle.h"
#include "util/indexes.h"
#include "util/saturate.h"
#include "util/text.h"

#define DIGITS "0123456789"

struct side {
    const struct profile *profile;
    u32 *objects;        /* each one's name */
    u32 *function_names; /* by string id; NONE until it is needed */
};

struct diff_keys {
    struct keyset *strings;
    struct side sides[2];
};

/* libfoo.so.1.2 and libfoo.so.1.3 are libfoo.so, and the JIT maps of all processes are one. */
static u32 name_object(struct diff_keys *keys, const struct profile *profile,
                       const struct profile_object *object)
{
    char *name = xstrdup(text__base_name(profile__string(profile, object->path)));
    char *version = strstr(name, ".so.");
    u32 number;

    if (version)
        version[strlen(".so")] = '\0';
    else if (object->kind == OBJECT_GENERATED)
        name[strcspn(name, DIGITS)] = '\0';
    number = keyset__add(keys->strings, name, NULL);
    free(name);
    return number;
}

/* The program with the most samples, or NONE. */
static u32 hottest_program(const struct profile *profile)
{
    u64 *samples = xcalloc(profile->objects.count, sizeof(*samples));
    u32 hottest = NONE;

    vec_for_each (cell, &profile->cells) {
        u32 object = profile->locations.items[cell->location].object;

        samples[object] = saturating_add(samples[object], cell->samples);
        if (profile->objects.items[object].flags & OBJECT_EXECUTABLE &&
            (hottest == NONE || samples[object] > samples[hottest]))
            hottest = object;
    }
    free(samples);
    return hottest;
}

static bool has_object(const struct side *side, u32 name)
{
    for (size_t i = 0; i < side->profile->objects.count; i++)
        if (side->objects[i] == name)
            return true;
    return false;
}

static void pair_programs(struct diff_keys *keys, string_vec *warnings)
{
    struct side *before = &keys->sides[0], *after = &keys->sides[1];
    u32 old = hottest_program(before->profile), new = hottest_program(after->profile);

    if (old == NONE || new == NONE || has_object(after, before->objects[old]) ||
        has_object(before, after->objects[new]))
        return;
    vec_push(warnings, xasprintf("%s and %s are taken for two builds of one program",
                                 diff_keys__string(keys, before->objects[old]),
                                 diff_keys__string(keys, after->objects[new])));
    old = before->objects[old];
    for (size_t i = 0; i < before->profile->objects.count; i++)
        if (before->objects[i] == old)
            before->objects[i] = after->objects[new];
}

struct diff_keys *diff_keys__new(const struct profile *const profiles[2], string_vec *warnings)
{
    struct diff_keys *keys = xcalloc(1, sizeof(*keys));

    keys->strings = keyset__new(0);
    keyset__add(keys->strings, "", NULL);
    for (int i = 0; i < 2; i++) {
        const struct profile *profile = profiles[i];

        keys->sides[i] = (struct side){profile, indexes__new(profile->objects.count),
                                       indexes__new(keyset__count(profile->strings))};
        for (size_t j = 0; j < profile->objects.count; j++)
            keys->sides[i].objects[j] = name_object(keys, profile, &profile->objects.items[j]);
    }
    pair_programs(keys, warnings);
    return keys;
}

void diff_keys__free(struct diff_keys *keys)
{
    if (!keys)
        return;
    for (int i = 0; i < 2; i++) {
        free(keys->sides[i].objects);
        free(keys->sides[i].function_names);
    }
    keyset__free(keys->strings);
    free(keys);
}

/* Compilers number their copies and pieces of a function afresh in each build. */
static void cut_clone_suffix(char *name)
{
    char *dot = *name ? strchr(name + 1, '.') : NULL;

    while (dot && !clone_suffix__starts_at(dot) && !text__starts_with(dot, ".__uniq."))
        dot = strchr(dot + 1, '.');
    if (dot)
        *dot = '\0';
}

/* The names of generated code are no compiler's symbols, and stay whole. */
static u32 name_function(struct diff_keys *keys, struct side *side, u32 object, string_id name)
{
    if (side->profile->objects.items[object].kind == OBJECT_GENERATED)
        return keyset__add(keys->strings, profile__string(side->profile, name), NULL);
    if (side->function_names[name] == NONE) {
        char *mangled = xstrdup(profile__string(side->profile, name)), *readable;

        cut_clone_suffix(mangled);
        readable = demangle(mangled);
        side->function_names[name] = keyset__add(keys->strings, readable, NULL);
        free(readable);
        free(mangled);
    }
    return side->function_names[name];
}

struct diff_key diff_keys__of(struct diff_keys *keys, int side, u32 location, enum diff_level level)
{
    struct side *own = &keys->sides[side];
    const struct profile *profile = own->profile;
    const struct profile_location *place = &profile->locations.items[location];
    struct diff_key key = {.object = own->objects[place->object]};

    if (level != DIFF_BY_OBJECT)
        key.symbol = place->symbol == NONE
                         ? keyset__add(keys->strings, UNKNOWN_NAME, NULL)
                         : name_function(keys, own, place->object,
                                         profile->symbols.items[place->symbol].name);
    if (level == DIFF_BY_LINE && place->frame_count) {
        const struct profile_frame *frame = &profile->frames.items[place->first_frame];

        key.file = keyset__add(keys->strings,
                               text__base_name(profile__string(profile, frame->file)), NULL);
        key.function = name_function(keys, own, place->object, frame->function);
        /* Line 0 is code that belongs to no line, wherever its function is. */
        key.offset = frame->line ? frame->line - frame->decl_line : UINT32_C(1) << 31;
    }
    return key;
}

const char *diff_keys__string(const struct diff_keys *keys, u32 number)
{
    return keyset__key(keys->strings, number);
}
