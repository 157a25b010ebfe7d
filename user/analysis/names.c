#include "analysis/names.h"

#include "symbols/demangle.h"
#include "util/text.h"

struct names {
    const struct profile *profile;
    string_vec readable; /* by string_id; NULL until asked for */
    string_vec unnamed;  /* by location, likewise */
};

struct names *names__new(const struct profile *profile)
{
    struct names *names = xcalloc(1, sizeof(*names));

    names->profile = profile;
    return names;
}

void names__free(struct names *names)
{
    if (!names)
        return;
    string_vec__free(&names->readable);
    string_vec__free(&names->unnamed);
    free(names);
}

static char **slot_at(string_vec *cache, u32 index)
{
    if (index >= cache->count)
        vec_resize(cache, (size_t)index + 1);
    return &cache->items[index];
}

const char *names__readable(struct names *names, string_id name)
{
    char **slot = slot_at(&names->readable, name);

    if (!*slot)
        *slot = demangle(profile__string(names->profile, name));
    return *slot;
}

const char *names__symbol(struct names *names, u32 location)
{
    u32 symbol = names->profile->locations.items[location].symbol;

    if (symbol == NONE)
        return UNKNOWN_NAME;
    return names__readable(names, names->profile->symbols.items[symbol].name);
}

u32 names__levels(const struct names *names, u32 location)
{
    return max_u64(names->profile->locations.items[location].frame_count, 1);
}

static const char *name_by_address(struct names *names, u32 index)
{
    const struct profile *profile = names->profile;
    const struct profile_location *location = &profile->locations.items[index];
    const char *path = profile__string(profile, profile->objects.items[location->object].path);
    char **slot = slot_at(&names->unnamed, index);

    if (!*slot)
        *slot = xasprintf("%s+0x%" PRIx64, *path ? text__base_name(path) : UNKNOWN_NAME,
                          location->address);
    return *slot;
}

const char *names__level(struct names *names, u32 location, u32 level)
{
    const struct profile_location *place = &names->profile->locations.items[location];

    if (level + 1 < place->frame_count) {
        string_id function = names->profile->frames.items[place->first_frame + level].function;

        return function ? names__readable(names, function) : UNKNOWN_NAME;
    }
    return place->symbol == NONE ? name_by_address(names, location)
                                 : names__symbol(names, location);
}
