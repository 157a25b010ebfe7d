/* Keeps a directory's windows within a size and an age. It removes no other kind of file. */
#pragma once

#include "profile/windows.h"

/* Start with the first three fields set; 0 is no limit. Release it with retention__clear(). */
struct retention {
    const char *directory; /* borrowed */
    u64 max_size;
    u64 max_age; /* ns */

    window_file_vec windows; /* that are there, in the order written */
    u64 bytes;               /* their size */
    u64 expired;             /* how many have been removed */
    u64 added;               /* since the last scan */
    bool has_warned;
};

void retention__clear(struct retention *retention);

/* Reads the directory afresh. */
int retention__scan(struct retention *retention, struct error *error);

/* Notes a window that has just been written. */
void retention__add(struct retention *retention, const struct window_file *window);

/*
 * Removes the windows that ended too long before `now`, then the first written until the rest fit.
 * The last one written always stays.
 */
void retention__enforce(struct retention *retention, u64 now);
