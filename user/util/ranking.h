/* Puts items in order of falling keys, in linear time and without chasing pointers. */
#pragma once

#include "util/types.h"

struct ranked {
    u64 key;
    u32 item;
};

/* Equal keys keep their order, so sorting by each key in turn, the main one last, sorts by all. */
void ranking__sort(struct ranked *entries, size_t count);
