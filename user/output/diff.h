/* A comparison of two profiles as text, JSON or CSV. docs/merge-and-diff.md describes each. */
#pragma once

#include "analysis/diff.h"
#include "output/terminal.h"

/* What the reader asked to see. */
struct diff_view {
    const struct diff *diff;
    const char *names[2]; /* of the two inputs */
    double percent_limit; /* a row must reach this share on one side, in one event */
    bool significant;     /* and, if set, have a change beyond the noise */
};

void diff_view__write_text(const struct diff_view *view, const struct terminal *terminal);
void diff_view__write_json(const struct diff_view *view, FILE *out);
void diff_view__write_csv(const struct diff_view *view, FILE *out);
