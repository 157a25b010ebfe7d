#include "analysis/annotate.h"

#include <string.h>

#include "analysis/annotation_lines.h"
#include "analysis/sums.h"
#include "analysis/warnings.h"
#include "symbols/function_code.h"
#include "symbols/probe.h"
#include "util/abbreviate.h"

static const struct tally *tallies_at(const struct annotations *annotations, u32 location)
{
    return location == NONE
               ? annotations->nothing
               : &annotations->by_location[location * annotations->profile->events.count];
}

static bool is_sampled(const struct annotations *annotations, u32 location)
{
    for (size_t event = 0; event < annotations->profile->events.count; event++)
        if (tallies_at(annotations, location)[event].samples)
            return true;
    return false;
}

static int compare_locations(const void *a, const void *b, void *context)
{
    const struct profile_location *locations = context;

    return COMPARE(locations[*(const u32 *)a].address, locations[*(const u32 *)b].address);
}

/* For each of the profile's symbols, its sampled locations if it is among `symbols`, by address. */
static u32_vec *find_locations(const struct annotations *annotations, const u32_vec *symbols)
{
    const struct profile *profile = annotations->profile;
    u32_vec *locations = xcalloc(profile->symbols.count, sizeof(*locations));

    vec_for_each (symbol, symbols)
        vec_reserve(&locations[*symbol], 1);
    for (u32 i = 0; i < profile->locations.count; i++) {
        u32 symbol = profile->locations.items[i].symbol;

        if (symbol != NONE && locations[symbol].capacity && is_sampled(annotations, i))
            vec_push(&locations[symbol], i);
    }
    vec_for_each (symbol, symbols)
        qsort_r(locations[*symbol].items, locations[*symbol].count, sizeof(u32), compare_locations,
                profile->locations.items);
    return locations;
}

/* Takes over the instructions. Fails if a sample would be on none of them. */
static int add_function(struct annotations *annotations, u32 index, const u32_vec *locations,
                        instruction_vec *instructions, struct error *error)
{
    const struct profile *profile = annotations->profile;
    const struct profile_symbol *symbol = &profile->symbols.items[index];
    struct annotation function = {
        .name = names__readable(annotations->names, symbol->name),
        .object_path = profile__string(profile, profile->objects.items[symbol->object].path),
        .object = symbol->object,
        .tallies = xcalloc(profile->events.count, sizeof(struct tally)),
    };
    size_t next = 0;

    vec_for_each (code, instructions) {
        struct annotated_instruction instruction = {.code = *code, .location = NONE};

        if (next < locations->count &&
            profile->locations.items[locations->items[next]].address == code->address)
            instruction.location = locations->items[next++];
        instruction.tallies = tallies_at(annotations, instruction.location);
        annotations__add(annotations, function.tallies, instruction.tallies);
        vec_push(&function.instructions, instruction);
    }
    if (next < locations->count) {
        free(function.tallies);
        vec_free(&function.instructions);
        return error__set(error, ERANGE, "it has samples outside its code");
    }
    vec_free(instructions);
    vec_push(&annotations->functions, function);
    return 0;
}

static int decode_function(struct annotations *annotations, u32 symbol, const u32_vec *locations,
                           u64 *bytes_left, struct error *error)
{
    const struct profile *profile = annotations->profile;
    u64_vec sampled = {0};
    struct code_request request = {symbol, &sampled, annotations->query.sources.naming,
                                   annotations->query.intel_syntax, *bytes_left};
    instruction_vec instructions = {0};
    int result;

    vec_for_each (location, locations)
        vec_push(&sampled, profile->locations.items[*location].address);
    result = function_code__decode(profile, &request, &instructions, error);
    vec_for_each (instruction, &instructions)
        *bytes_left -= min_u64(*bytes_left, instruction->size);
    if (!result)
        result = add_function(annotations, symbol, locations, &instructions, error);
    if (result == -EFBIG)
        error__append(error, ", which is %d MiB", ANNOTATED_MAX_BYTES >> 20);
    if (result) {
        char *name = abbreviate__fully(
            names__readable(annotations->names, profile->symbols.items[symbol].name));

        result = error__set(error, -result, "cannot annotate %.300s: %s", name, error->message);
        free(name);
    }
    instructions__free(&instructions);
    vec_free(&sampled);
    return result;
}

static int decode_functions(struct annotations *annotations, const u32_vec *symbols,
                            struct error *error)
{
    u32_vec *locations = find_locations(annotations, symbols);
    u64 bytes_left = ANNOTATED_MAX_BYTES;
    int result = 0;

    vec_for_each (symbol, symbols) {
        result = decode_function(annotations, *symbol, &locations[*symbol], &bytes_left, error);
        if (result && !annotations->functions.count &&
            !annotations->query.choice.filter.symbols.count)
            break;
        if (result)
            vec_push(&annotations->warnings, xstrdup(error->message));
    }
    vec_for_each (symbol, symbols)
        vec_free(&locations[*symbol]);
    free(locations);
    return annotations->functions.count ? 0 : result;
}

