/* Lines and inline stacks, from only the units that hold an address. For isolated jobs. */
#pragma once

#include "symbols/answer.h"
#include "symbols/search.h"

/* The file that dwz moved shared debug info to. */
struct shared_link {
    const char *path; /* borrowed from the file; NULL if it has no such link */
    char build_id[BUILD_ID_SIZE];
};

struct shared_link frames__shared_link(struct elf_file *debug);

/*
 * Answers with the frames of the ascending link-time `addresses`, and with a notice for any part
 * of the debug info that is missing or damaged.
 */
void frames__find(struct search *search, struct elf_file *debug, const u64_vec *addresses,
                  struct answer *answer);
