/* The signals that ask a recording to end, received through a descriptor. */
#pragma once

#include "util/error.h"

/*
 * Blocks SIGINT, SIGTERM, SIGHUP and SIGQUIT for good and gives a descriptor, which the caller
 * closes, that is readable while one is pending. A SIGHUP that nohup ignores stays ignored. Also
 * ignores SIGPIPE and SIGXFSZ, so that neither can cost a recording.
 */
int signals__open(int *fd, struct error *error);

/* Takes one pending signal and returns its number, or 0 if there is none. */
int signals__take(int fd);
