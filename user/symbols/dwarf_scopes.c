#include "symbols/dwarf_scopes.h"

#include <dwarf.h>

#include "symbols/addresses.h"

#define MAX_REFERENCES 16

struct walk {
    struct scopes scopes;
    const range_vec *code;
    struct remnants *remnants;
    const u64_vec *addresses;
    size_t unplaced;
    range_vec ranges;
};

/* Places the addresses that the entry covers. Returns its scope, or NONE if that is of no use. */
static u32 enter(struct walk *walk, const struct dwarf_entry *entry, u64 offset, u32 caller)
{
    struct scopes *scopes = &walk->scopes;
    u32 index = scopes->all.count;
    u32 function = caller == NONE ? index : scopes->all.items[caller].function;
    size_t unplaced = walk->unplaced;

    vec_push(&scopes->all,
             (struct scope){caller, function, entry->fields[FIELD_CALL_FILE].number,
                            entry->fields[FIELD_CALL_LINE].number,
                            entry->fields[FIELD_DISCRIMINATOR].number, .offset = offset});
    dwarf_ranges__of_entry(scopes->unit, entry, walk->code, &walk->ranges);
    vec_for_each (range, &walk->ranges)
        addresses__for_each_in (slot, walk->addresses, range->start, range->end) {
            u32 *placed = &scopes->innermost.items[slot];

            /* Of functions that the linker folded into one, the first keeps the address. */
            if (*placed == NONE ? caller != NONE : scopes->all.items[*placed].function != function)
                continue;
            if (caller == NONE &&
                remnants__is_one(walk->remnants, *range, walk->addresses->items[slot]))
                continue;
            walk->unplaced -= *placed == NONE;
            *placed = index;
        }
    if (caller != NONE || walk->unplaced < unplaced)
        return index;
    scopes->all.count--;
    return NONE;
}

/* Functions may be defined inside types and inside other functions, so no subtree is skipped. */
static void walk_entries(struct walk *walk)
{
    struct dwarf_unit *unit = walk->scopes.unit;
    struct cursor cursor = dwarf_unit__entries(unit, unit->first_entry);
    u32_vec enclosing = {0};
    u32 current = NONE;

    while (cursor.left && (walk->unplaced || enclosing.count > 1)) {
        u64 offset = unit->end - cursor.left - unit->offset;
        struct dwarf_abbreviation kind = dwarf_unit__begin(unit, &cursor);
        struct dwarf_entry entry;
        u32 inner = current;

        if (kind.tag == DW_TAG_subprogram ||
            (kind.tag == DW_TAG_inlined_subroutine && current != NONE)) {
            dwarf_unit__read(unit, &kind, &cursor, &entry);
            inner = enter(walk, &entry, offset, kind.tag == DW_TAG_subprogram ? NONE : current);
        } else {
            dwarf_unit__skip(unit, &kind, &cursor);
        }
        if (kind.has_children) {
            vec_push(&enclosing, current);
            current = inner;
        } else if (!kind.tag && enclosing.count) {
            current = enclosing.items[--enclosing.count];
        }
    }
    unit->dwarf->damaged |= cursor.failed;
    vec_free(&enclosing);
}

struct scopes scopes__find(struct dwarf_unit *unit, const range_vec *code,
                           struct remnants *remnants, const u64_vec *addresses)
{
    struct walk walk = {{.unit = unit}, code, remnants, addresses, .unplaced = addresses->count};

    for (size_t i = 0; i < addresses->count; i++)
        vec_push(&walk.scopes.innermost, NONE);
    walk_entries(&walk);
    vec_free(&walk.ranges);
    return walk.scopes;
}

void scopes__clear(struct scopes *scopes)
{
    vec_free(&scopes->all);
    vec_free(&scopes->innermost);
}

/* An instance refers to its abstract function, and that to its declaration. The nearest wins. */
const struct scope *scopes__describe(struct scopes *scopes, u32 index)
{
    struct scope *scope = &scopes->all.items[index];
    struct dwarf_value reference = {.form = DW_FORM_ref8, .number = scope->offset};
    struct dwarf_unit *unit = scopes->unit;
    const char *linkage = "", *plain = "";
    struct dwarf_entry entry;

    if (scope->name)
        return scope;
    for (int i = 0; i < MAX_REFERENCES && (unit = dwarf_unit__follow(unit, reference, &entry));
         i++) {
        if (!*linkage)
            linkage = dwarf_unit__string(unit, entry.fields[FIELD_LINKAGE_NAME]);
        if (!*plain)
            plain = dwarf_unit__string(unit, entry.fields[FIELD_NAME]);
        if (!scope->decl_line)
            scope->decl_line = entry.fields[FIELD_DECL_LINE].number;
        reference =
            entry.fields[entry.fields[FIELD_ORIGIN].form ? FIELD_ORIGIN : FIELD_SPECIFICATION];
    }
    scope->name = *linkage ? linkage : plain;
    return scope;
}
