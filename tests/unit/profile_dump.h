/* A profile as text that does not depend on the order of its rows, so tests can compare two. */
#pragma once

#include "profile/profile.h"

/* Every figure and name in the profile, as sorted lines. The caller frees it. */
char *profile__dump(const struct profile *profile);
