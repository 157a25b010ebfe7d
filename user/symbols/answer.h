/*
 * What an isolated job found out about a run of addresses. The job writes it; the parent checks it,
 * since the job may have been misled by a file, and enters it into the profile.
 */
#pragma once

#include <stdio.h>

#include "symbols/addresses.h"

/* Start with {.out = out}, and end with answer__finish(). */
struct answer {
    FILE *out;
    struct keyset *strings;
};

struct source_frame {
    const char *function, *file;
    u32 line, discriminator, decl_line;
};

/* `address` and `size` are 0 for generated code. */
void answer__symbol(struct answer *answer, size_t slot, const char *name, u64 address, u64 size);
/* The same with any symbol version replaced by `suffix`. An empty name is no answer. */
void answer__elf_symbol(struct answer *answer, size_t slot, const char *name, const char *suffix,
                        u64 address, u64 size);
/* The frames of one slot are written together, innermost first. */
void answer__frame(struct answer *answer, size_t slot, const struct source_frame *frame);
/* Why slots without a symbol have none. */
void answer__reason(struct answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);
void answer__notice(struct answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Declares, as its last word, that no debug info was missing. */
void answer__whole(struct answer *answer);
void answer__finish(struct answer *answer);

/* Enters answers into one profile, without adding a symbol twice. */
struct answer_reader;

struct answer_reader *answer_reader__new(struct profile *profile);
void answer_reader__free(struct answer_reader *reader);

/* Makes it reuse the symbols that the profile already has, too. */
void answer_reader__adopt_symbols(struct answer_reader *reader);

/* The index of this symbol, which is added if it is new. */
u32 answer_reader__symbol(struct answer_reader *reader, const struct profile_symbol *symbol);

/*
 * Applies an answer about `addresses` of `object`. A location keeps a symbol that it has, and
 * keeps its frames unless the answer is whole. Returns whether it is.
 */
bool answer_reader__apply(struct answer_reader *reader, u32 object,
                          const struct addresses *addresses, const char *data, size_t size);
