/* A profile's samples, grouped by keys into rows and sorted. */
#pragma once

#include "analysis/filter.h"
#include "analysis/grouping.h"
#include "analysis/rule.h"

/* All of it is borrowed, for as long as the rows live. */
struct row_query {
    u32 keys;                    /* enum row_key */
    const enum rule *rules;      /* from rules__choose() */
    const u32_vec *events;       /* those that order the rows, or NULL for all in turn */
    const struct filter *filter; /* or NULL; it removes samples but changes no denominator */
    enum percent_type percent_type;
    bool inlined;  /* charge samples to the innermost inlined function rather than the symbol */
    bool children; /* add up what each row called too, and order by that */
    bool order_by_self; /* although there are children */
};

/* Rows go by falling value, then total, of the first event, then of the next. */
struct rows {
    const struct profile *profile;
    struct row_query query; /* with the implied keys added */
    struct functions *functions;
    struct row *items;
    size_t count;
    struct tally *totals; /* of each event in the whole profile */

    struct tally *own, *with_children, *of_function; /* private */
};

/* It borrows the profile. A local percent type needs KEY_SYMBOL or a key that implies it. */
struct rows *rows__new(const struct profile *profile, const struct row_query *query);
/* Accepts NULL. */
void rows__free(struct rows *rows);

/* A row's own tallies, indexed by the profile's events. */
const struct tally *rows__tallies(const struct rows *rows, const struct row *row);
u64 rows__value(const struct rows *rows, const struct row *row, u32 event);
double rows__percent(const struct rows *rows, const struct row *row, u32 event);

/* With `children`: the samples and total of the stacks that hold the row, each counted once. */
const struct tally *rows__children(const struct rows *rows, const struct row *row);
double rows__children_percent(const struct rows *rows, const struct row *row, u32 event);

/* Sorted rows point all over a large profile. A loop over them goes faster if it calls this. */
void rows__prefetch(const struct rows *rows, size_t index);