static void add_warning(struct annotations *annotations, const char *text)
{
    vec_for_each (warning, &annotations->warnings)
        if (strcmp(*warning, text) == 0)
            return;
    vec_push(&annotations->warnings, xstrdup(text));
}

/* Where the debug info is no longer at hand, sampled addresses keep the lines that were stored. */
static void find_places(struct annotations *annotations)
{
    struct profile *places = annotations->places;

    vec_for_each (function, &annotations->functions)
        vec_for_each (instruction, &function->instructions)
            instruction->place = probe__add(places, function->object, instruction->code.address);
    if (annotations->query.sources.naming->no_lines)
        return;
    naming__complete(places, annotations->query.sources.naming);
    vec_for_each (notice, &places->notices)
        add_warning(annotations, profile__string(places, *notice));
    vec_for_each (function, &annotations->functions)
        vec_for_each (instruction, &function->instructions)
            if (instruction->location != NONE &&
                !places->locations.items[instruction->place].frame_count)
                probe__copy_frames(places, instruction->place, annotations->profile,
                                   instruction->location);
}

static char *name_with_offset(const char *name, u64 offset)
{
    return offset ? xasprintf("%s+0x%" PRIx64, name, offset) : xstrdup(name);
}

/* Names a target inside the function, or else asks the probe about it. */
static bool name_or_ask(struct annotation *function, struct annotated_instruction *instruction,
                        struct profile *probe)
{
    const struct instruction *code = &instruction->code;
    u64 start = function->instructions.items[0].code.address;
    u64 target = instruction__has_target(code) ? code->target : code->reference;

    if (!target)
        return false;
    if (target >= start && target <= vec_last(&function->instructions)->code.address) {
        instruction->target = name_with_offset(function->name, target - start);
        return false;
    }
    probe__add(probe, function->object, target);
    return true;
}

/* Apart from the places, so that no debug info is read for the code that is called. */
static void name_targets(struct annotations *annotations)
{
    struct naming_options naming = *annotations->query.sources.naming;
    struct profile *probe = probe__new(annotations->profile);
    VEC(struct annotated_instruction *) askers = {0};
    struct names *names = names__new(probe);

    vec_for_each (function, &annotations->functions)
        vec_for_each (instruction, &function->instructions)
            if (name_or_ask(function, instruction, probe))
                vec_push(&askers, instruction);
    naming.no_lines = true;
    naming__complete(probe, &naming);
    for (size_t i = 0; i < askers.count; i++) {
        const struct profile_location *target = &probe->locations.items[i];

        if (target->symbol != NONE)
            askers.items[i]->target =
                name_with_offset(names__symbol(names, i),
                                 target->address - probe->symbols.items[target->symbol].address);
    }
    vec_free(&askers);
    names__free(names);
    profile__free(probe);
}

static struct annotations *start(const struct profile *profile,
                                 const struct annotation_query *query)
{
    struct annotations *annotations = xcalloc(1, sizeof(*annotations));

    *annotations = (struct annotations){
        .profile = profile,
        .query = *query,
        .totals = sums__by_event(profile),
        .names = names__new(profile),
        .places = probe__new(profile),
        .sources = query->no_source ? NULL : sources__new(profile, &query->sources),
        .nothing = xcalloc(profile->events.count, sizeof(struct tally)),
    };
    annotations->place_names = names__new(annotations->places);
    vec_for_each (event, query->events)
        if (event__is_sampled(profile, *event))
            vec_push(&annotations->columns, *event);
    ratios__find(profile, &annotations->columns, &annotations->ratios);
    warnings__list(profile, &annotations->warnings);
    return annotations;
}

static int add_up_samples(struct annotations *annotations, struct error *error)
{
    const struct filter_options *all = &annotations->query.choice.filter;
    struct filter_options processes = {.comms = all->comms, .pids = all->pids};
    struct filter *filter;
    int result =
        filter__new(annotations->profile, annotations->names, &processes, false, &filter, error);

    annotations->by_location = sums__by_location(annotations->profile, filter);
    filter__free(filter);
    return result;
}

int annotate(const struct profile *profile, const struct annotation_query *query,
             struct annotations **annotations, struct error *error)
{
    struct annotations *made = start(profile, query);
    struct row_query order = {.rules = query->rules, .events = &made->columns};
    u32_vec symbols = {0};
    int result = annotation_choice__resolve(&query->choice, profile, &order, &symbols,
                                            &made->warnings, error);

    if (!result)
        result = add_up_samples(made, error);
    if (!result)
        result = decode_functions(made, &symbols, error);
    vec_free(&symbols);
    *annotations = result ? NULL : made;
    if (result) {
        annotations__free(made);
        return result;
    }
    find_places(made);
    name_targets(made);
    vec_for_each (function, &made->functions)
        annotation__add_lines(function, made);
    return 0;
}
