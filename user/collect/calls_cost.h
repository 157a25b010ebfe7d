/* Measures what probes cost, by timing two functions of profagg's own with and without them. */
#pragma once

#include "collect/calls_probes.h"
#include "collect/calls_table.h"

#define CALLS_COST_SITES 4

/*
 * Call it before any other probe is placed: it also proves that probes fire, and shows the program
 * which PID namespace is ours.
 */
int calls_cost__measure(struct calls_probes *probes, struct probe_costs *costs,
                        struct error *error);
