/* The instructions of one of a profile's symbols, read from the binary that was profiled. */
#pragma once

#include "symbols/disassemble.h"
#include "symbols/naming.h"

struct code_request {
    u32 symbol;
    const u64_vec *sampled; /* the addresses in it that have samples; at least one, in any order */
    const struct naming_options *naming;
    bool intel_syntax;
    u64 max_bytes; /* a larger function is refused */
};

/*
 * Fills an empty vector. An instruction starts at each sampled address and, after bytes that cannot
 * be decoded, wherever the source line changes. A binary of another build is refused.
 */
int function_code__decode(const struct profile *profile, const struct code_request *request,
                          instruction_vec *instructions, struct error *error);
