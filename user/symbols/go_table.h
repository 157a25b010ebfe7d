/* Names from the function table that Go 1.18 and later keep even in stripped programs. */
#pragma once

#include "symbols/answer.h"
#include "symbols/elf_file.h"

/* Answers for those of `slots` whose address is in a Go function. For isolated jobs. */
void go_table__name(struct elf_file *code, const u64_vec *addresses, const u32_vec *slots,
                    struct answer *answer);
