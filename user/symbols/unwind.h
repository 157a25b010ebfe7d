/* A file's .eh_frame as a table that a BPF program can search. */
#pragma once

#include "bpf/unwind_format.h"
#include "util/error.h"
#include "util/vec.h"

/* Owns its vectors; release them with unwind_table__clear(). */
struct unwind_table {
    u64 base;                     /* the link-time address of the first row */
    VEC(union unwind_row) rows;   /* sorted; here a row's `rule` is an index into `rules` */
    VEC(union unwind_rule) rules; /* all different */
};

/*
 * Reads the ELF file behind `fd`, which stays the caller's, in a child process. A file without
 * .eh_frame, stubs or Go code has a table without rows. `*table` is empty on failure.
 */
int unwind_table__read(int fd, struct unwind_table *table, struct error *error);

/* The same in this process, which a corrupt file could crash. */
int unwind_table__parse(int fd, struct unwind_table *table, struct error *error);

void unwind_table__clear(struct unwind_table *table);
