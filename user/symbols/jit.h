/* Names for generated code, from the /tmp/perf-PID.map file that a runtime writes. */
#pragma once

#include "profile/profile.h"

struct jit_map;

/*
 * Notes where the map of process `pid` is and who may own it. Call it while the process lives; the
 * file need not exist yet. It holds a descriptor only if the process has a root of its own.
 * `parent_view`, which may be NULL, is the map of a process taken to share its root and owner; it
 * is used if `pid` is already gone.
 */
struct jit_map *jit_map__new(u32 pid, const struct jit_map *parent_view);
/* Accepts NULL. */
void jit_map__free(struct jit_map *map);

/*
 * Reads the map and names `locations`, which are those of `object`: an OBJECT_GENERATED with
 * run-time addresses. Sets the object's `reason` if any stays unnamed. It may be called for one
 * profile after another.
 */
void jit_map__apply(struct jit_map *map, struct profile *profile, u32 object,
                    const u32_vec *locations);
