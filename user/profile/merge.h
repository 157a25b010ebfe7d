/*
 * Adds profiles up, address by address. Objects are matched by build ID or fingerprint, and events
 * by meaning; docs/merge-and-diff.md has the rules. Each profile is needed only while it is added,
 * so time is linear in the input and memory is in proportion to the result.
 */
#pragma once

#include "profile/profile.h"
#include "util/error.h"

struct merger;

struct merger *merger__new(void);
/* Accepts NULL. */
void merger__free(struct merger *merger);

/*
 * Adds a profile that has no fault (see profile/check.h). Fails if it mixes samples with traced
 * calls or passes a limit; the message is a clause about "it", and the merger must then be freed.
 */
int merger__add(struct merger *merger, const struct profile *profile, struct error *error);

/* Gives the sum of one or more profiles, which the caller frees. Nothing can be added after it. */
struct profile *merger__finish(struct merger *merger);
