#include "symbols/symbol_table.h"

struct symbol_table symbol_table__open(struct elf_file *file, Elf_Scn *section)
{
    struct symbol_table table = {.wide = gelf_getclass(file->elf) == ELFCLASS64};

    if (!section)
        return table;
    table.entries = elf_file__contents(file, section);
    table.names =
        elf_file__contents(file, elf_getscn(file->elf, elf_file__header(section).sh_link));
    table.count = table.entries.size / (table.wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
    return table;
}

/* The value of an entry of the dynamic segment, or 0. */
static u64 dynamic_value(const struct elf_file *file, u64 tag)
{
    size_t word = gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4;
    struct cursor entries = {0};
    GElf_Phdr part;

    for (int i = 0; gelf_getphdr(file->elf, i, &part); i++)
        if (part.p_type == PT_DYNAMIC)
            entries =
                cursor__at(bytes__slice(elf_file__image(file), part.p_offset, part.p_filesz), 0);
    for (u64 found; (found = cursor__number(&entries, word)) != DT_NULL;
         cursor__take(&entries, word))
        if (found == tag)
            return cursor__number(&entries, word);
    return 0;
}

/* Only the hash tables tell how many there are. GNU's ends with the chain of its highest bucket. */
static size_t count_dynamic(const struct elf_file *file, size_t word)
{
    u64 address = dynamic_value(file, DT_GNU_HASH), buckets, first, last = 0;
    struct cursor table = cursor__at(elf_file__loaded(file, address), 0);

    if (!address) {
        address = dynamic_value(file, DT_HASH);
        return address ? bytes__number(elf_file__loaded(file, address), 4, 4) : 0;
    }
    buckets = cursor__number(&table, 4);
    first = cursor__number(&table, 4);
    cursor__take(&table, cursor__number(&table, 4) * word + 4); /* a Bloom filter and its shift */
    for (; buckets && table.left; buckets--)
        last = max_u64(last, cursor__number(&table, 4));
    cursor__take(&table, (last - first) * 4);
    while (table.left && !(cursor__number(&table, 4) & 1))
        last++;
    return table.failed ? 0 : last + 1;
}

struct symbol_table symbol_table__open_dynamic(struct elf_file *file)
{
    struct symbol_table table = symbol_table__open(file, elf_file__find(file, ".dynsym"));
    size_t size = table.wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);

    if (elf_nextscn(file->elf, NULL))
        return table;
    table.entries = elf_file__loaded(file, dynamic_value(file, DT_SYMTAB));
    table.names = bytes__slice(elf_file__loaded(file, dynamic_value(file, DT_STRTAB)), 0,
                               dynamic_value(file, DT_STRSZ));
    table.count = min_u64(count_dynamic(file, table.wide ? 8 : 4), table.entries.size / size);
    return table;
}

GElf_Sym symbol_table__entry(const struct symbol_table *table, size_t index)
{
    GElf_Sym entry = {0};
    Elf32_Sym narrow;

    if (index >= table->count)
        return entry;
    if (table->wide) {
        memcpy(&entry, table->entries.data + index * sizeof(entry), sizeof(entry));
        return entry;
    }
    memcpy(&narrow, table->entries.data + index * sizeof(narrow), sizeof(narrow));
    return (GElf_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
                      narrow.st_shndx, narrow.st_value, narrow.st_size};
}

bool symbol_table__value(struct elf_file *file, const char *name, u64 *value)
{
    struct symbol_table table = symbol_table__open(file, elf_file__find(file, ".symtab"));

    for (size_t i = table.count; i--;) {
        GElf_Sym entry = symbol_table__entry(&table, i);

        if (strcmp(symbol_table__name(&table, &entry), name) == 0) {
            *value = entry.st_value;
            return true;
        }
    }
    return false;
}
