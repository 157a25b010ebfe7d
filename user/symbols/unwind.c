#include "symbols/unwind.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "symbols/isolate.h"
#include "symbols/unwind_go.h"
#include "symbols/unwind_rule.h"
#include "util/clock.h"
#include "util/keyset.h"

#define TIME_LIMIT (20 * SECOND)
#define MAX_ROWS (1U << UNWIND_ROW_STEPS)
#define STUB_SIZE 16

/* Code that one FDE covers, or that one rule does. */
struct span {
    u64 start, end;
    bool has_fde;
    union unwind_rule rule;
};

struct parser {
    struct elf_file *file;
    int machine;
    VEC(struct span) spans;
    struct keyset *rules;
    struct unwind_table *table;
    u64 covered; /* where the rows so far end */
};

/* What the child sends before the rows and the rules. */
struct table_header {
    u64 base, rows, rules;
};

void unwind_table__clear(struct unwind_table *table)
{
    vec_free(&table->rows);
    vec_free(&table->rules);
}

/* Reads a number in one of the fixed-size forms that compilers use for addresses. */
static bool take_encoded(const u8 **bytes, const u8 *end, u8 encoding, u64 *value)
{
    u8 form = encoding & 0x07;
    size_t size = form == DW_EH_PE_udata4 ? 4 : 8;

    if ((form != DW_EH_PE_absptr && form != DW_EH_PE_udata4 && form != DW_EH_PE_udata8) ||
        (size_t)(end - *bytes) < size)
        return false;
    *value = 0;
    memcpy(value, *bytes, size);
    if (size == 4 && (encoding & DW_EH_PE_signed))
        *value = (s64)(s32)*value;
    *bytes += size;
    return true;
}

/* How the FDEs of a CIE give their addresses. */
static u8 address_encoding(const Dwarf_CIE *cie)
{
    const u8 *data = cie->augmentation_data, *end;
    u64 personality;

    if (cie->augmentation[0] != 'z' || !data)
        return DW_EH_PE_absptr;
    end = data + cie->augmentation_data_size;
    for (const char *letter = cie->augmentation + 1; *letter && data < end; letter++) {
        u8 encoding = *data;

        if (*letter == 'R')
            return encoding;
        if (*letter == 'L' || *letter == 'P')
            data++;
        if (*letter == 'P' && !take_encoded(&data, end, encoding, &personality))
            return DW_EH_PE_omit;
    }
    return DW_EH_PE_absptr;
}

static void add_fde_spans(struct parser *parser, Elf_Scn *section)
{
    const u8 *ident = (const u8 *)elf_getident(parser->file->elf, NULL);
    Elf_Data *data = elf_rawdata(section, NULL);
    u64 section_address = elf_file__header(section).sh_addr;
    Dwarf_CFI_Entry entry, cie;
    Dwarf_Off next, after_cie;

    if (!data || !data->d_buf)
        return;
    for (Dwarf_Off offset = 0; dwarf_next_cfi(ident, data, true, offset, &next, &entry) == 0;
         offset = next) {
        const u8 *bytes = entry.fde.start;
        u64 start, length;
        u8 encoding;

        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &after_cie, &cie) != 0 ||
            !dwarf_cfi_cie_p(&cie))
            continue;
        encoding = address_encoding(&cie.cie);
        if (!take_encoded(&bytes, entry.fde.end, encoding, &start) ||
            !take_encoded(&bytes, entry.fde.end, encoding, &length))
            continue;
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            start += section_address + (entry.fde.start - (const u8 *)data->d_buf);
        /* A linker may leave the FDE of a function that it discarded, at address 0. */
        if (start && start + length > start)
            vec_push(&parser->spans, (struct span){start, start + length, .has_fde = true});
    }
}

static void add_span(struct parser *parser, u64 start, u64 end, union unwind_rule rule)
{
    if (start < end && parser->spans.count <= MAX_ROWS)
        vec_push(&parser->spans, (struct span){start, end, false, rule});
}

/* lld, and every linker for arm64, writes no FDE for the stubs that call into libraries. */
static void add_stub_spans(struct parser *parser, const char *name)
{
    Elf_Scn *section = elf_file__find(parser->file, name);
    union unwind_rule rule = unwind_rule__at_entry(parser->machine);
    Elf_Data *code = section ? elf_rawdata(section, NULL) : NULL;
    u64 start, resolver = 0;

    if (!code || !code->d_buf)
        return;
    start = elf_file__header(section).sh_addr;
    if (parser->machine == EM_AARCH64 && strcmp(name, ".plt") == 0) {
        resolver = 2 * STUB_SIZE;
    } else if (code->d_size >= 2 * STUB_SIZE && memcmp(code->d_buf, "\xff\x35", 2) == 0) {
        /* Lazy stubs push their number: after an endbr64, or after a jump. */
        resolver = STUB_SIZE;
        rule.kind = UNWIND_PLT;
        rule.extra = ((const u8 *)code->d_buf)[STUB_SIZE] == 0xf3 ? 9 : 11;
    }
    add_span(parser, start, start + resolver, (union unwind_rule){.kind = UNWIND_GIVE_UP});
    add_span(parser, start + resolver, start + code->d_size, rule);
}

static void add_frameless_span(void *context, u64 start, u64 end)
{
    struct parser *parser = context;
    union unwind_rule rule = unwind_rule__at_entry(parser->machine);

    rule.flags |= UNWIND_IF_STOPPED;
    add_span(parser, start, end, rule);
}

