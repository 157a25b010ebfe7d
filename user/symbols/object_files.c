#include "symbols/object_files.h"

#include <unistd.h>

#include "symbols/debuginfod.h"
#include "symbols/elf_symbols.h"
#include "symbols/frames.h"
#include "symbols/symbol_table.h"

struct object_files object_files__open(const struct search *search, int fd)
{
    struct object_files files = {.search = *search};
    int code = fd >= 0 ? fd : search__code(&files.search);

    files.code = code >= 0 ? elf_file__open(code) : NULL;
    files.absence = code >= 0               ? "is damaged"
                    : files.search.replaced ? "was replaced by another build"
                                            : "is missing or unreadable";
    if (code >= 0 && code != fd)
        close(code);
    search__clear(&files.search);
    return files;
}

void object_files__close(struct object_files *files)
{
    elf_file__free(files->code);
    elf_file__free(files->separate);
    search__clear(&files->search);
}

/* Files that the user names come first, since split debug info may lie beside them. */
static struct elf_file *file_with(struct object_files *files, const char *section)
{
    bool in_code = files->code && elf_file__find(files->code, section);

    if (!in_code || files->search.options->binaries.count)
        files->separate = search__debug(&files->search, files->code, section);
    return files->separate ? files->separate : in_code ? files->code : NULL;
}

struct elf_file *object_files__dwarf(struct object_files *files)
{
    return file_with(files, ".debug_info");
}

static void tell_of_refusal(const struct object_files *files, struct answer *answer)
{
    if (files->search.refused && files->search.kind == OBJECT_FILE)
        answer__notice(answer,
                       "%s: %s is of another build and was not used; name the right file with "
                       "--binary",
                       files->search.path, files->search.refused);
}

void object_files__answer_symbols(struct object_files *files, const u64_vec *addresses,
                                  struct answer *answer)
{
    if (!file_with(files, ".symtab"))
        tell_of_refusal(files, answer);
    if (files->code || files->separate)
        elf_symbols__name(files->code, files->separate, addresses, answer);
    else
        answer__reason(answer, "the file %s; name a copy with --binary", files->absence);
}

void object_files__answer_lines(struct object_files *files, const u64_vec *addresses,
                                struct answer *answer)
{
    struct elf_file *debug = object_files__dwarf(files);
    u64_vec linked = {0};
    u64 base = 0;

    if (!debug) {
        tell_of_refusal(files, answer);
        if (!files->code && files->search.replaced && files->search.executable)
            answer__notice(answer, "%s: no lines, since the file %s; name a copy with --binary",
                           files->search.path, files->absence);
        return;
    }
    if (files->search.kind == OBJECT_KERNEL && !symbol_table__value(debug, "_text", &base))
        return;
    vec_for_each (address, addresses)
        vec_push(&linked, base + min_u64(*address, UINT64_MAX - base));
    frames__find(&files->search, debug, &linked, answer);
    vec_free(&linked);
}

static int download_shared(struct object_files *files, struct elf_file *debug, struct error *error)
{
    struct shared_link link = frames__shared_link(debug);
    struct elf_file *shared;
    char *path = NULL;
    int result = 0;

    if (!link.path)
        return 0;
    shared = search__shared(&files->search, debug, link.path, link.build_id);
    if (!shared)
        result = debuginfod__fetch(link.build_id, &path, error);
    elf_file__free(shared);
    free(path);
    return result;
}

int object_files__download(struct object_files *files, char **path, struct error *error)
{
    int result;

    *path = NULL;
    if (object_files__dwarf(files))
        return 0;
    result = debuginfod__fetch(files->search.build_id, path, error);
    files->search.downloaded = *path;
    if (!result && object_files__dwarf(files))
        result = download_shared(files, files->separate, error);
    return result == -ENOENT ? 0 : result;
}
