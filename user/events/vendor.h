/*
 * The CPU maker's event names, such as MEM_LOAD_RETIRED.L3_MISS, through libpfm4. The library is
 * started by the first call, which takes milliseconds, so every other kind of name is tried first.
 */
#pragma once

#include "events/code.h"
#include "util/vec.h"

struct vendor_event {
    struct event_code code;
    bool exclude_user, exclude_kernel; /* as libpfm4's own :u and :k ask */
};

/*
 * Returns 0; -ENOENT if no event has this name; or -EINVAL, with a static explanation in `*why`, if
 * its unit masks or attributes are wrong.
 */
int vendor__encode(const char *name, struct vendor_event *event, const char **why);

/* Whether `mask` is a unit mask of the event `name`; some look like modifiers. */
bool vendor__has_mask(const char *name, const char *mask);

/* Appends this CPU's events, as EVENT or EVENT.MASK, and to `descriptions` unless it is NULL. */
void vendor__list(string_vec *names, string_vec *descriptions);
