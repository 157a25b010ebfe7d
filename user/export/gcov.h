/* GCC's .afdo file. */
#pragma once

#include "util/types.h"

/* The one version of the file that a major version of GCC reads: 1, 2 or 3. */
u32 gcov__version(u32 gcc);
