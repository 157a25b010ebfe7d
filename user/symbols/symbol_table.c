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
