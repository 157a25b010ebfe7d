/* What the sampling programs must know about the running kernel. */
#pragma once

#include "bpf/sample.h"
#include "util/error.h"

/* Fills in `offsets`, `modern` and `pid_namespace`. */
int sample_offsets__find(struct sample_settings *settings, struct error *error);
