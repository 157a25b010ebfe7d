/* Points in time as people type and read them. They are held as ns since 1970. */
#pragma once

#include "util/format.h"

/*
 * Reads any of these, ignoring letter case and surrounding space:
 *   10m, 1h30m ago, -2d            that long before `now`; a unit is required
 *   now, today, yesterday          the last two are midnights
 *   2025-01-31, 2025-01-31 14:00, 2025-01-31T14:00:30.5, 14:00 (today)
 *   @1738332000                    seconds since 1970
 * A date or time is local unless Z, UTC or an offset such as +01:00 follows it.
 */
bool date__parse(const char *text, u64 now, u64 *time);

/* Local time, as 2025-01-31 14:00:30. */
struct formatted date__format(u64 time);
