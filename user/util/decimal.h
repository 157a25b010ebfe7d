/* Integers of any width as plain digits, which printf cannot do for 128 bits. */
#pragma once

#include "util/types.h"

struct decimal {
    char text[40];
};

/* The result is a value: use `decimal__of(n).text` in place. */
struct decimal decimal__of(u128 value);
