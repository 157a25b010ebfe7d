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

static __always_inline struct sample_usage *current_usage(struct sample_cpu *state)
{
    return &state->usage[state->generation & 1];
}

/* Whether a table has room for `count` cells and their stacks. */
static __always_inline bool has_room(const struct sample_usage *usage, __u64 count,
                                     __u64 stack_words)
{
    return usage->cells + count <= settings.cells &&
           (!stack_words || usage->words + count * stack_words <= settings.words);
}

/* Moves on to the other table if this one is retired, or if it is full and the other is free. */
static __always_inline void choose_table(struct sample_cpu *state, __u32 count, __u32 stack_words)
{
    __u64 generation = state->generation, retired = *(volatile __u64 *)&state->retired;
    struct sample_usage *usage = current_usage(state);

    if (generation < retired) {
        *(volatile __u64 *)&state->generation = retired;
    } else if ((!has_room(usage, count, stack_words) || usage->contexts >= settings.contexts) &&
               *(volatile __u64 *)&state->drained >= generation) {
        *(volatile __u64 *)&state->generation = generation + 1;
        state->unsignalled = true;
    }
    if (state->unsignalled && wake_loader(SAMPLE_TABLE_FULL, 0))
        state->unsignalled = false;
}

static __always_inline __u32 *find_bucket(const struct sample_cursor *cursor, __u64 index)
{
    struct bucket_pair *pair = bucket_pairs_at((cursor->first_bucket + index) / 2);

    return pair ? &pair->buckets[index % 2] : NULL;
}

/* The index that a bucket's value stands for; it is past any table's end if the value is stale. */
static __always_inline __u64 bucket_index(const struct sample_cursor *cursor, __u64 value)
{
    return value ^ cursor->mark;
}

/* Gives the cursor's context its place in a table, and its time. False if there is no room. */
static __always_inline bool place_context(struct sample_cpu *state, __u32 table)
{
    struct sample_cursor *cursor = &state->cursor;
    struct sample_context *now = &cursor->context, *held;
    struct sample_usage *usage = current_usage(state);
    __u32 hash =
        ((now->comm[0] + now->comm[1] * 3) * GOLDEN + now->start_time + now->layout) * GOLDEN >> 40;
    __u32 *bucket =
        find_bucket(cursor, settings.cell_buckets + (hash & (settings.context_buckets - 1)));
    __u32 index;

    if (!bucket)
        return false;
    index = bucket_index(cursor, *bucket);
    held = index < usage->contexts ? contexts_at(table * settings.contexts + index) : NULL;
    if (!held || !same_context(held, now)) {
        index = usage->contexts;
        held = contexts_at(table * settings.contexts + index);
        if (index >= settings.contexts || !held)
            return false;
        *held = *now;
        held->time = bpf_ktime_get_ns();
        held->pid = visible_pid(now->tgid);
        usage->contexts = index + 1;
        *bucket = cursor->mark | index;
    }
    now->time = held->time;
    cursor->tag = index * SAMPLE_MAX_EVENTS;
    return true;
}

/* Points the CPU's cursor at the current task's context. Returns false if there is no room. */
__noinline int move_cursor(__u32 cpu, __u32 count, __u32 stack_words)
{
    struct sample_cpu *state = cpus_at(cpu);
    struct sample_cursor *cursor;
    __u32 table;
    bool placed;

    if (!state)
        return false;
    choose_table(state, count, stack_words);
    table = cpu * 2 + (state->generation & 1);
    cursor = &state->cursor;
    cursor->mark = (state->generation + 1) << INDEX_BITS;
    cursor->first_cell = table * settings.cells;
    cursor->first_word = table * settings.words;
    cursor->first_bucket = cpu * (settings.cell_buckets + settings.context_buckets);
    read_context(&cursor->context);
    placed = place_context(state, table);
    cursor->settled = placed && !state->unsignalled;
    return placed;
}

/* Makes the cursor ready for `count` cells of the current task. False if there is no room. */
static __always_inline bool prepare_cursor(struct sample_cpu *state, __u32 cpu, __u64 count,
                                           __u64 stack_words)
{
    if (likely(state->cursor.settled && state->generation >= *(volatile __u64 *)&state->retired &&
               has_room(current_usage(state), count, stack_words) &&
               is_current_context(&state->cursor.context)))
        return true;
    return move_cursor(cpu, count, stack_words);
}

static __always_inline bool add_to_old_cell(struct sample_cpu *state, __u32 cpu, __u64 link,
                                            __u64 key, __u64 tag, __u64 weight,
                                            const struct walk *walk)
{
    const struct sample_cursor *cursor = &state->cursor;

#pragma nounroll
    for (int i = 0; i < MAX_CHAIN; i++) {
        __u64 index = bucket_index(cursor, link);
        struct sample_cell *cell;

        if (index >= current_usage(state)->cells)
            return false;
        cell = cells_at(cursor->first_cell + index);
        if (!cell)
            return false;
        if (likely(cell->key == key && cell->tag == tag)) {
            if (cell->samples == ~0U ||
                (walk && !match_stack(cpu, cursor->first_word + cell->stack, false)))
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
static __always_inline bool add_to_table(struct sample_cpu *state, __u32 cpu, __u64 key,
                                         __u64 event, __u64 weight, const struct walk *walk)
{
    const struct sample_cursor *cursor = &state->cursor;
    __u64 tag = cursor->tag + event, hash = (key + (tag << 32)) * GOLDEN >> 40;
    __u32 *bucket = find_bucket(cursor, hash & (settings.cell_buckets - 1));
    struct sample_usage *usage;
    struct sample_cell *cell;
    __u64 index, stack = 0, time;

    if (!bucket)
        return false;
    if (add_to_old_cell(state, cpu, *bucket, key, tag, weight, walk))
        return true;
    usage = current_usage(state);
    index = usage->cells;
    cell = cells_at(cursor->first_cell + index);
    if (index >= settings.cells || !cell)
        return false;
    if (walk) {
        __u64 end;

        stack = usage->words;
        end = stack + 1 + walk->header.depth;
        if (end > settings.words || !match_stack(cpu, cursor->first_word + stack, true))
            return false;
        usage->words = end;
    }
    time = settings.layout_is_exact ? cursor->context.time : bpf_ktime_get_ns();
    *cell = (struct sample_cell){key, time, weight, weight, 1, tag, *bucket, stack};
    *bucket = cursor->mark | index;
    usage->cells = index + 1;
    return true;
}
