/* libbpf's messages and failures. */
#pragma once

#include "util/error.h"

/* Silences libbpf, unless PROFAGG_DEBUG is set in the environment. Call it before using libbpf. */
void bpf_log__route(void);

/* Explains why the kernel refused `what` with the negative errno `code`, and returns `code`. */
int bpf_log__refused(struct error *error, int code, const char *what);
