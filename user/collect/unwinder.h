/* Keeps the BPF unwinder supplied: a table for each file, and a list of mappings for each process.
 */
#pragma once

#include "collect/sampler.h"
#include "collect/spaces.h"

struct unwinder;

/* Borrows the maps and the files. */
struct unwinder *unwinder__new(const struct sampler_maps *maps, struct files *files);
/* Accepts NULL. */
void unwinder__free(struct unwinder *unwinder);

/* Publishes a space's mappings, loading the tables that are missing. Failures become notices. */
void unwinder__publish(struct unwinder *unwinder, struct space *space, struct profile *profile);

/* These free what a space or a file has in the kernel. */
void unwinder__forget_space(struct unwinder *unwinder, struct space *space);
void unwinder__forget_file(struct unwinder *unwinder, struct mapped_file *file);

/* Call these before and after all tables are drained, to reuse the memory that was freed. */
void unwinder__mark(struct unwinder *unwinder);
void unwinder__sweep(struct unwinder *unwinder);

/* Whether something did not fit since the last call, so that unused tables should go. */
bool unwinder__take_pressure(struct unwinder *unwinder);

/* The version of the latest list. The unwinder owns it. */
const u64 *unwinder__version(const struct unwinder *unwinder);
