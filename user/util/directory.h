/* Making directories. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

/* Makes `path` and whichever of its parents are missing, with `mode` less the umask. */
int directory__make(const char *path, mode_t mode, struct error *error);
