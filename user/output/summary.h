/* What `record` and `calls` say when they end. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* Writes the samples or calls, the warnings, the top functions and the command that reads `path`.
 */
void summary__write(const struct profile *profile, const char *path, FILE *out);
