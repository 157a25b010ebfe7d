/* The addresses to be named, in order. An address's position among them is its slot. */
#pragma once

#include "profile/profile.h"

/* Owns both vectors, which are parallel. */
struct addresses {
    u64_vec values; /* ascending */
    u32_vec locations;
};

/* Sorts `locations` of the profile by address. Release the result with addresses__clear(). */
struct addresses addresses__of(const struct profile *profile, const u32_vec *locations);
void addresses__clear(struct addresses *addresses);

/* The position of the first of the ascending `values` that is at least `address`. */
static inline size_t addresses__first_from(const u64_vec *values, u64 address)
{
    size_t low = 0, high = values->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (values->items[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Declares `slot` as each position whose value is from `start` up to, and not including, `end`. */
#define addresses__for_each_in(slot, values, start, end)                                           \
    for (size_t slot = addresses__first_from(values, start);                                       \
         slot < (values)->count && (values)->items[slot] < (end); slot++)
