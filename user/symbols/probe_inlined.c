#include "symbols/probe_inlined.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/addresses.h"
#include "symbols/probe_names.h"
#include "util/clock.h"
#include "util/keyset.h"

#define TIME_LIMIT (3 * SECOND)

/* A function's own code, as an instance of the abstract entry that inlined copies refer to too. */
struct instance {
    size_t function;
    void *origin;
};

struct scan {
    const string_vec *globs;
    struct probe_plan *plan;
    u64_vec addresses; /* of the plan's functions */
    bool seeks_names;
    struct keyset *inlined_origins;
    VEC(struct instance) instances;
};

static bool find_origin(Dwarf_Die *entry, Dwarf_Die *origin)
{
    Dwarf_Attribute attribute;

    return dwarf_formref_die(dwarf_attr(entry, DW_AT_abstract_origin, &attribute), origin);
}

static const char *name_of(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));

    return name ? name : dwarf_diename(entry);
}

static void match_globs(struct scan *scan, const char *name)
{
    struct name_forms forms = name_forms__of(name);

    for (size_t i = 0; i < scan->globs->count; i++) {
        struct glob_result *result = &scan->plan->globs.items[i];

        if (!result->matched && !result->inlined &&
            name_forms__match(&forms, scan->globs->items[i]))
            result->inlined = xstrdup(forms.readable);
    }
    name_forms__clear(&forms);
}

static void note_inlined_copy(struct scan *scan, Dwarf_Die *origin)
{
    const char *name;
    bool added;

    keyset__add(scan->inlined_origins, &origin->addr, &added);
    name = added && scan->seeks_names ? name_of(origin) : NULL;
    if (name)
        match_globs(scan, name);
}

static void note_instance(struct scan *scan, Dwarf_Die *entry, Dwarf_Die *origin)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        addresses__for_each_in (slot, &scan->addresses, start, end)
            vec_push(&scan->instances, (struct instance){slot, origin->addr});
}

static void scan_unit(struct scan *scan, Dwarf_Die unit)
{
    VEC(Dwarf_Die) pending = {0};
    Dwarf_Die entry, next, origin;

    if (dwarf_child(&unit, &next) == 0)
        vec_push(&pending, next);
    while (pending.count) {
        entry = pending.items[--pending.count];
        if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine && find_origin(&entry, &origin))
            note_inlined_copy(scan, &origin);
        else if (dwarf_tag(&entry) == DW_TAG_subprogram && find_origin(&entry, &origin))
            note_instance(scan, &entry, &origin);
        if (dwarf_siblingof(&entry, &next) == 0)
            vec_push(&pending, next);
        if (dwarf_child(&entry, &next) == 0)
            vec_push(&pending, next);
    }
    vec_free(&pending);
}

static bool has_plan_function(const struct scan *scan, Dwarf_Die *unit)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
        if (addresses__first_from(&scan->addresses, start) <
            addresses__first_from(&scan->addresses, end))
            return true;
    return false;
}

static void scan_units(struct scan *scan, Dwarf *dwarf)
{
    u64 deadline = clock__monotonic() + TIME_LIMIT;
    Dwarf_Off offset = 0, next;
    size_t header;
    Dwarf_Die unit;

    for (; dwarf_nextcu(dwarf, offset, &next, &header, NULL, NULL, NULL) == 0 &&
           clock__monotonic() < deadline;
         offset = next)
        if (dwarf_offdie(dwarf, offset + header, &unit) &&
            (scan->seeks_names || has_plan_function(scan, &unit)))
            scan_unit(scan, unit);
    vec_for_each (instance, &scan->instances)
        if (keyset__find(scan->inlined_origins, &instance->origin) != NONE)
            scan->plan->functions.items[instance->function].also_inlined = true;
}

void probe_inlined__find(struct search *search, struct elf_file *code, const string_vec *globs,
                         struct probe_plan *plan)
{
    struct scan scan = {globs, plan, .inlined_origins = keyset__new(sizeof(void *))};
    bool has_own = elf_file__find(code, ".debug_info");
    struct elf_file *separate = has_own ? NULL : search__debug(search, code, ".debug_info");
    struct elf_file *file = separate ? separate : code;
    Dwarf *dwarf = NULL;

    vec_for_each (function, &plan->functions)
        vec_push(&scan.addresses, function->address);
    vec_for_each (result, &plan->globs)
        scan.seeks_names |= !result->matched;
    /* libdw would open whatever path such a link names, with our rights. */
    if (!elf_file__find(file, ".gnu_debugaltlink"))
        dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (dwarf)
        scan_units(&scan, dwarf);
    dwarf_end(dwarf);
    elf_file__free(separate);
    keyset__free(scan.inlined_origins);
    vec_free(&scan.addresses);
    vec_free(&scan.instances);
}
