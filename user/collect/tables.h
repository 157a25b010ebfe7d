/* The loader's side of the per-CPU tables: taking them from the programs and giving them back. */
#pragma once

#include "collect/sampler.h"

struct tables;

/* One table that no program writes to. It is valid during the call that receives it. */
struct table_view {
    const struct sample_cell *cells;
    const struct sample_context *contexts;
    const __u64 *words; /* NULL without stacks */
    struct sample_usage usage;
};

typedef void table_fn(void *context, const struct table_view *table);
typedef void pid_fn(void *context, u32 pid);

/*
 * Borrows `maps`. `wants_unwinding` hears of processes that were sampled without unwind tables.
 * The caller frees `*tables`, which is NULL on failure.
 */
int tables__new(const struct sampler_maps *maps, pid_fn *wants_unwinding, void *context,
                struct tables **tables, struct error *error);
/* Accepts NULL. */
void tables__free(struct tables *tables);

/* Takes the programs' messages, so that the `wakeups` map is no longer readable. */
void tables__take_wakeups(struct tables *tables);

/* Takes each CPU's oldest unread table: if it is full, or with `even_in_use` in any case. */
int tables__close(struct tables *tables, bool even_in_use, struct error *error);

/* Visits the tables that tables__close() took, and gives them back. */
void tables__read(struct tables *tables, table_fn *visit, void *context);

/* One event's counters since the start, over all CPUs. */
struct sample_counters tables__counters(const struct tables *tables, u32 event);
/* The ns that timed programs have run for. */
u64 tables__run_time(const struct tables *tables);

/* Makes the programs keep one sample in `divisor`, with the weight of all of them. */
void tables__thin_out(struct tables *tables, u32 divisor);
