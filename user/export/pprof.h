/*
 * pprof's format: a value for each sampled event (its total, in "nanoseconds" or "count"), or the
 * values "self" and "calls" for traced calls. Cells with the same stack and labels are one sample.
 * All text is valid UTF-8 and all ids run from 1 in order.
 */
#pragma once

#include "profile/profile.h"
#include "util/error.h"

struct pprof_label {
    const char *key, *value;
};

typedef VEC(struct pprof_label) pprof_label_vec;

/* Everything is borrowed; zeroes are the defaults. */
struct pprof_options {
    /* The labels of each of the profile's processes, or NULL for comm, pid and cgroup. */
    const pprof_label_vec *process_labels;
    const u32_vec *events; /* only these events; NULL for all that were sampled */
    bool for_servers;      /* the values' names keep to [A-Za-z0-9_], and stay distinct */
    size_t max_samples;    /* in one part, or 0 for no limit */
    size_t max_bytes;      /* of one part before compression, or 0 for no limit */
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
