/* Where Go code has no frame, so that its frame pointer is still its caller's. */
#pragma once

#include "symbols/elf_file.h"

/* Calls `found` for each such range of link-time addresses. For isolated jobs. */
void unwind_go__find_frameless(struct elf_file *file,
                               void (*found)(void *context, u64 start, u64 end), void *context);
