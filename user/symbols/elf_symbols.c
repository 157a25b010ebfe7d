#include "symbols/elf_symbols.h"

#include "symbols/alias.h"
#include "symbols/go_table.h"
#include "symbols/plt.h"
#include "symbols/symbol_table.h"

/* The only form of .eh_frame_hdr that linkers write: version 1, and tables of 32-bit offsets. */
#define FRAME_INDEX_FORM 0x3b031b01
#define FRAME_INDEX_HEADER 12

struct candidate {
    const char *name; /* NULL if there is no candidate */
    u64 start;
    u64 end; /* of the section, if the symbol has no size */
    bool sized;
    enum binding binding;
};

/* What the tables say about one address. */
struct slot {
    struct candidate holder; /* the innermost symbol whose size takes the address in */
    struct candidate below;  /* the last to start since the previous address */
    u64 above;               /* where the first starts, from here up to the next address */
};

/* Any of them may be NULL. */
struct files {
    struct elf_file *code, *debug, *mini_debug;
};

struct scan {
    const u64_vec *addresses;
    struct slot *slots;
    bool complete; /* a table with local symbols was read, so no function should be missing */
    struct bytes frame_index;
    u64 frame_index_address;
};

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    if (!a->name || !b->name)
        return a->name != NULL;
    if (a->start != b->start)
        return a->start > b->start;
    if (a->sized != b->sized)
        return a->sized;
    if (a->sized && a->end != b->end)
        return a->end > b->end;
    return alias__better(a->name, a->binding, b->name, b->binding);
}

static void consider(struct scan *scan, const struct candidate *symbol)
{
    const u64_vec *addresses = scan->addresses;
    size_t first = addresses__first_from(addresses, symbol->start);

    if (first)
        scan->slots[first - 1].above = min_u64(scan->slots[first - 1].above, symbol->start);
    if (first < addresses->count && is_better(symbol, &scan->slots[first].below))
        scan->slots[first].below = *symbol;
    for (size_t i = first;
         symbol->sized && i < addresses->count && addresses->items[i] < symbol->end; i++)
        if (is_better(symbol, &scan->slots[i].holder))
            scan->slots[i].holder = *symbol;
}

/* Assemblers leave labels that mark no function, and linkers mark the ends of sections. */
static bool is_code_label(const struct elf_file *file, const GElf_Sym *entry,
                          struct candidate *symbol)
{
    GElf_Shdr section = elf_file__header(elf_getscn(file->elf, entry->st_shndx));

    if (!symbol->sized)
        symbol->end = section.sh_addr + section.sh_size;
    return (section.sh_flags & SHF_EXECINSTR) && symbol->start >= section.sh_addr &&
           symbol->start < symbol->end && symbol->name[0] != '$' && symbol->name[0] != '.';
}

static void scan_table(struct scan *scan, const struct elf_file *file, struct symbol_table table)
{
    /* With a NUL at the end, names are safe to use unread; reading each would page them all in. */
    if (!table.names.size || table.names.data[table.names.size - 1])
        return;
    for (size_t i = 0; i < table.count; i++) {
        GElf_Sym entry = symbol_table__entry(&table, i);
        int type = GELF_ST_TYPE(entry.st_info), binding = GELF_ST_BIND(entry.st_info);
        struct candidate symbol = {.start = entry.st_value,
                                   .end = entry.st_value + entry.st_size,
                                   .sized = entry.st_size != 0,
                                   .binding = binding == STB_LOCAL  ? BINDING_LOCAL
                                              : binding == STB_WEAK ? BINDING_WEAK
                                                                    : BINDING_GLOBAL};

        if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
            entry.st_shndx == SHN_UNDEF || !entry.st_name || entry.st_name >= table.names.size)
            continue;
        symbol.name = (const char *)table.names.data + entry.st_name;
        if ((type == STT_NOTYPE || !symbol.sized) && !is_code_label(file, &entry, &symbol))
            continue;
        scan->complete |= binding == STB_LOCAL;
        consider(scan, &symbol);
    }
}

static void scan_file(struct scan *scan, struct elf_file *file)
{
    if (!file)
        return;
    scan_table(scan, file, symbol_table__open(file, elf_file__find(file, ".symtab")));
    scan_table(scan, file, symbol_table__open_dynamic(file));
}

/* Carries each slot's neighbours across the gaps in which no symbol starts. */
static void spread_neighbours(struct scan *scan)
{
    size_t count = scan->addresses->count;

    for (size_t i = 1; i < count; i++) {
        if (!scan->slots[i].below.name)
            scan->slots[i].below = scan->slots[i - 1].below;
        scan->slots[count - i - 1].above =
            min_u64(scan->slots[count - i - 1].above, scan->slots[count - i].above);
    }
}

