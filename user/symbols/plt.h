/* Names for the stubs through which a file calls other files' functions. For isolated jobs. */
#pragma once

#include "symbols/answer.h"
#include "symbols/elf_file.h"

/*
 * Answers "NAME@plt" for those of `slots` whose address is in a stub. Each stub is decoded, since
 * linkers order and size them differently. `debug`, which may be NULL, has more of the symbols.
 */
void plt__name(struct elf_file *code, struct elf_file *debug, const u64_vec *addresses,
               const u32_vec *slots, struct answer *answer);
