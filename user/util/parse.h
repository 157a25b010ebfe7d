/*
 * Values typed by people. White space around a value and letter case are ignored; anything else
 * that is left over makes the parse fail. On failure the output is unchanged.
 */
#pragma once

#include "util/vec.h"

/* A decimal number, or a hexadecimal one with 0x. */
bool parse__u64(const char *text, u64 *value);
/* A finite decimal number that is not negative, with an optional % after it. */
bool parse__percent(const char *text, double *value);
/* Bytes: 4096, 64K, 1.5GiB, 10 MB. Every unit is a power of 1024. */
bool parse__size(const char *text, u64 *bytes);
/* 500ms, 1.5s, 10m, 1h30m, 7d, 2w. A bare number is in seconds. */
bool parse__duration(const char *text, u64 *nanoseconds);
/* Appends the trimmed, non-empty parts of a comma-separated list, as copies that `parts` owns. */
void parse__list(const char *text, string_vec *parts);
/* Appends the CPUs of a list such as 0,2-5; the result is sorted and has no repeats. */
bool parse__cpus(const char *text, u32_vec *cpus);
/* Cuts white space from both ends, in place, and returns the new start. */
char *parse__trim(char *text);
