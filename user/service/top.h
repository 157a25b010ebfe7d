/* A recording that is shown live on the terminal and not saved. */
#pragma once

#include "collect/collector.h"
#include "service/top_view.h"

/* The most intervals that the history may span. */
#define TOP_MAX_INTERVALS 1000

struct top_options {
    u64 interval; /* ns between updates */
    u64 history;  /* ns of samples to show */
    struct top_view_options view;
};

/* Runs until the user quits, a signal comes or, unless it is 0, `duration` ns have passed. */
int top__run(const struct top_options *options, const struct collector_options *recording,
             u64 duration, struct error *error);
