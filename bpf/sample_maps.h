/* The maps and settings of the sampling programs. The loader sets every map's size. */
#pragma once

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "bpf/sample.h"

#define ARRAY(name, type_, flags)                                                                  \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_ARRAY);                                                          \
        __uint(map_flags, flags);                                                                  \
        __uint(max_entries, 1);                                                                    \
        __uint(key_size, sizeof(__u32));                                                           \
        __uint(value_size, sizeof(type_));                                                         \
    } name SEC(".maps");                                                                           \
    static __always_inline type_ *name##_at(__u32 index)                                           \
    {                                                                                              \
        return bpf_map_lookup_elem(&name, &index);                                                 \
    }

#define likely(condition) __builtin_expect(!!(condition), 1)

#define GOLDEN 0x9e3779b97f4a7c15ULL

const volatile struct sample_settings settings = {0};

ARRAY(cpus, struct sample_cpu, BPF_F_MMAPABLE)
ARRAY(cells, struct sample_cell, BPF_F_MMAPABLE)
ARRAY(contexts, struct sample_context, BPF_F_MMAPABLE)
ARRAY(words, __u64, BPF_F_MMAPABLE)

/* Array values are padded to 8 bytes, so buckets come in pairs. */
struct bucket_pair {
    __u32 buckets[2];
};

ARRAY(bucket_pairs, struct bucket_pair, 0)

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1);
} wakeups SEC(".maps");

/* For leader sampling: the siblings' events, and what each read at the previous sample. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} siblings SEC(".maps");

ARRAY(readings, __u64, BPF_F_MMAPABLE)

static __always_inline bool wake_loader(__u64 message, __u64 flags)
{
    return bpf_ringbuf_output(&wakeups, &message, sizeof(message), flags) == 0;
}
