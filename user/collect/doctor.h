/* What this machine lets this process do, found by trying it on the process itself. */
#pragma once

#include "events/catalog.h"

enum verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* recording works, with less in the profile */
    VERDICT_FAILED,  /* recording does not work */
};

struct finding {
    const char *check;
    enum verdict verdict;
    char *found;
    char *cure; /* NULL if nothing is wrong, or if another finding has the cure */
};

/* Owns its strings; findings__clear() releases them. */
typedef VEC(struct finding) findings;

/* Runs every check, and returns false if any failed. */
bool doctor__examine(findings *all);
void findings__clear(findings *all);

/* Finds each entry's availability. Returns false if this process may not open events to see. */
bool doctor__try_events(catalog *entries);
