/* What `record --dry-run` prints. */
#pragma once

#include <stdio.h>

#include "events/plan.h"

/* Writes the groups with their members' attributes. Notices go in the JSON, or else to stderr. */
void plan__write(const struct plan *plan, bool json, FILE *out);
