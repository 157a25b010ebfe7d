/* Chooses the instructions to probe so that every call is seen to end. For isolated jobs. */
#pragma once

#include "symbols/probe_code.h"
#include "symbols/probe_plan.h"

/*
 * Appends the sites of `plan`'s functions that have no refusal yet, and gives one to each function
 * that cannot be probed safely.
 */
void probe_sites__choose(const struct probe_code *code, const struct layout *layout,
                         struct probe_plan *plan);
