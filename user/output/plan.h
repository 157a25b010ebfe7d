/* What `record --dry-run` prints. */
#pragma once

#include <stdio.h>

#include "events/plan.h"

/* Writes the groups with their members' attributes. The JSON also holds the plan's notices. */
void plan__write(const struct plan *plan, bool json, FILE *out);
