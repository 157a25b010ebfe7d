/* What top shows and what its keys do. It turns a profile into text, and touches no terminal. */
#pragma once

#include "profile/profile.h"
#include "service/screen.h"
#include "symbols/naming.h"

struct top_view_options {
    string_vec agg; /* for rules__choose() */
    string_vec source_dirs;
    struct naming_options naming; /* where annotation finds binaries and debug info */
};

/* What a key asks of the view's owner. */
enum top_request {
    TOP_NOTHING,
    TOP_CLEAR, /* forget the samples so far */
    TOP_QUIT,
};

struct top_view;

/* It borrows both arguments. */
struct top_view *top_view__new(const struct top_view_options *options, const char *target);
void top_view__free(struct top_view *view);

/* While the view is paused or shows an annotation, it must not be given another profile. */
bool top_view__is_frozen(const struct top_view *view);

/* Takes `profile` over, even on failure; NULL shows nothing. Fails if `agg` does not fit it. */
int top_view__show(struct top_view *view, struct profile *profile, struct error *error);

/* Notes that the target has ended, with its command's status or 0. */
void top_view__set_ended(struct top_view *view, int status);

enum top_request top_view__press(struct top_view *view, int key, struct screen_size size);

/* The lines of a screen of this size. The caller frees them. */
char *top_view__render(struct top_view *view, struct screen_size size);
