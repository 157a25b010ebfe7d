/* This machine's CPUs. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/* Replaces `cpus` with those that are "present" or "online", sorted. There is at least one. */
int cpus__list(const char *state, u32_vec *cpus, struct error *error);

/* Whether a set of CPUs, where empty means all, has `cpu`. */
bool cpus__allow(const u32_vec *cpus, u32 cpu);
