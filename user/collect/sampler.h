/* The sampling programs and the maps that they share. */
#pragma once

#include "bpf/sample.h"
#include "profile/profile.h"
#include "util/error.h"

struct sampler;

struct sampler_options {
    u32 cpus;       /* one more than the highest CPU */
    u32 table_size; /* cells, or 0 for the default */
    enum profile_stacks stacks;
    u64 unwind_memory;
    u32 sibling_owners; /* CPUs or threads whose leaders read siblings; 0 if none does */
    bool timed;
};

/* What sets one event's program apart. It has no padding, so it can be a key. */
struct sampler_program {
    u32 sibling_owner; /* the thread's number, or NONE if the event is opened on each CPU */
    u16 event;
    u8 may_throttle;
    u8 sibling_count;
    u8 siblings[SAMPLE_MAX_SIBLINGS + 1]; /* their events */
};

/* The maps as the loader sees them. The sampler owns the memory and the descriptors. */
struct sampler_maps {
    struct sample_settings sizes;
    struct sample_cpu *cpus;
    const struct sample_cell *cells;
    const struct sample_context *contexts;
    const __u64 *words;
    __u64 *unwind_words;
    u32 unwind_word_count;
    int unwind_processes, wakeups, is_busy_program;
    u64 bytes;
};

/* The caller frees `*sampler`, which is NULL on failure. */
int sampler__new(const struct sampler_options *options, struct sampler **sampler,
                 struct error *error);
/* Accepts NULL. */
void sampler__free(struct sampler *sampler);

/* How stacks are taken: by frame pointers, if DWARF was asked for and the kernel is too old. */
enum profile_stacks sampler__stacks(const struct sampler *sampler);

const struct sampler_maps *sampler__maps(const struct sampler *sampler);

/* Attaches a program to a perf event, loading it first unless an equal one is loaded. */
int sampler__attach(struct sampler *sampler, const struct sampler_program *program, int event_fd,
                    struct error *error);

/* Makes a newly opened perf event the one that a CPU's or thread's leader reads for `event`. */
int sampler__set_sibling(struct sampler *sampler, u32 owner, u32 event, int event_fd,
                         struct error *error);
