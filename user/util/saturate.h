/* Sums of outside numbers, which must not wrap around to something small. */
#pragma once

#include "util/types.h"

static inline u64 saturating_add(u64 a, u64 b)
{
    return a + b < a ? UINT64_MAX : a + b;
}
