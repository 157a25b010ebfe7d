/* The order of rows in a file, which makes columns small and repeats easy to rule out. */
#pragma once

#include "profile/profile.h"

/*
 * Fills `sorted` with the same profile in that order, with repeated rows joined. `profile` must
 * have no fault. `sorted` borrows from it, and is released with profile_order__release() only.
 */
void profile_order__sort(const struct profile *profile, struct profile *sorted);
void profile_order__release(struct profile *sorted);

/* Whether a profile that has no fault is in that order, with no location, stack or cell twice. */
bool profile_order__holds(const struct profile *profile);