static void add_row(struct parser *parser, u64 address, union unwind_rule rule)
{
    struct unwind_table *table = parser->table;
    bool added;
    u32 index = keyset__add(parser->rules, &rule, &added);

    if (added)
        vec_push(&table->rules, rule);
    if (!table->rows.count)
        table->base = address;
    if (!table->rows.count || vec_last(&table->rows)->rule != index)
        vec_push(&table->rows, (union unwind_row){{address - table->base, index}});
}

static void add_fde_rows(struct parser *parser, Dwarf_CFI *cfi, u64 address, u64 end)
{
    while (address < end && parser->table->rows.count <= MAX_ROWS) {
        union unwind_rule rule = {.kind = UNWIND_GIVE_UP};
        Dwarf_Addr next = end;
        Dwarf_Frame *frame;

        if (dwarf_cfi_addrframe(cfi, address, &frame) == 0) {
            rule = unwind_rule__from_frame(frame, parser->machine);
            dwarf_frame_info(frame, NULL, &next, NULL);
            free(frame);
        }
        add_row(parser, address, rule);
        address = next > address ? next : end;
    }
}

static int compare_spans(const void *a, const void *b)
{
    const struct span *x = a, *y = b;

    return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(y->has_fde, x->has_fde);
}

static int add_rows(struct parser *parser, Dwarf_CFI *cfi, struct error *error)
{
    const union unwind_rule no_rule = {.kind = UNWIND_NO_RULE};

    vec_sort(&parser->spans, compare_spans);
    vec_for_each (span, &parser->spans) {
        u64 start = max_u64(span->start, parser->covered);

        if (span->end <= start)
            continue;
        if (span->end - parser->spans.items->start > UINT32_MAX)
            return error__set(error, EFBIG, "its code spans more than 4 GiB");
        if (parser->covered && parser->covered < start)
            add_row(parser, parser->covered, no_rule);
        if (span->has_fde)
            add_fde_rows(parser, cfi, start, span->end);
        else
            add_row(parser, start, span->rule);
        parser->covered = span->end;
    }
    if (parser->covered)
        add_row(parser, parser->covered, no_rule);
    if (parser->table->rows.count > MAX_ROWS)
        return error__set(error, EFBIG, "its unwind table has more than %u rows", MAX_ROWS);
    return 0;
}

static int parse_file(struct parser *parser, struct error *error)
{
    static const char *const stubs[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    Elf_Scn *section = elf_file__find(parser->file, ".eh_frame");
    GElf_Ehdr header;
    Dwarf_CFI *cfi = NULL;
    int result;

    if (!gelf_getehdr(parser->file->elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return 0;
    parser->machine = header.e_machine;
    if (section) {
        cfi = dwarf_getcfi_elf(parser->file->elf);
        if (!cfi)
            return error__set(error, EBADMSG, "its .eh_frame cannot be read: %s", dwarf_errmsg(-1));
        add_fde_spans(parser, section);
    }
    for (size_t i = 0; i < ARRAY_SIZE(stubs); i++)
        add_stub_spans(parser, stubs[i]);
    unwind_go__find_frameless(parser->file, add_frameless_span, parser);
    result = add_rows(parser, cfi, error);
    dwarf_cfi_end(cfi);
    return result;
}

int unwind_table__parse(int fd, struct unwind_table *table, struct error *error)
{
    struct parser parser = {.file = elf_file__open(fd), .table = table};
    int result;

    *table = (struct unwind_table){0};
    if (!parser.file)
        return error__set(error, ENOEXEC, "it is not an ELF file");
    parser.rules = keyset__new(sizeof(union unwind_rule));
    result = parse_file(&parser, error);
    if (result)
        unwind_table__clear(table);
    keyset__free(parser.rules);
    vec_free(&parser.spans);
    elf_file__free(parser.file);
    return result;
}

static int send_table(void *fd, FILE *out, struct error *error)
{
    struct unwind_table table;
    struct table_header header;
    int result;

    isolate__limit_memory(*(int *)fd);
    result = unwind_table__parse(*(int *)fd, &table, error);
    header = (struct table_header){table.base, table.rows.count, table.rules.count};
    fwrite(&header, sizeof(header), 1, out);
    if (header.rows) {
        fwrite(table.rows.items, sizeof(*table.rows.items), header.rows, out);
        fwrite(table.rules.items, sizeof(*table.rules.items), header.rules, out);
    }
    unwind_table__clear(&table);
    return result;
}

static bool receive_table(const char *data, size_t size, struct unwind_table *table)
{
    struct table_header header;
    size_t row_bytes;

    if (size < sizeof(header))
        return false;
    memcpy(&header, data, sizeof(header));
    row_bytes = header.rows * sizeof(*table->rows.items);
    if (header.rows > MAX_ROWS || header.rules > header.rows ||
        size != sizeof(header) + row_bytes + header.rules * sizeof(*table->rules.items))
        return false;
    table->base = header.base;
    vec_resize(&table->rows, header.rows);
    vec_resize(&table->rules, header.rules);
    memcpy(table->rows.items, data + sizeof(header), row_bytes);
    memcpy(table->rules.items, data + sizeof(header) + row_bytes,
           size - sizeof(header) - row_bytes);
    vec_for_each (row, &table->rows)
        if (row->rule >= header.rules)
            return false;
    return true;
}

int unwind_table__read(int fd, struct unwind_table *table, struct error *error)
{
    char *data;
    size_t size;
    int result = isolate__run(send_table, &fd, TIME_LIMIT, &data, &size, error);

    *table = (struct unwind_table){0};
    if (!result && !receive_table(data, size, table)) {
        unwind_table__clear(table);
        result = error__set(error, EBADMSG, "its .eh_frame is damaged");
    }
    free(data);
    return result;
}
