/* Everything that a report says, worked out before any of it is written. */
#pragma once

#include "analysis/branches.h"
#include "analysis/call_rows.h"
#include "analysis/labels.h"
#include "analysis/ratios.h"

#define NO_PERCENT_LIMIT (-1.0)

struct report_options {
    string_vec sort; /* keys, and for traced calls a statistic */
    struct figure_options figures;
    struct filter_options filter;
    double percent_limit; /* NO_PERCENT_LIMIT lists every row, and the branches of 0.5% or more */
    bool inlined;
    bool no_children;
    bool order_by_self;
    bool callers, callees, tree;
    bool just_recorded; /* so the replaced and unsupported events have been warned of */
};

/* A run of branches. */
struct branch_range {
    u32 start, end;
};

/* It owns all of this but the profile and the options. */
struct report {
    const struct profile *profile;
    const struct report_options *options;
    u32 keys; /* enum row_key, with those implied */
    string_vec warnings;
    struct names *names;
    struct labels *labels;
    struct filter *filter;
    struct functions *functions;

    /* Of a profile of samples. */
    u32_vec events;  /* those chosen */
    u32_vec columns; /* the ones among them that were sampled */
    enum rule *rules;
    ratio_vec ratios;
    struct rows *rows;                      /* only those that are shown */
    struct branches *branches;              /* NULL if no tree was asked for */
    struct branch_range *callers, *callees; /* for each row; NULL unless asked for */
    struct branch_range tree;

    /* Of a profile of traced calls, which has no `rows`. */
    enum statistic order;
    call_row_vec call_table, call_tree;
};

/* Checks what can be checked without a profile, and tells whether lines will be used. */
int report_options__check(const struct report_options *options, bool *uses_lines,
                          struct error *error);

/* The caller frees `*report`, which is NULL on failure. */
int report__new(const struct profile *profile, const struct report_options *options,
                struct report **report, struct error *error);
void report__free(struct report *report);
