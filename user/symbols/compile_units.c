#include "symbols/compile_units.h"

#include <ctype.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "symbols/isolate.h"
#include "util/clock.h"
#include "util/text.h"

#define TIME_LIMIT (120 * SECOND)
#define MAX_GCC_VERSION 999

struct request {
    int fd;
    compiled_function_vec *functions;
    bool wants_lines;
};

struct compiler compiler__parse(const char *producer)
{
    bool is_llvm = strstr(producer, "clang") || strstr(producer, "LLVM");

    if (!text__starts_with(producer, "GNU ") || text__starts_with(producer, "GNU AS "))
        return (struct compiler){.family = is_llvm ? COMPILER_LLVM : COMPILER_UNKNOWN};
    /* As in "GNU C++17 12.2.0 -O2": the first word that starts with a digit. */
    for (const char *space = strchr(producer, ' '); space; space = strchr(space + 1, ' '))
        if (isdigit((u8)space[1]))
            return (struct compiler){COMPILER_GCC,
                                     min_u64(strtoul(space + 1, NULL, 10), MAX_GCC_VERSION)};
    return (struct compiler){0};
}

static size_t count_starting_below(const compiled_function_vec *functions, u64 address)
{
    size_t low = 0, high = functions->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (functions->items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

u32 compiled_functions__find(const compiled_function_vec *functions, u64 address)
{
    size_t count = count_starting_below(functions, address + 1);

    if (count && address - functions->items[count - 1].address < functions->items[count - 1].size)
        return count - 1;
    return NONE;
}

/* Gives the unit's functions the facts in `model`, and tells whether it holds any. */
static bool claim_functions(Dwarf_Die *unit, const struct compiled_function *model,
                            compiled_function_vec *functions)
{
    Dwarf_Addr base, start, end;
    bool found = false;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
        /* The linker moves the code that it discards to address 0. */
        size_t i = start ? count_starting_below(functions, start) : functions->count;

        for (; i < functions->count && functions->items[i].address < end; i++) {
            functions->items[i].compiler = model->compiler;
            functions->items[i].dwarf_version = model->dwarf_version;
            functions->items[i].compressed = model->compressed;
            found = true;
        }
    }
    return found;
}

static void write_line_starts(Dwarf_Die *unit, const compiled_function_vec *functions, FILE *out)
{
    Dwarf_Addr previous = 0, address;
    Dwarf_Lines *lines;
    size_t count;

    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        if (dwarf_lineaddr(dwarf_onesrcline(lines, i), &address) != 0 || address == previous)
            continue;
        if (compiled_functions__find(functions, address) != NONE)
            fwrite(&address, sizeof(address), 1, out);
        previous = address;
    }
}

static const char *producer_of(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_producer, &attribute));

    return producer ? producer : "";
}

/* Writes the line starts, then the functions. */
static int read_units(void *context, FILE *out, struct error *error)
{
    const struct request *request = context;
    compiled_function_vec *functions = request->functions;
    struct elf_file *file = elf_file__open(request->fd);
    struct compiled_function model = {0};
    Dwarf_Die unit, split;
    Dwarf_Half version;
    Dwarf *dwarf = NULL;

    if (file) {
        GElf_Shdr header = elf_file__header(elf_file__find(file, ".debug_info"));

        model.compressed = (header.sh_flags & SHF_COMPRESSED) != 0;
        dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    }
    if (!dwarf) {
        elf_file__free(file);
        return error__set(error, ENODATA, "it has no readable debug info");
    }
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(dwarf, at, &at, &version, NULL, &unit, &split) == 0;) {
        model.compiler = compiler__parse(producer_of(split.addr ? &split : &unit));
        model.dwarf_version = version;
        if (claim_functions(&unit, &model, functions) && request->wants_lines)
            write_line_starts(&unit, functions, out);
    }
    fwrite(functions->items, sizeof(*functions->items), functions->count, out);
    dwarf_end(dwarf);
    elf_file__free(file);
    return 0;
}

int compile_units__read(int fd, compiled_function_vec *functions, u64_vec *line_starts,
                        struct error *error)
{
    struct request request = {fd, functions, line_starts != NULL};
    size_t size, tail = functions->count * sizeof(*functions->items);
    char *data;
    int result;

    if (!functions->count)
        return 0;
    result = isolate__run(read_units, &request, TIME_LIMIT, &data, &size, error);
    if (result)
        return result;
    if (size < tail) {
        free(data);
        return error__set(error, EIO, "its debug info was read only in part");
    }
    memcpy(functions->items, data + size - tail, tail);
    if (line_starts) {
        vec_resize(line_starts, (size - tail) / sizeof(u64));
        memcpy(line_starts->items, data, line_starts->count * sizeof(u64));
    }
    free(data);
    return 0;
}
