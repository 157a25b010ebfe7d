/*
 * What debug info says of inlining. It only adds to messages, so a search gives up after a few
 * seconds. For isolated jobs.
 */
#pragma once

#include "symbols/probe_plan.h"
#include "symbols/search.h"

/*
 * Sets `also_inlined` of the plan's functions, which are sorted by address, and `inlined` of its
 * globs that matched nothing.
 */
void probe_inlined__find(struct search *search, struct elf_file *code, const string_vec *globs,
                         struct probe_plan *plan);
