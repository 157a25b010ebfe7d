/* The files of one object, and the questions that an isolated job answers from them. */
#pragma once

#include "symbols/answer.h"
#include "symbols/search.h"

struct object_files {
    struct search search;
    const char *absence;   /* why there is no `code` */
    struct elf_file *code; /* the file that ran, or NULL */
    struct elf_file *separate;
};

/* `fd` is the object's code and stays the caller's; if it is -1, the code is searched for. */
struct object_files object_files__open(const struct search *search, int fd);
void object_files__close(struct object_files *files);

/* The file with the object's DWARF, or NULL. It lives until the files are closed. */
struct elf_file *object_files__dwarf(struct object_files *files);

/* Both take the ascending addresses of the object's locations. Ask one thing of each opening. */
void object_files__answer_symbols(struct object_files *files, const u64_vec *addresses,
                                  struct answer *answer);
void object_files__answer_lines(struct object_files *files, const u64_vec *addresses,
                                struct answer *answer);

/*
 * Downloads the debug files that are not on this machine, and gives the main one's path, or NULL
 * if none was needed or no server has it. The caller frees it.
 */
int object_files__download(struct object_files *files, char **path, struct error *error);
