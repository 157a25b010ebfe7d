#include "symbols/probe.h"

static string_id copy_string(struct profile *probe, const struct profile *profile, string_id id)
{
    return profile__intern(probe, profile__string(profile, id));
}

struct profile *probe__new(const struct profile *profile)
{
    struct profile *probe = profile__new();

    vec_for_each (object, &profile->objects) {
        struct profile_object copy = {
            .path = copy_string(probe, profile, object->path),
            .build_id = copy_string(probe, profile, object->build_id),
            .fingerprint = copy_string(probe, profile, object->fingerprint),
            .kind = object->kind,
            .flags = object->flags & ~OBJECT_HAS_LINES,
        };

        vec_push(&probe->objects, copy);
    }
    return probe;
}

u32 probe__add(struct profile *probe, u32 object, u64 address)
{
    vec_push(&probe->locations,
             (struct profile_location){.address = address, .object = object, .symbol = NONE});
    return probe->locations.count - 1;
}

void probe__copy_frames(struct profile *probe, u32 to, const struct profile *profile, u32 from)
{
    const struct profile_location *source = &profile->locations.items[from];

    probe->locations.items[to].first_frame = probe->frames.count;
    probe->locations.items[to].frame_count = source->frame_count;
    for (u32 level = 0; level < source->frame_count; level++) {
        struct profile_frame frame = profile->frames.items[source->first_frame + level];

        frame.function = copy_string(probe, profile, frame.function);
        frame.file = copy_string(probe, profile, frame.file);
        vec_push(&probe->frames, frame);
    }
}
