/* An ELF file's symbol tables, PLT and DWARF. */
#include "symbols/elf_symbols.h"
#include "symbols/frames.h"
#include "tests/fuzz/answers.h"

#define UNUSED __attribute__((unused))

/* In place of symbols/search.c, so that no path in the input is opened. */
struct elf_file *search__shared(struct search *search UNUSED, const struct elf_file *debug UNUSED,
                                const char *path UNUSED, const char *build_id UNUSED)
{
    return NULL;
}

struct elf_file *search__split(struct search *search UNUSED, const struct elf_file *debug UNUSED,
                               const char *path UNUSED, search_accept_fn *accept UNUSED,
                               void *context UNUSED)
{
    return NULL;
}

static void name(void *file, const u64_vec *addresses, struct answer *answer)
{
    elf_symbols__name(file, NULL, addresses, answer);
    frames__find(&(struct search){.path = "input"}, file, addresses, answer);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    int fd = fuzz__file(data, size);
    struct elf_file *file = elf_file__open(fd);

    if (file)
        fuzz__name(name, file, OBJECT_FILE);
    elf_file__free(file);
    close(fd);
    return 0;
}
