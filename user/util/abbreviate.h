/* Shorter forms of C++ and Rust names. */
#pragma once

/*
 * Replaces, in place, each list of template arguments ("<>") or parameters ("()") that follows a
 * name with "...", so that what remains is the function's own name and its scopes.
 */
void abbreviate(char *text, const char brackets[2]);

/* The shortest form: brief_name(), with clone suffixes as in C. The caller frees it. */
char *abbreviate__fully(const char *name);
