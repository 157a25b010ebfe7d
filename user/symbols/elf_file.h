/* An ELF file's sections. The file is mapped and untrusted, so use it only in an isolated job. */
#pragma once

#include <gelf.h>

#include "symbols/cursor.h"
#include "symbols/layout.h"
#include "symbols/reach.h"

struct elf_file {
    Elf *elf;
    char build_id[BUILD_ID_SIZE]; /* or "" */
    char *path;                   /* owned; where it was found, or NULL */
    struct reach reach;           /* how it was found; its neighbours are too */
    const char *damaged;          /* a section that could not be read, or NULL */
    VEC(void *) buffers;          /* decompressed sections */
};

/* NULL if it is not ELF. `fd` stays the caller's and may be closed at once. */
struct elf_file *elf_file__open(int fd);
/* The symbol table that is compressed into .gnu_debugdata (MiniDebugInfo), or NULL. */
struct elf_file *elf_file__open_mini_debug(struct elf_file *file);
/* Accepts NULL. All bytes and strings that came from the file go with it. */
void elf_file__free(struct elf_file *file);

/* The section with this name and with contents, or NULL. .debug_* also finds .zdebug_*. */
Elf_Scn *elf_file__find(const struct elf_file *file, const char *name);

/* A section's bytes, decompressed anew at each call; none if it is NULL or damaged. */
struct bytes elf_file__contents(struct elf_file *file, Elf_Scn *section);
/* The same by name. */
struct bytes elf_file__section(struct elf_file *file, const char *name);

/* All bytes of the file. */
struct bytes elf_file__image(const struct elf_file *file);
/* The bytes from a link-time address to the end of its segment. */
struct bytes elf_file__loaded(const struct elf_file *file, u64 address);

/* A section's name, or "". */
const char *elf_file__name(const struct elf_file *file, Elf_Scn *section);
/* A section's header; zeroes if it is damaged. */
GElf_Shdr elf_file__header(Elf_Scn *section);

#define elf_file__for_each_section(section, file)                                                  \
    for (Elf_Scn *section = NULL; (section = elf_nextscn((file)->elf, section));)
