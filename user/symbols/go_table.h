/* The function table that Go 1.18 and later keep even in stripped programs. */
#pragma once

#include "symbols/answer.h"
#include "symbols/elf_file.h"

/* Borrows from its file. */
struct go_table {
    struct bytes bytes;
    u64 count; /* of functions; 0 if the file has no usable table */
    u64 functions, base;
};

struct go_function {
    u64 start, end;
    u64 name, frame_sizes; /* offsets into the table's bytes; the second is 0 if there are none */
};

struct go_table go_table__open(struct elf_file *code);

/* Functions are in order of address. */
struct go_function go_table__function(const struct go_table *table, u64 index);

/* Answers for those of `slots` whose address is in a Go function. For isolated jobs. */
void go_table__name(struct elf_file *code, const u64_vec *addresses, const u32_vec *slots,
                    struct answer *answer);
