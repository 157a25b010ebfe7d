/* The format of a JIT map: lines of "START SIZE NAME", with hexadecimal numbers. */
#pragma once

#include "symbols/answer.h"

/*
 * Answers for each of the ascending `addresses` with the last line that covers it, and returns how
 * many stay unnamed. Lines of another form are ignored. For isolated jobs.
 */
size_t perf_map__name(int fd, u64 size, const u64_vec *addresses, struct answer *answer);
