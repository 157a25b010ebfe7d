/* For targets that name addresses: their answer must leave a profile that can be stored. */
#pragma once

#include "profile/check.h"
#include "symbols/answer.h"
#include "tests/fuzz/fuzz.h"

typedef void fuzz_name_fn(void *context, const u64_vec *addresses, struct answer *answer);

static inline void fuzz__name(fuzz_name_fn *name, void *context, enum object_kind kind)
{
    struct addresses addresses = {.values = fuzz__addresses(0xfe0, 4)};
    struct profile *profile = profile__new();
    struct answer_reader *reader;
    char *data = NULL;
    size_t size = 0;
    struct answer answer = {.out = open_memstream(&data, &size)};

    vec_push(&profile->objects, (struct profile_object){.kind = kind});
    for (u32 i = 0; i < addresses.values.count; i++) {
        vec_push(&profile->locations,
                 (struct profile_location){.address = addresses.values.items[i], .symbol = NONE});
        vec_push(&addresses.locations, i);
    }
    name(context, &addresses.values, &answer);
    answer__finish(&answer);
    fclose(answer.out);
    reader = answer_reader__new(profile);
    answer_reader__apply(reader, 0, &addresses, data, size);
    assert(!profile__fault(profile));
    answer_reader__free(reader);
    addresses__clear(&addresses);
    profile__free(profile);
    free(data);
}
