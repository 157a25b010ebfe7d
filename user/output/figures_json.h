/* The numbers that several commands' JSON has in common. docs/report.md describes the keys. */
#pragma once

#include "analysis/ratios.h"
#include "output/json.h"

/* The member "events", which describes each of `events`. `rules` is indexed by event. */
void json__events(struct json *json, const struct profile *profile, const u32_vec *events,
                  const enum rule *rules);

/* The members "samples", "total", "max", "peak", "value" and "percent". */
void json__tally(struct json *json, const struct tally *tally, enum rule rule, double percent);

/* The member "ratios", unless there are none. `tallies` is indexed by event. */
void json__ratios(struct json *json, const ratio_vec *ratios, const struct tally *tallies);

/* The member "calls". */
void json__call_stats(struct json *json, const struct call_stats *stats);