/* Field 0 of an entry is where a function starts, and field 1 where its unwind rules are. */
static u64 frame_field(const struct scan *scan, size_t entry, unsigned field)
{
    return scan->frame_index_address +
           (s32)bytes__number(scan->frame_index, FRAME_INDEX_HEADER + 8 * entry + 4 * field, 4);
}

/*
 * Narrows `*end` by the unwind tables, which stripping leaves. Returns whether they describe a
 * function that starts at `start`.
 */
static bool bound_by_frames(const struct scan *scan, const struct elf_file *code, u64 start,
                            u64 *end)
{
    size_t count = bytes__number(scan->frame_index, 8, 4), low = 0, high = count;
    struct bytes rules;
    u64 address;

    if (bytes__number(scan->frame_index, 0, 4) != FRAME_INDEX_FORM)
        return false;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (frame_field(scan, middle, 0) <= start)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < count)
        *end = min_u64(*end, frame_field(scan, low, 0));
    if (!low)
        return false;
    address = frame_field(scan, low - 1, 1);
    rules = elf_file__loaded(code, address); /* length, CIE, relative start, size */
    if (address + 8 + (s32)bytes__number(rules, 8, 4) != start)
        return false;
    *end = min_u64(*end, start + bytes__number(rules, 12, 4));
    return true;
}

/* A symbol without a size reaches only as far as no other function can have begun. */
static struct candidate choose(const struct scan *scan, const struct elf_file *code, size_t index)
{
    const struct slot *slot = &scan->slots[index];
    struct candidate label = slot->below;

    if (slot->holder.name || !label.name || label.sized)
        return slot->holder;
    label.end = min_u64(label.end, slot->above);
    if (!bound_by_frames(scan, code, label.start, &label.end) && !scan->complete)
        label.end = label.start + 1;
    return scan->addresses->items[index] < label.end ? label : slot->holder;
}

static void find_frame_index(struct scan *scan, struct elf_file *code)
{
    Elf_Scn *section = elf_file__find(code, ".eh_frame_hdr");

    scan->frame_index = elf_file__contents(code, section);
    scan->frame_index_address = elf_file__header(section).sh_addr;
}

/* The caller frees the scan's slots. */
static struct scan scan_files(const struct files *files, const u64_vec *addresses)
{
    struct scan scan = {.addresses = addresses,
                        .slots = xcalloc(addresses->count, sizeof(*scan.slots))};

    for (size_t i = 0; i < addresses->count; i++)
        scan.slots[i].above = UINT64_MAX;
    scan_file(&scan, files->code);
    scan_file(&scan, files->debug);
    scan_file(&scan, files->mini_debug);
    if (files->code)
        find_frame_index(&scan, files->code);
    spread_neighbours(&scan);
    return scan;
}

static int compare_pointers(const void *a, const void *b)
{
    return COMPARE(((const struct pointer *)a)->target, ((const struct pointer *)b)->target);
}

/* Names each GOT entry for the function whose start it holds. */
static void answer_pointers(const struct files *files, const u64_vec *addresses,
                            pointer_vec *pointers, struct answer *answer)
{
    u64_vec targets = {0};
    struct scan scan;

    vec_sort(pointers, compare_pointers);
    vec_for_each (pointer, pointers)
        vec_push(&targets, pointer->target);
    scan = scan_files(files, &targets);
    for (size_t i = 0; i < targets.count; i++) {
        struct candidate symbol = choose(&scan, files->code, i);
        u32 slot = pointers->items[i].slot;

        if (symbol.name && symbol.start == targets.items[i])
            answer__elf_symbol(answer, slot, symbol.name, "@got", addresses->items[slot],
                               sizeof(u64));
    }
    free(scan.slots);
    vec_free(&targets);
}

void elf_symbols__name(struct elf_file *code, struct elf_file *debug, const u64_vec *addresses,
                       struct answer *answer)
{
    struct files files = {code, debug, code && !debug ? elf_file__open_mini_debug(code) : NULL};
    struct scan scan = scan_files(&files, addresses);
    pointer_vec pointers = {0};
    u32_vec unnamed = {0};

    for (size_t i = 0; i < addresses->count; i++) {
        struct candidate symbol = choose(&scan, code, i);

        if (symbol.name)
            answer__elf_symbol(answer, i, symbol.name, "", symbol.start, symbol.end - symbol.start);
        else
            vec_push(&unnamed, i);
    }
    if (code && unnamed.count) {
        plt__name(code, debug, addresses, &unnamed, answer, &pointers);
        go_table__name(code, addresses, &unnamed, answer);
    }
    if (pointers.count)
        answer_pointers(&files, addresses, &pointers, answer);
    answer__reason(answer, "%s",
                   scan.complete ? "no symbol covers this address"
                                 : "the file is stripped; install its debug symbols, or name a "
                                   "copy that has them with --binary");
    vec_free(&pointers);
    vec_free(&unnamed);
    elf_file__free(files.mini_debug);
    free(scan.slots);
}
