/*
 * One pprof message under construction. Protobuf messages join by concatenation, so each entry is
 * encoded when it is first needed, and whatever has been written so far is a valid profile.
 */
#pragma once

#include "analysis/names.h"
#include "export/pprof.h"

/* One of the values that every sample has. */
struct pprof_column {
    char *name;
    const char *unit;
    u64 period; /* or 0 */
};

/* What every part of a profile starts with. */
struct pprof_header {
    VEC(struct pprof_column) columns; /* at least one */
    string_vec comments;
    u32 main_object; /* the first mapping, which pprof takes for the program; or NONE */
};

struct pprof_sample {
    u32 location;
    u32 callers; /* a node, or NONE */
    const pprof_label_vec *labels;
    s64 *values; /* one for each column */
};

struct pprof_writer;

/* Starts a message. The profile and the names are borrowed. */
struct pprof_writer *pprof_writer__new(const struct profile *profile, struct names *names,
                                       const struct pprof_header *header);
void pprof_writer__free(struct pprof_writer *writer);

/*
 * Adds a sample with all that it refers to, unless the message would then be over `max_bytes`.
 * After a refusal no more may be added.
 */
bool pprof_writer__add(struct pprof_writer *writer, const struct pprof_sample *sample,
                       size_t max_bytes);

/* The message, compressed. The caller frees its data. */
struct pprof_part pprof_writer__finish(const struct pprof_writer *writer);
