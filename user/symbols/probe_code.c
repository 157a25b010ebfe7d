#include "symbols/probe_code.h"

#include <dwarf.h>

#include "symbols/symbol_table.h"

#define X86_CALL 0xe8
#define X86_CALL_SIZE 5
#define X86_STACK_REGISTER 7
#define ARM64_BL_MASK 0xfc000000
#define ARM64_BL 0x94000000
#define ARM64_STACK_REGISTER 31

static void read_table(struct probe_code *code, struct elf_file *file, const char *section)
{
    struct symbol_table table = symbol_table__open(file, elf_file__find(file, section));

    for (size_t i = 0; i < table.count; i++) {
        GElf_Sym entry = symbol_table__entry(&table, i);
        int type = GELF_ST_TYPE(entry.st_info), binding = GELF_ST_BIND(entry.st_info);
        struct code_range symbol = {
            .start = entry.st_value,
            .size = entry.st_size,
            .binding = binding == STB_LOCAL  ? BINDING_LOCAL
                       : binding == STB_WEAK ? BINDING_WEAK
                                             : BINDING_GLOBAL,
            .selector = type == STT_GNU_IFUNC,
        };

        if (type != STT_FUNC && type != STT_GNU_IFUNC)
            continue;
        symbol.name = symbol_table__name(&table, &entry);
        if (!*symbol.name)
            continue;
        if (entry.st_shndx == SHN_UNDEF)
            vec_push(&code->imports, symbol.name);
        else
            vec_push(&code->symbols, symbol);
        code->stripped &= binding != STB_LOCAL;
    }
}

/* Assemblers give each entry a 32-bit relative start, a 32-bit size, and data if it has handlers.
 */
static void read_frames(struct probe_code *code)
{
    Elf_Scn *section = elf_file__find(code->file, ".eh_frame");
    struct bytes table = elf_file__contents(code->file, section);
    u64 address = elf_file__header(section).sh_addr, at = 0, length;

    for (; (length = bytes__number(table, at, 4)); at += 4 + length) {
        struct code_range frame = {
            .start = address + at + 8 + (s32)bytes__number(table, at + 8, 4),
            .size = bytes__number(table, at + 12, 4),
            .has_handlers = bytes__number(table, at + 16, 1),
        };
        bool is_common_entry = !bytes__number(table, at + 4, 4);

        if (!is_common_entry && frame.size && frame.size <= INT32_MAX)
            vec_push(&code->frames, frame);
    }
}

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;

    if (a->start != b->start || a->size != b->size)
        return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->size, a->size);
    if (!a->name || strcmp(a->name, b->name) == 0)
        return 0;
    return alias__better(a->name, a->binding, b->name, b->binding) ? -1 : 1;
}

struct probe_code probe_code__read(struct elf_file *file, struct elf_file *symbols, u16 machine)
{
    struct probe_code code = {.file = file, .machine = machine, .stripped = true};

    read_table(&code, file, ".dynsym");
    read_table(&code, symbols ? symbols : file, ".symtab");
    read_frames(&code);
    vec_sort(&code.symbols, compare_ranges);
    vec_sort(&code.frames, compare_ranges);
    code.rules = dwarf_getcfi_elf(file->elf);
    return code;
}

void probe_code__clear(struct probe_code *code)
{
    vec_free(&code->symbols);
    vec_free(&code->frames);
    vec_free(&code->imports);
    if (code->rules)
        dwarf_cfi_end(code->rules);
}

/* How many of the ranges start before `address`. */
static size_t count_before(const code_range_vec *ranges, u64 address)
{
    size_t low = 0, high = ranges->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (ranges->items[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first of the ranges that start closest below `address`, or at it; or NULL. */
static const struct code_range *closest(const code_range_vec *ranges, u64 address)
{
    size_t count = count_before(ranges, address + 1);

    return count ? &ranges->items[count_before(ranges, ranges->items[count - 1].start)] : NULL;
}

static bool is_in_stubs(const struct probe_code *code, u64 address)
{
    elf_file__for_each_section (section, code->file) {
        GElf_Shdr header = elf_file__header(section);

        if ((header.sh_flags & SHF_EXECINSTR) && address - header.sh_addr < header.sh_size)
            return strstr(elf_file__name(code->file, section), "plt");
    }
    return false;
}

bool probe_code__range(const struct probe_code *code, u64 address, struct code_range *range)
{
    const struct code_range *symbol = closest(&code->symbols, address);
    const struct code_range *frame = closest(&code->frames, address);

    if (frame && address - frame->start >= frame->size)
        frame = NULL;
    if (symbol && address - symbol->start < symbol->size) {
        *range = *symbol;
        range->has_handlers = frame && frame->has_handlers;
        return true;
    }
    if (!frame || is_in_stubs(code, address))
        return false;
    *range = *frame;
    if (symbol && symbol->start == frame->start)
        range->name = symbol->name;
    return true;
}

bool probe_code__has_frame(const struct probe_code *code, u64 address)
{
    bool x86 = code->machine == EM_X86_64, has_frame = false;
    Dwarf_Frame *frame;
    Dwarf_Op *base;
    size_t count;

    if (!code->rules || dwarf_cfi_addrframe(code->rules, address, &frame) != 0)
        return false;
    if (dwarf_frame_cfa(frame, &base, &count) == 0 && count)
        has_frame = count > 1 || base->atom != DW_OP_bregx ||
                    base->number != (x86 ? X86_STACK_REGISTER : ARM64_STACK_REGISTER) ||
                    base->number2 != (x86 ? sizeof(u64) : 0);
    free(frame);
    return has_frame;
}

bool probe_code__is_cold(const char *name)
{
    const char *suffix = name ? strstr(name, ".cold") : NULL;

    return suffix && strchr(".", suffix[strlen(".cold")]);
}

static void scan_x86(struct bytes text, u64 address, probe_call_fn *visit, void *context)
{
    for (size_t at = 0; at + X86_CALL_SIZE <= text.size; at++)
        if (text.data[at] == X86_CALL)
            visit(context, address + at,
                  address + at + X86_CALL_SIZE + (s32)bytes__number(text, at + 1, 4));
}

static void scan_arm64(struct bytes text, u64 address, probe_call_fn *visit, void *context)
{
    for (size_t at = 0; at + sizeof(u32) <= text.size; at += sizeof(u32)) {
        u32 word = bytes__number(text, at, sizeof(u32));

        if ((word & ARM64_BL_MASK) == ARM64_BL)
            visit(context, address + at, address + at + ((s32)(word << 6) >> 4));
    }
}

void probe_code__scan_calls(const struct probe_code *code, probe_call_fn *visit, void *context)
{
    elf_file__for_each_section (section, code->file) {
        GElf_Shdr header = elf_file__header(section);

        if (header.sh_flags & SHF_EXECINSTR)
            (code->machine == EM_X86_64 ? scan_x86 : scan_arm64)(
                elf_file__contents(code->file, section), header.sh_addr, visit, context);
    }
}
