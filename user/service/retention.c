#include "service/retention.h"

#include <string.h>
#include <unistd.h>

#include "util/log.h"

/*
 * A scan finds what others have added or removed. It is repeated at most so often that each window
 * written pays for this many entries, however many the directory holds.
 */
#define ENTRIES_PER_WINDOW 256

void retention__clear(struct retention *retention)
{
    vec_free(&retention->windows);
}

int retention__scan(struct retention *retention, struct error *error)
{
    int result;

    retention->windows.count = 0;
    retention->bytes = retention->added = 0;
    result = windows__list(retention->directory, &retention->windows, error);
    vec_for_each (window, &retention->windows)
        retention->bytes += window->size;
    return result;
}

void retention__add(struct retention *retention, const struct window_file *window)
{
    struct error error;

    vec_push(&retention->windows, *window);
    retention->bytes += window->size;
    if (++retention->added * ENTRIES_PER_WINDOW >= retention->windows.count &&
        retention__scan(retention, &error))
        log__warning("%s", error.message);
}

static void expire(struct retention *retention, const struct window_file *window)
{
    char *path = xasprintf("%s/%s", retention->directory, window->name);

    if (unlink(path) == 0) {
        retention->expired++;
    } else if (errno != ENOENT && !retention->has_warned) {
        log__warning("cannot remove the expired window %s: %s", path, strerror(errno));
        retention->has_warned = true;
    }
    retention->bytes -= window->size;
    free(path);
}

/* Removes the windows that ended before `cutoff`, and any while there are over `max_size` bytes. */
static void sweep(struct retention *retention, u64 cutoff, u64 max_size)
{
    window_file_vec *windows = &retention->windows;
    size_t kept = 0;

    vec_for_each (window, windows) {
        if (window != vec_last(windows) && (window->end < cutoff || retention->bytes > max_size))
            expire(retention, window);
        else
            windows->items[kept++] = *window;
    }
    windows->count = kept;
}

void retention__enforce(struct retention *retention, u64 now)
{
    /* Age goes first: after a clock step, the oldest are not always the first written. */
    if (retention->max_age && now > retention->max_age)
        sweep(retention, now - retention->max_age, UINT64_MAX);
    if (retention->max_size && retention->bytes > retention->max_size)
        sweep(retention, 0, retention->max_size);
}
