#include "symbols/frames.h"

#include "symbols/dwarf_lines.h"
#include "symbols/dwarf_scopes.h"
#include "symbols/dwarf_split.h"

struct lookup {
    struct search *search;
    const u64_vec *addresses;
    struct answer *answer;
    range_vec code;
    struct remnants remnants;
    struct split_units *split;
    bool *answered; /* for each slot */
    bool split_missing, damaged;
};

/* The addresses that one unit may answer for; the three are parallel. */
struct unit_query {
    u32_vec slots;
    u64_vec addresses;
    struct line_row *rows;
};

struct shared_link frames__shared_link(struct elf_file *debug)
{
    struct cursor link = cursor__at(elf_file__section(debug, ".gnu_debugaltlink"), 0);
    struct shared_link found = {0};
    struct bytes id;

    if (link.left) {
        found.path = cursor__string(&link);
        id = cursor__take(&link, link.left);
    } else { /* DWARF 5's form starts with a version and a flag */
        link = cursor__at(elf_file__section(debug, ".debug_sup"), 3);
        found.path = link.left ? cursor__string(&link) : NULL;
        id = cursor__take(&link, cursor__uleb(&link));
    }
    layout__format_build_id(id.data, id.size, found.build_id);
    return found;
}

static void answer_stack(struct lookup *lookup, u32 slot, struct line_row row, u32 innermost,
                         struct line_table *lines, struct scopes *scopes)
{
    struct source_frame frame = {"", row.found ? line_table__file(lines, row.file) : "", row.line,
                                 row.discriminator, 0};

    lookup->answered[slot] = true;
    if (innermost == NONE)
        answer__frame(lookup->answer, slot, &frame);
    for (u32 index = innermost; index != NONE;) {
        const struct scope *scope = scopes__describe(scopes, index);

        frame.function = scope->name;
        frame.decl_line = scope->decl_line;
        answer__frame(lookup->answer, slot, &frame);
        index = scope->caller;
        if (index != NONE)
            frame = (struct source_frame){.file = line_table__file(lines, scope->call_file),
                                          .line = scope->call_line,
                                          .discriminator = scope->call_discriminator};
    }
}

/* The unit that has the entries: this one, or its split half. */
static struct dwarf_unit *full_unit(struct lookup *lookup, struct dwarf_unit *unit)
{
    struct dwarf_value name = unit->root->fields[FIELD_DWO_NAME];
    struct dwarf_unit *full = name.form ? split_units__find(lookup->split, unit) : unit;

    if (!full && !lookup->split_missing)
        answer__notice(lookup->answer,
                       "%s: inlined functions are not shown, since its split debug info (%s) is "
                       "missing or of another build; name its directory with --debug-dir",
                       lookup->search->path, dwarf_unit__string(unit, name));
    lookup->split_missing |= !full;
    return full ? full : unit;
}

static void answer_query(struct lookup *lookup, struct dwarf_unit *unit,
                         const struct unit_query *query)
{
    struct line_table *lines;
    struct scopes scopes;

    dwarf_unit__prepare(unit);
    lines = line_table__open(unit);
    line_table__find(lines, &lookup->code, &query->addresses, query->rows);
    remnants__enter_unit(&lookup->remnants, unit);
    scopes =
        scopes__find(full_unit(lookup, unit), &lookup->code, &lookup->remnants, &query->addresses);
    for (size_t i = 0; i < query->slots.count; i++)
        if (query->rows[i].found || scopes.innermost.items[i] != NONE)
            answer_stack(lookup, query->slots.items[i], query->rows[i], scopes.innermost.items[i],
                         lines, &scopes);
    lookup->damaged |= scopes.unit->dwarf->damaged;
    scopes__clear(&scopes);
    line_table__free(lines);
}

/* Several units may claim an inline function's one copy; the first is the one the linker kept. */
static void answer_unit(struct lookup *lookup, struct dwarf_unit *unit, const u32_vec *claimed)
{
    struct unit_query query = {0};

    vec_for_each (slot, claimed) {
        if (lookup->answered[*slot] || (query.slots.count && *vec_last(&query.slots) == *slot))
            continue;
        vec_push(&query.slots, *slot);
        vec_push(&query.addresses, lookup->addresses->items[*slot]);
    }
    if (!query.slots.count)
        return;
    query.rows = xcalloc(query.slots.count, sizeof(*query.rows));
    answer_query(lookup, unit, &query);
    free(query.rows);
    vec_free(&query.addresses);
    vec_free(&query.slots);
}

static void answer_units(struct lookup *lookup, struct elf_file *debug, struct dwarf *shared)
{
    struct dwarf dwarf;
    u32_vec *claims;

    dwarf__load(&dwarf, debug);
    dwarf.shared = shared;
    claims = dwarf_ranges__claims(&dwarf, elf_file__section(debug, ".debug_aranges"), &lookup->code,
                                  lookup->addresses);
    for (size_t i = 0; i < dwarf.units.count; i++) {
        if (!debug->damaged)
            answer_unit(lookup, &dwarf.units.items[i], &claims[i]);
        vec_free(&claims[i]);
    }
    lookup->damaged |= dwarf.damaged || debug->damaged;
    free(claims);
    dwarf__clear(&dwarf);
}

void frames__find(struct search *search, struct elf_file *debug, const u64_vec *addresses,
                  struct answer *answer)
{
    struct lookup lookup = {search, addresses, answer, .code = dwarf_ranges__of_code(debug),
                            .remnants.file = debug};
    struct shared_link link = frames__shared_link(debug);
    struct elf_file *shared_file =
        link.path ? search__shared(search, debug, link.path, link.build_id) : NULL;
    struct dwarf shared = {0};

    lookup.split = split_units__new(search, debug);
    lookup.answered = xcalloc(addresses->count, sizeof(*lookup.answered));
    if (shared_file)
        dwarf__load(&shared, shared_file);
    answer_units(&lookup, debug, &shared);
    if (link.path && !shared_file)
        answer__notice(answer,
                       "%s: inlined functions lack names, since its shared debug info (%s) is "
                       "missing or of another build; name its directory with --debug-dir",
                       search->path, link.path);
    else if (lookup.damaged || shared.damaged)
        answer__notice(answer, "%s: its debug info is damaged, so lines may be missing",
                       search->path);
    else if (!lookup.split_missing)
        answer__whole(answer);
    dwarf__clear(&shared);
    elf_file__free(shared_file);
    free(lookup.answered);
    split_units__free(lookup.split);
    remnants__clear(&lookup.remnants);
    vec_free(&lookup.code);
}
