/*
 * How far two recordings of the same behaviour may differ by chance. Sampling keeps about one event
 * in W, where W is the weight of a sample, so a total of T has a variance of T * (W - 1): none at
 * period 1. Each margin is three standard deviations of the difference.
 */
#pragma once

#include "analysis/rule.h"

/* One side of a comparison: a row, and what its share is taken of. */
struct sampled {
    struct tally part, whole;
};

/* The margin for the difference of the two percentages, in points. */
double noise__of_percent(const struct sampled sides[2], enum percent_type type);

/* The margin for the difference of the two values. */
double noise__of_value(const struct sampled sides[2], enum rule rule);
