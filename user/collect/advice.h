/* The cure for a refusal by the kernel, in the same words for `doctor` and for every error. */
#pragma once

#include "util/error.h"

/* Adds to `error` why this process may not use BPF or perf events, and what would let it. */
void advice__add_privileges(struct error *error);

/* Adds to `error` what to do about a kernel that is too old or has no BTF. */
void advice__add_kernel(struct error *error);
