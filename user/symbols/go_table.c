#include "symbols/go_table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The pointer-sized fields that follow the table's first 8 bytes. */
enum header_field {
    FUNCTION_COUNT = 0,
    TEXT_START = 2,
    NAMES_OFFSET = 3,
    FUNCTIONS_OFFSET = 7,
};

static u64 header_field(struct bytes table, enum header_field field)
{
    size_t word = bytes__number(table, 7, 1);

    return bytes__number(table, 8 + field * word, word);
}

/* Where the table counts from. Some linkers leave the field 0, to be filled in at run time. */
static u64 text_start(struct elf_file *code, struct bytes table, u64 go_text_size)
{
    GElf_Shdr text = elf_file__header(elf_file__find(code, ".text"));

    if (header_field(table, TEXT_START))
        return header_field(table, TEXT_START);
    /* If C code shares the section, there is no telling where Go's begins. */
    return text.sh_size - go_text_size < 16 ? text.sh_addr : 0;
}

void go_table__name(struct elf_file *code, const u64_vec *addresses, const u32_vec *slots,
                    struct answer *answer)
{
    struct bytes table = elf_file__section(code, ".gopclntab");
    u64 magic, count, functions, names, base;
    u64 next = 0;

    if (!table.size)
        table = elf_file__section(code, ".data.rel.ro.gopclntab");
    magic = bytes__number(table, 0, 4);
    count = header_field(table, FUNCTION_COUNT);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || count > table.size / 8)
        return;
    /* Each entry is a function's start and the offset of its details; a last one gives the end. */
    functions = header_field(table, FUNCTIONS_OFFSET);
    names = header_field(table, NAMES_OFFSET);
    base = text_start(code, table, bytes__number(table, functions + 8 * count, 4));
    vec_for_each (slot, slots) {
        u64 address = addresses->items[*slot], start, details;

        while (next <= count && base + bytes__number(table, functions + 8 * next, 4) <= address)
            next++;
        if (!base || !next || next > count)
            continue;
        start = bytes__number(table, functions + 8 * (next - 1), 4);
        details = functions + bytes__number(table, functions + 8 * (next - 1) + 4, 4);
        answer__symbol(answer, *slot,
                       bytes__string(table, names + bytes__number(table, details + 4, 4)),
                       base + start, bytes__number(table, functions + 8 * next, 4) - start);
    }
}
