/*
 * The whole terminal, taken over for a live view. It is given back on screen__close(), on exit(),
 * on a fatal signal and while the process is suspended. Signal handlers need its state, so a
 * process has one screen at a time.
 */
#pragma once

#include "util/error.h"

/* Keys other than these are their own byte. */
enum key {
    KEY_NONE = -1,
    KEY_ENTER = '\n',
    KEY_ESCAPE = 27,
    KEY_UP = 256,
    KEY_DOWN,
    KEY_LEFT,
    KEY_RIGHT,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_HOME,
    KEY_END,
    KEY_OTHER,
};

struct screen_size {
    size_t columns, rows;
};

/* Fails, as a wrong call, unless standard input and output are a terminal that can be drawn on. */
int screen__check(struct error *error);

/*
 * Takes the terminal. `*fd`, which the screen owns, is readable whenever screen__read() has
 * something to do; drawing again after each read also covers a resize and a resumed process.
 */
int screen__open(int *fd, struct error *error);
/* Does nothing if the screen is not open. */
void screen__close(void);

struct screen_size screen__size(void);

/* Reads what was typed, if anything, into a string. Returns false if the terminal is gone. */
bool screen__read(char *typed, size_t size);

/* Takes the first key off what screen__read() gave; KEY_NONE at its end. */
int screen__next_key(const char **typed);

/* Replaces what is shown with the lines of `text`. Those that do not fit are cut. */
void screen__draw(const char *text);
