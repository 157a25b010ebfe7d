#include "symbols/link_names.h"

#include <string.h>

#include "symbols/elf_file.h"
#include "symbols/isolate.h"
#include "util/clock.h"
#include "util/keyset.h"

#define TIME_LIMIT (60 * SECOND)

/* The child writes one byte for `has_code_relocations`, then this and a name for each function. */
struct record {
    u64 address, size, rank;
};

struct entry {
    GElf_Sym symbol;
    size_t index;
};

typedef VEC(struct entry) entry_vec;

static u64 section_flags(Elf *elf, size_t index)
{
    return elf_file__header(elf_getscn(elf, index)).sh_flags;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    return COMPARE(a->symbol.st_value, b->symbol.st_value) ?: COMPARE(a->index, b->index);
}

/* The symbols of loaded sections, data too, since those count in the ranks. */
static entry_vec sorted_symbols(Elf *elf, Elf_Scn *table)
{
    Elf_Data *data = elf_getdata(table, NULL);
    entry_vec entries = {0};

    for (struct entry entry = {0}; gelf_getsym(data, entry.index, &entry.symbol); entry.index++)
        if (entry.symbol.st_value && (section_flags(elf, entry.symbol.st_shndx) & SHF_ALLOC))
            vec_push(&entries, entry);
    vec_sort(&entries, compare_entries);
    return entries;
}

static void write_functions(Elf *elf, Elf_Scn *table, FILE *out)
{
    size_t strings = elf_file__header(table).sh_link;
    entry_vec entries = sorted_symbols(elf, table);
    struct keyset *locals = keyset__new(0);
    u32_vec counts = {0};
    u64 previous = 0;

    vec_for_each (entry, &entries) {
        const GElf_Sym *symbol = &entry->symbol;
        const char *name = elf_strptr(elf, strings, symbol->st_name);
        struct record record = {.address = symbol->st_value, .size = symbol->st_size};

        if (!name || !*name)
            continue;
        if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) {
            u32 number = keyset__add(locals, name, NULL);

            vec_resize(&counts, keyset__count(locals));
            record.rank = ++counts.items[number];
        }
        if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !record.size || record.address == previous)
            continue;
        previous = record.address;
        fwrite(&record, sizeof(record), 1, out);
        fwrite(name, strlen(name) + 1, 1, out);
    }
    keyset__free(locals);
    vec_free(&counts);
    vec_free(&entries);
}

static int read_table(void *context, FILE *out, struct error *error)
{
    struct elf_file *file = elf_file__open(*(int *)context);
    Elf_Scn *table = NULL;
    bool relocations = false;

    if (!file)
        return error__set(error, ENOEXEC, "it is not an ELF file");
    elf_file__for_each_section (section, file) {
        GElf_Shdr header = elf_file__header(section);

        if (header.sh_type == SHT_SYMTAB)
            table = section;
        else if (header.sh_type == SHT_RELA && !(header.sh_flags & SHF_ALLOC))
            relocations = relocations || (section_flags(file->elf, header.sh_info) & SHF_EXECINSTR);
    }
    fputc(relocations, out);
    if (table)
        write_functions(file->elf, table, out);
    elf_file__free(file);
    return 0;
}

int link_names__read(int fd, struct link_names *names, struct error *error)
{
    struct record record;
    size_t size;
    int result;

    *names = (struct link_names){0};
    result = isolate__run(read_table, &fd, TIME_LIMIT, &names->text, &size, error);
    if (result)
        return result;
    names->has_code_relocations = size && names->text[0];
    for (size_t at = 1; at + sizeof(record) < size;) {
        const char *name = names->text + at + sizeof(record);
        const char *end = memchr(name, '\0', names->text + size - name);

        if (!end)
            break;
        memcpy(&record, names->text + at, sizeof(record));
        vec_push(&names->functions,
                 (struct link_name){record.address, record.size, name, record.rank});
        at = end + 1 - names->text;
    }
    return 0;
}

void link_names__clear(struct link_names *names)
{
    vec_free(&names->functions);
    free(names->text);
    *names = (struct link_names){0};
}
