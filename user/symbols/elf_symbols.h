/*
 * Finds the function that holds each of some addresses, in one pass over each symbol table and
 * without sorting it. For isolated jobs.
 */
#pragma once

#include "symbols/answer.h"
#include "symbols/elf_file.h"

/*
 * Answers with a symbol for each address that surely has one, and with the reason for the others.
 * `code` is the file that ran and `debug` a separate file with its symbol table; either may be
 * NULL.
 */
void elf_symbols__name(struct elf_file *code, struct elf_file *debug, const u64_vec *addresses,
                       struct answer *answer);
