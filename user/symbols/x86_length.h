/* The length of x86-64 instructions that a disassembler may not know yet. */
#pragma once

#include "util/types.h"

#define X86_MAX_LENGTH 15

/*
 * The length of the instruction at `bytes` if it is in one of the regular encodings to which new
 * instructions are added (VEX, EVEX, and the escapes 0F 01, 0F 1x, 0F 38, 0F 3A, 0F AE and 0F C7).
 * None of these is a jump, call or return. 0 for any other, or if it is longer than `size`.
 */
size_t x86__extension_length(const u8 *bytes, size_t size);
