#include "symbols/dwarf_remnants.h"

#include "symbols/symbol_table.h"

void remnants__enter_unit(struct remnants *remnants, const struct dwarf_unit *unit)
{
    range_vec anywhere = {.items = &(struct address_range){0, UINT64_MAX}, .count = 1};
    range_vec sections = {0};

    remnants->end = 0;
    dwarf_ranges__of_entry(unit, unit->root, &anywhere, &sections);
    vec_for_each (section, &sections)
        if (!section->start)
            remnants->end = max_u64(remnants->end, section->end);
    vec_free(&sections);
}

static void read_symbols(struct remnants *remnants)
{
    struct symbol_table table =
        symbol_table__open(remnants->file, elf_file__find(remnants->file, ".symtab"));

    for (size_t i = 0; i < table.count; i++) {
        GElf_Sym entry = symbol_table__entry(&table, i);

        if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF && entry.st_size)
            vec_push(&remnants->functions,
                     (struct address_range){entry.st_value, entry.st_value + entry.st_size});
    }
    dwarf_ranges__sort(&remnants->functions);
    remnants->symbols_read = true;
}

bool remnants__is_one(struct remnants *remnants, struct address_range range, u64 address)
{
    const struct address_range *function;

    if (range.end > remnants->end)
        return false;
    if (!remnants->symbols_read)
        read_symbols(remnants);
    function = dwarf_ranges__holder(&remnants->functions, address);
    return function && (function->start != range.start || function->end != range.end);
}

void remnants__clear(struct remnants *remnants)
{
    vec_free(&remnants->functions);
}
