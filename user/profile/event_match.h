/* Which events of two profiles measure the same thing. */
#pragma once

#include "profile/profile.h"

/*
 * For each event of `from`, the like event of `into` or NONE, in an array that the caller frees.
 * Events are alike if they have one meaning, unless one is sampled and the other only counted.
 * No event is matched twice; where there is a choice, equal names go together.
 */
u32 *events__match(const struct profile *into, const struct profile *from);

/* Whether all that is known of the event is a PMU's code, which each CPU model uses in its own way.
 */
bool event__is_raw(const struct profile *profile, u32 event);
