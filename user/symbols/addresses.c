#include "symbols/addresses.h"

static int compare_addresses(const void *a, const void *b, void *locations)
{
    const struct profile_location *all = locations;

    return COMPARE(all[*(const u32 *)a].address, all[*(const u32 *)b].address);
}

struct addresses addresses__of(const struct profile *profile, const u32_vec *locations)
{
    struct addresses addresses = {0};

    vec_reserve(&addresses.locations, locations->count);
    vec_for_each (location, locations)
        vec_push(&addresses.locations, *location);
    qsort_r(addresses.locations.items, locations->count, sizeof(u32), compare_addresses,
            profile->locations.items);
    vec_for_each (location, &addresses.locations)
        vec_push(&addresses.values, profile->locations.items[*location].address);
    return addresses;
}

void addresses__clear(struct addresses *addresses)
{
    vec_free(&addresses->values);
    vec_free(&addresses->locations);
}
