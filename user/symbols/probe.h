/*
 * Asks about addresses that were never sampled. A probe is a scratch profile that has another's
 * objects, at the same indexes: add locations to it, then let naming__complete() name them.
 */
#pragma once

#include "profile/profile.h"

/* Release it with profile__free(). */
struct profile *probe__new(const struct profile *profile);

/* Adds a location, even if there is one like it, and returns its index. */
u32 probe__add(struct profile *probe, u32 object, u64 address);

/* Gives one of the probe's locations the frames of one of the profile's. */
void probe__copy_frames(struct profile *probe, u32 to, const struct profile *profile, u32 from);
