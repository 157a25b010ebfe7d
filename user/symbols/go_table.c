#include "symbols/go_table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The pointer-sized fields that follow the table's first 8 bytes. */
enum header_field {
    FUNCTION_COUNT = 0,
    TEXT_START = 2,
    NAMES_OFFSET = 3,
    VALUES_OFFSET = 6,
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

struct go_table go_table__open(struct elf_file *code)
{
    struct go_table table = {.bytes = elf_file__section(code, ".gopclntab")};
    u64 magic;

    if (!table.bytes.size)
        table.bytes = elf_file__section(code, ".data.rel.ro.gopclntab");
    magic = bytes__number(table.bytes, 0, 4);
    table.count = header_field(table.bytes, FUNCTION_COUNT);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || table.count > table.bytes.size / 8)
        return (struct go_table){0};
    /* Each entry is a function's start and the offset of its details; a last one gives the end. */
    table.functions = header_field(table.bytes, FUNCTIONS_OFFSET);
    table.base = text_start(code, table.bytes,
                            bytes__number(table.bytes, table.functions + 8 * table.count, 4));
    return table.base ? table : (struct go_table){0};
}

struct go_function go_table__function(const struct go_table *table, u64 index)
{
    struct bytes bytes = table->bytes;
    u64 entry = table->functions + 8 * index;
    u64 details = table->functions + bytes__number(bytes, entry + 4, 4);
    u64 frame_sizes = bytes__number(bytes, details + 16, 4);

    return (struct go_function){
        .start = table->base + bytes__number(bytes, entry, 4),
        .end = table->base + bytes__number(bytes, entry + 8, 4),
        .name = header_field(bytes, NAMES_OFFSET) + bytes__number(bytes, details + 4, 4),
        .frame_sizes = frame_sizes ? header_field(bytes, VALUES_OFFSET) + frame_sizes : 0,
    };
}

void go_table__name(struct elf_file *code, const u64_vec *addresses, const u32_vec *slots,
                    struct answer *answer)
{
    struct go_table table = go_table__open(code);
    struct go_function function = {0};
    u64 next = 0;

    vec_for_each (slot, slots) {
        u64 address = addresses->items[*slot];

        while (next < table.count && function.end <= address)
            function = go_table__function(&table, next++);
        if (function.start <= address && address < function.end)
            answer__symbol(answer, *slot, bytes__string(table.bytes, function.name), function.start,
                           function.end - function.start);
    }
}
