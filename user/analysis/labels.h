/* Names for people that tell apart what has the same name. Results are outside text. */
#pragma once

#include "analysis/functions.h"

struct labels;

/* It borrows its arguments, and owns the strings that it returns. */
struct labels *labels__new(const struct functions *functions, struct names *names);
/* Accepts NULL. */
void labels__free(struct labels *labels);

/*
 * The name, as "helper (a.c:12)" or "helper (0x1139)" if another function in its object has it too.
 * Code without a symbol is "[unknown] libc.so.6+0x1a2b".
 */
const char *labels__function(struct labels *labels, u32 function);

/* The file name; the path if another object has that name, and its build if the path is the same.
 */
const char *labels__object(const struct labels *labels, u32 object);

/* Whether some functions differ only in their objects. */
bool labels__need_objects(struct labels *labels);

/* Whether the profile holds another build at the same path. */
bool labels__shares_path(const struct labels *labels, u32 object);

/* Why the object's addresses without a symbol have none. */
const char *object__reason(const struct profile *profile, u32 object);
