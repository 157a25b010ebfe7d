/* Writes CSV as RFC 4180 has it, with "\n" between records. Start with {.out = stream}. */
#pragma once

#include <stdio.h>

#include "util/types.h"

struct csv {
    FILE *out;
    bool in_record;
};

/*
 * Outside text, escaped by text__printable(). One that a spreadsheet would take for a formula gets
 * an apostrophe in front.
 */
void csv__text(struct csv *csv, const char *text);
void csv__u64(struct csv *csv, u64 value);
void csv__u128(struct csv *csv, u128 value);
void csv__double(struct csv *csv, double value);
void csv__end_record(struct csv *csv);
