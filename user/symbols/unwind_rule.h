/* One row of DWARF call frame information as a rule for the BPF unwinder. */
#pragma once

#include <elfutils/libdw.h>

#include "bpf/unwind_format.h"

/* The rule for a frame of an EM_X86_64 or EM_AARCH64 file. */
union unwind_rule unwind_rule__from_frame(Dwarf_Frame *frame, int machine);

/* The rule at a function's first instruction. */
union unwind_rule unwind_rule__at_entry(int machine);
