/* Function names for places where room is short. */
#pragma once

/*
 * A demangled name without its template arguments and parameters: "std::map::find" for
 * "std::map<int, int>::find(int const&) const". The caller frees it.
 */
char *brief_name(const char *name);
