/* What locations and frames are called in output. Results are outside text, not yet escaped. */
#pragma once

#include "profile/profile.h"

#define UNKNOWN_NAME "[unknown]"

/* Demangles each name once. It borrows the profile and owns the strings that it returns. */
struct names;

struct names *names__new(const struct profile *profile);
/* Accepts NULL. */
void names__free(struct names *names);

/* The readable form of a symbol's or frame's name. */
const char *names__readable(struct names *names, string_id name);

/* The function that holds a location, or UNKNOWN_NAME. */
const char *names__symbol(struct names *names, u32 location);

/*
 * A location as frames of a stack: at least one, and one more for each level of inlining. Level 0
 * is the innermost and the last is the symbol. A location with no symbol is named by its object
 * and address, as in "libc.so.6+0x1a2b".
 */
u32 names__levels(const struct names *names, u32 location);
const char *names__level(struct names *names, u32 location, u32 level);
