/* Split DWARF: the rest of a skeleton unit, from its .dwo file or from a .dwp package. */
#pragma once

#include "symbols/dwarf_unit.h"
#include "symbols/search.h"

struct split_units;

/* Borrows both arguments. Release it with split_units__free(). */
struct split_units *split_units__new(struct search *search, const struct elf_file *debug);
void split_units__free(struct split_units *split);

/* The prepared unit with the id of a prepared skeleton, or NULL. It lives until the next call. */
struct dwarf_unit *split_units__find(struct split_units *split, const struct dwarf_unit *skeleton);
