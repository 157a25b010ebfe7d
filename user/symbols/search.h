/* Where an object's code and debug info may be kept. A file counts only if it is of that build. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/naming.h"

/* One object to look for. It owns only `refused`; release that with search__clear(). */
struct search {
    const struct naming_options *options;
    int symfs; /* the directory of options->symfs, or -1 */
    u32 kind;  /* enum object_kind */
    bool executable;
    const char *path, *build_id, *fingerprint;
    const char *kernel_release;
    struct reach reach;     /* of the process that ran it */
    const char *downloaded; /* its debug file from a debuginfod server, or NULL */
    char *refused;          /* the last path that held another build, or NULL */
    bool replaced;          /* the object's own path does */
};

/* A search with our own root and rights. It borrows the profile's strings. */
struct search search__for(const struct profile *profile, u32 object,
                          const struct naming_options *options, int symfs);
void search__clear(struct search *search);

/* The directory to pass as `symfs`, which the caller closes; or -1. */
int search__open_symfs(const struct naming_options *options);

/* Whether a file that the user named is a copy of this object, stripped or not. */
bool search__is_copy(const struct search *search, const struct layout *layout);

/* Opens the file with the object's code; the caller closes it. Else -ESTALE or -ENOENT. */
int search__code(struct search *search);

/*
 * The functions below are for isolated jobs. They return NULL, or a file that the caller frees.
 */

/* A separate file that has `section`. `code`, which may be NULL, may name one. */
struct elf_file *search__debug(struct search *search, struct elf_file *code, const char *section);

/* The file with the debug info that `debug` shares with others (dwz), by its path and build ID. */
struct elf_file *search__shared(struct search *search, const struct elf_file *debug,
                                const char *path, const char *build_id);

/* Tells whether a file is the one wanted, and may take from it what it needs. */
typedef bool search_accept_fn(void *context, struct elf_file *file);

/* A file of split debug info, which the compiler wrote to `path`, or a package of them. */
struct elf_file *search__split(struct search *search, const struct elf_file *debug,
                               const char *path, search_accept_fn *accept, void *context);
