/* Integers as plain digits: far faster than printf, and for 128 bits too. */
#pragma once

#include "util/types.h"

struct decimal {
    char text[40];
};

/* The result is a value: use `decimal__of(n).text` in place. */
struct decimal decimal__of(u128 value);
/* "0x1189" */
struct decimal address__hex(u64 address);
