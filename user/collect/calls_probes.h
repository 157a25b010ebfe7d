/*
 * The BPF program that times calls, and the uprobes that run it. Each probe belongs to a descriptor
 * of this process, so the kernel removes it however the process ends.
 */
#pragma once

#include "collect/calls_files.h"

struct calls_bpf;
struct calls_probes;

/* The descriptors that keep one process probed. */
typedef VEC(int) probe_fd_vec;

/* Loads the program, with room for `site_count` sites. `*probes` is NULL on failure. */
int calls_probes__new(const struct tracer_options *options, size_t site_count,
                      struct calls_probes **probes, struct error *error);

/*
 * Closes what was given to calls_probes__retire(). With `in_background`, the slow removal of single
 * probes is left to a child process, which ends when that is done. Accepts NULL.
 */
void calls_probes__free(struct calls_probes *probes, bool in_background);

/* The program's maps and variables; they live as long as `probes`. */
struct calls_bpf *calls_probes__program(const struct calls_probes *probes);

/* Whether each site takes a probe of its own, which is slow to remove. */
bool calls_probes__are_single(const struct calls_probes *probes);

/* Tells the program of a file's sites, and gives the file a number. Keeps a copy of `fd`. */
int calls_probes__add_file(struct calls_probes *probes, int fd, const struct probe_site *sites,
                           size_t count, u32 first_function, u32 *number, struct error *error);

/*
 * Probes a file in one process, now or whenever that maps it; in every process if `pid` is 0.
 * Appends to `fds` even if it fails.
 */
int calls_probes__attach(struct calls_probes *probes, u32 number, u32 pid, probe_fd_vec *fds,
                         struct error *error);

/* Takes over the descriptors, leaving `fds` empty, and closes them without making the caller wait.
 */
void calls_probes__retire(struct calls_probes *probes, probe_fd_vec *fds);

/* Makes the program ignore every probe, and waits for the runs that are under way. */
void calls_probes__quieten(struct calls_probes *probes);
