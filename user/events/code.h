/* The numbers by which the kernel knows an event. */
#pragma once

#include "util/types.h"

#define CONFIG_WORDS 3

/* type, config, config1 and config2 of struct perf_event_attr. */
struct event_code {
    u32 type;
    u64 config[CONFIG_WORDS];
};
