#include "symbols/compile_units.h"

#include <ctype.h>
#include <string.h>

#include "symbols/dwarf_lines.h"
#include "symbols/dwarf_split.h"
#include "symbols/frames.h"
#include "symbols/isolate.h"
#include "util/clock.h"
#include "util/descriptor.h"
#include "util/file.h"
#include "util/text.h"

#define TIME_LIMIT (120 * SECOND)
#define MAX_GCC_VERSION 999

struct request {
    struct search search;
    int fd;
    compiled_function_vec *functions;
    bool wants_lines;
};

/* The child's state. */
struct reader {
    const struct request *request;
    range_vec code;
    struct split_units *split;
    bool compressed;
    FILE *out;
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

static void write_line_starts(const struct reader *reader, const struct dwarf_unit *unit)
{
    struct line_table *table = line_table__open(unit);
    u64_vec starts = {0};

    line_table__starts(table, &reader->code, &starts);
    vec_for_each (start, &starts)
        if (compiled_functions__find(reader->request->functions, *start) != NONE)
            fwrite(start, sizeof(*start), 1, reader->out);
    vec_free(&starts);
    line_table__free(table);
}

static const char *producer_of(const struct reader *reader, const struct dwarf_unit *unit)
{
    const struct dwarf_unit *full =
        unit->root->fields[FIELD_DWO_NAME].form ? split_units__find(reader->split, unit) : unit;

    return full ? dwarf_unit__string(full, full->root->fields[FIELD_PRODUCER]) : "";
}

static void read_unit(const struct reader *reader, struct dwarf_unit *unit, const u32_vec *claimed)
{
    struct compiler compiler;

    dwarf_unit__prepare(unit);
    compiler = compiler__parse(producer_of(reader, unit));
    vec_for_each (index, claimed) {
        struct compiled_function *function = &reader->request->functions->items[*index];

        /* Of the units that claim an inline function, the first is the one that the linker kept. */
        if (function->dwarf_version)
            continue;
        function->compiler = compiler;
        function->dwarf_version = unit->encoding.version;
        function->compressed = reader->compressed;
    }
    if (reader->request->wants_lines)
        write_line_starts(reader, unit);
}

static void read_units(const struct reader *reader, struct elf_file *file, struct dwarf *shared)
{
    u64_vec entries = {0};
    struct dwarf dwarf;
    u32_vec *claims;

    vec_for_each (function, reader->request->functions)
        vec_push(&entries, function->address);
    dwarf__load(&dwarf, file);
    dwarf.shared = shared;
    claims = dwarf_ranges__claims(&dwarf, elf_file__section(file, ".debug_aranges"), &reader->code,
                                  &entries);
    for (size_t i = 0; i < dwarf.units.count; i++) {
        if (claims[i].count)
            read_unit(reader, &dwarf.units.items[i], &claims[i]);
        vec_free(&claims[i]);
    }
    free(claims);
    dwarf__clear(&dwarf);
    vec_free(&entries);
}

/* Writes the line starts, then the functions. */
static int read_file(void *context, FILE *out, struct error *error)
{
    struct request *request = context;
    struct elf_file *file = elf_file__open(request->fd), *shared_file = NULL;
    struct reader reader = {request, .out = out};
    struct dwarf shared = {0};
    struct shared_link link;

    if (!file)
        return error__set(error, ENOEXEC, "the debug info is not in an ELF file");
    file->path = descriptor__path(request->fd);
    file->reach = request->search.reach;
    link = frames__shared_link(file);
    if (link.path)
        shared_file = search__shared(&request->search, file, link.path, link.build_id);
    if (shared_file)
        dwarf__load(&shared, shared_file);
    reader.code = dwarf_ranges__of_code(file);
    reader.split = split_units__new(&request->search, file);
    reader.compressed =
        elf_file__header(elf_file__find(file, ".debug_info")).sh_flags & SHF_COMPRESSED;
    read_units(&reader, file, &shared);
    fwrite(request->functions->items, sizeof(struct compiled_function), request->functions->count,
           out);
    split_units__free(reader.split);
    vec_free(&reader.code);
    dwarf__clear(&shared);
    elf_file__free(shared_file);
    elf_file__free(file);
    return 0;
}

int compile_units__read(const struct profile *profile, u32 object,
                        const struct naming_options *options, compiled_function_vec *functions,
                        u64_vec *line_starts, struct error *error)
{
    struct request request = {.functions = functions, .wants_lines = line_starts != NULL};
    size_t size, tail = functions->count * sizeof(*functions->items);
    char *data;
    int result;

    if (!functions->count)
        return 0;
    result = naming__open_debug(profile, object, options, &request.fd, error);
    if (result)
        return result;
    request.search = search__for(profile, object, options, search__open_symfs(options));
    result = isolate__run(read_file, &request, TIME_LIMIT, &data, &size, error);
    search__clear(&request.search);
    file__close(&request.search.symfs);
    file__close(&request.fd);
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
