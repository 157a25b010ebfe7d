/*
 * pprof's format: a value for each sampled event (its total, in "nanoseconds" or "count"), or the
 * values "self" and "calls" for traced calls. Samples carry their stacks, inline frames and the
 * labels comm, pid and cgroup. All text is valid UTF-8 and all ids run from 1 in order.
 */
#pragma once

#include "profile/profile.h"
#include "util/error.h"

struct pprof_label {
    const char *key, *value;
};

/* Everything is borrowed; zeroes are the defaults. */
struct pprof_options {
    const struct pprof_label *labels; /* put on every sample; each replaces a label of that key */
    size_t label_count;
    const u32_vec *entries; /* only these indexes of `cells` (or `calls`); NULL for all */
    const u32_vec *events;  /* only these events; NULL for all that were sampled */
    /*
     * Value names and label keys keep to [A-Za-z0-9_] and stay distinct, as profile servers demand,
     * and there is no pid label, which would start a series for each process.
     */
    bool for_servers;
    size_t max_samples; /* in one part, or 0 for no limit */
    size_t max_bytes;   /* of one part before compression, or 0 for no limit */
};

/* A complete profile, compressed with gzip. */
struct pprof_part {
    u8 *data;
    size_t size;
};

typedef VEC(struct pprof_part) pprof_part_vec;

/*
 * Appends as many parts as the limits call for, and none if there are no samples. Each sample is in
 * exactly one part, so the parts add up to the profile's totals. The same input always gives the
 * same parts. Fails with -E2BIG if one sample alone is over `max_bytes`. Whatever the result, the
 * caller releases `parts` with pprof_part_vec__free().
 */
int pprof__encode(const struct profile *profile, const struct pprof_options *options,
                  pprof_part_vec *parts, struct error *error);

void pprof_part_vec__free(pprof_part_vec *parts);
