/* Two profiles side by side, by object, function or line. They may be of different builds. */
#pragma once

#include "analysis/diff_keys.h"
#include "analysis/noise.h"

enum diff_side {
    BEFORE,
    AFTER
};

/* "before" and "after". */
extern const char *const diff_side_names[2];

/* An event that both profiles sampled. */
struct diff_event {
    const char *name; /* as the first profile has it */
    u32 index[2];     /* in each profile */
    enum rule rule;
    struct tally totals[2];
};

/* The texts are outside text; those that the level leaves out or that are unknown are "". */
struct diff_row {
    const char *object, *file; /* as the later profile has them, if it has the row */
    const char *symbol;
    u32 line[2]; /* on each side, or 0 */
    u32 number;  /* private, as are the next two */
    u32 function;
    double distance;
};

/* How one event changed in one row. */
struct change {
    struct tally tally[2];
    u64 value[2];
    double percent[2];
    double delta;        /* of the percentages, in points */
    double delta_noise;  /* how large it could be by chance */
    bool delta_is_noise; /* it is no larger */
    double ratio;        /* of the values; infinite for a new row, and 1 if both are 0 */
    bool ratio_is_noise;
};

/* Rows go by the falling size of the first event's delta. It borrows the profiles. */
struct diff {
    const struct profile *profiles[2];
    enum diff_level level;
    enum percent_type percent_type;
    VEC(struct diff_event) events;
    VEC(struct diff_row) rows;
    string_vec warnings; /* those of both profiles too */

    struct diff_keys *keys; /* private, as are the next two */
    VEC(struct tally) of_row, of_function;
};

/*
 * Events are named in `options` as in the first profile. Fails if the profiles have no event in
 * common. The caller frees `*diff`, which is NULL on failure.
 */
int diff__new(const struct profile *before, const struct profile *after, enum diff_level level,
              const struct figure_options *options, struct diff **diff, struct error *error);
/* Accepts NULL. */
void diff__free(struct diff *diff);

/* `event` is an index into the diff's events. A NULL row stands for the whole profile. */
struct change diff__change(const struct diff *diff, const struct diff_row *row, size_t event);
