/* Joins a profile with its binaries and their source. */
#pragma once

#include "analysis/annotation.h"

/*
 * Fails if the hottest function asked for cannot be listed; a later one only adds a warning. The
 * result borrows the profile. The caller frees it, and it is NULL on failure.
 */
int annotate(const struct profile *profile, const struct annotation_query *query,
             struct annotations **annotations, struct error *error);
