/*
 * gold describes each function of a discarded section at its offset in that section, which may be
 * an address of real code. The symbol table tells the two apart.
 */
#pragma once

#include "symbols/dwarf_ranges.h"

/* Start with `file`, which is borrowed, and zeros. Release it with remnants__clear(). */
struct remnants {
    struct elf_file *file;
    u64 end; /* of the current unit's largest discarded section */
    bool symbols_read;
    range_vec functions;
};

/* Makes a prepared unit, or the skeleton of a split one, the current one. */
void remnants__enter_unit(struct remnants *remnants, const struct dwarf_unit *unit);

/* Whether a range of one of the unit's functions, which takes in `address`, is a remnant. */
bool remnants__is_one(struct remnants *remnants, struct address_range range, u64 address);

void remnants__clear(struct remnants *remnants);
