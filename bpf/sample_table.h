/*
 * One CPU's tables. Contexts, cells and stacks are appended to arrays, and found again through
 * buckets. A search that gives up just appends a second cell, which the loader adds to the first,
 * so a sample is lost only if both tables are full. The kernel never runs two of these programs at
 * once on a CPU, so nothing here is atomic.
 */
#pragma once

#include "bpf/sample_stack.h"

#define MAX_CHAIN 6

/* A bucket holds an index under its generation's mark, so no bucket ever needs clearing. */
#define INDEX_BITS 24

/* The table that the current sample goes into. */
struct table {
    struct sample_usage *usage;
    __u32 cpu;
    __u32 number; /* among all CPUs' tables */
    __u32 mark;
    __u32 context; /* the sample's */
    __u64 context_time;
};

/* Selects the table: the other one, if that is free and this one lacks room for `count` cells. */
static __always_inline void open_table(struct table *table, struct sample_cpu *state, __u32 count,
                                       __u32 stack_words)
{
    __u64 generation = state->generation, retired = *(volatile __u64 *)&state->retired;
    struct sample_usage *usage = &state->usage[generation & 1];

    if (generation < retired) {
        generation = retired;
        *(volatile __u64 *)&state->generation = generation;
    } else if ((usage->cells + count > settings.cells || usage->contexts >= settings.contexts ||
                usage->words + count * stack_words > settings.words) &&
               *(volatile __u64 *)&state->drained >= generation) {
        *(volatile __u64 *)&state->generation = ++generation;
        state->unsignalled = true;
    }
    if (state->unsignalled && wake_loader(SAMPLE_TABLE_FULL, 0))
        state->unsignalled = false;
    table->usage = &state->usage[generation & 1];
    table->number = table->cpu * 2 + (generation & 1);
    table->mark = (generation + 1) << INDEX_BITS;
}

static __always_inline __u32 *find_bucket(const struct table *table, __u32 index)
{
    struct bucket_pair *pair;

    index += table->cpu * (settings.cell_buckets + settings.context_buckets);
    pair = bucket_pairs_at(index / 2);
    return pair ? &pair->buckets[index % 2] : NULL;
}

/* The index that a bucket's value stands for; it is past any table's end if the value is stale. */
static __always_inline __u32 bucket_index(const struct table *table, __u32 value)
{
    return value ^ table->mark;
}

static __always_inline bool same_context(const struct sample_context *a,
                                         const struct sample_context *b)
{
    return !((a->start_time ^ b->start_time) | (a->exec_id ^ b->exec_id) | (a->layout ^ b->layout) |
             (a->comm[0] ^ b->comm[0]) | (a->comm[1] ^ b->comm[1]) | (a->cgroup ^ b->cgroup) |
             (a->tgid ^ b->tgid));
}

/* Makes the context at `index` the table's current one, if it is the same as `now`. */
static __always_inline bool try_context(struct table *table, __u32 index,
                                        const struct sample_context *now)
{
    const struct sample_context *held;

    if (index >= table->usage->contexts)
        return false;
    held = contexts_at(table->number * settings.contexts + index);
    if (!held || !same_context(held, now))
        return false;
    table->context = index;
    table->context_time = held->time;
    return true;
}

static __always_inline bool add_context(struct table *table, const struct sample_context *now)
{
    __u32 index = table->usage->contexts;
    struct sample_context *held = contexts_at(table->number * settings.contexts + index);

    if (index >= settings.contexts || !held)
        return false;
    table->context = index;
    table->context_time = bpf_ktime_get_ns();
    table->usage->contexts = index + 1;
    *held = *now;
    held->time = table->context_time;
    held->pid = visible_pid(now->tgid);
    return true;
}

/* Makes the current task's context the table's current one. Returns false if there is no room. */
static __always_inline bool find_context(struct table *table, struct sample_cpu *state)
{
    struct sample_context now = {0};
    __u32 *bucket, hash;

    read_context(&now);
    if (try_context(table, state->last_context, &now))
        return true;
    hash = ((now.comm[0] + now.comm[1] * 3) * GOLDEN + now.start_time + now.layout) * GOLDEN >> 40;
    bucket = find_bucket(table, settings.cell_buckets + (hash & (settings.context_buckets - 1)));
    if (!bucket ||
        (!try_context(table, bucket_index(table, *bucket), &now) && !add_context(table, &now)))
        return false;
    *bucket = table->mark | table->context;
    state->last_context = table->context;
    return true;
}

static __always_inline bool add_to_old_cell(const struct table *table, __u32 link, __u64 key,
                                            __u32 tag, __u64 weight, const struct walk *walk)
{
    for (int i = 0; i < MAX_CHAIN; i++) {
        __u32 index = bucket_index(table, link);
        struct sample_cell *cell;

        if (index >= table->usage->cells)
            return false;
        cell = cells_at(table->number * settings.cells + index);
        if (!cell)
            return false;
        if (cell->key == key && cell->tag == tag) {
            if (cell->samples == ~0U ||
                (walk &&
                 !match_stack(table->cpu, table->number * settings.words + cell->stack, false)))
                return false;
            cell->samples++;
            cell->total += weight;
            if (weight > cell->peak)
                cell->peak = weight;
            return true;
        }
        link = cell->next;
    }
    return false;
}

/* Adds a sample at an address, or with `walk` on its stack. Returns false if there is no room. */
static __always_inline bool add_to_table(const struct table *table, __u64 key, __u32 tag,
                                         __u64 weight, const struct walk *walk)
{
    __u32 hash = (key + ((__u64)tag << 32)) * GOLDEN >> 40;
    __u32 *bucket = find_bucket(table, hash & (settings.cell_buckets - 1));
    struct sample_usage *usage = table->usage;
    struct sample_cell *cell;
    __u32 index, stack;
    __u64 time;

    if (!bucket)
        return false;
    if (add_to_old_cell(table, *bucket, key, tag, weight, walk))
        return true;
    index = usage->cells;
    stack = usage->words;
    cell = cells_at(table->number * settings.cells + index);
    if (index >= settings.cells || !cell)
        return false;
    if (walk) {
        __u32 end = stack + 1 + walk->header.depth;

        if (end > settings.words ||
            !match_stack(table->cpu, table->number * settings.words + stack, true))
            return false;
        usage->words = end;
    }
    time = settings.layout_is_exact ? table->context_time : bpf_ktime_get_ns();
    *cell = (struct sample_cell){key, time, weight, weight, 1, tag, *bucket, stack};
    *bucket = table->mark | index;
    usage->cells = index + 1;
    return true;
}
