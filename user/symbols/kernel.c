#include "symbols/kernel.h"

#include <string.h>

#include "symbols/answer.h"
#include "symbols/isolate.h"
#include "symbols/kallsyms.h"
#include "symbols/layout.h"
#include "symbols/modules.h"
#include "util/file.h"

#define MAX_NOTES_BYTES 65536
#define AMBIGUOUS (NONE - 1)

struct generated_code {
    u64 start, size;
    char *name;
    bool carried; /* over from the previous profile */
};

struct kernel_names {
    char *root;
    struct kallsyms *symbols;
    module_vec listed;  /* the modules as they were when `symbols` was opened */
    module_vec earlier; /* and when this profile began */
    VEC(struct generated_code) generated;
};

/* The state of one kernel_names__apply(). */
struct placing {
    struct kernel_names *names;
    struct profile *profile;
    struct answer_reader *reader;
    u32 image;
    module_vec modules;
    struct keyset *object_keys; /* numbers the objects that are added, from `first_added` */
    u32 first_added;
    u32 unknown_count;
};

static module_vec read_modules(const struct kernel_names *names)
{
    char *path = xasprintf("%s/proc/modules", names->root);
    module_vec modules = modules__read(path);

    free(path);
    return modules;
}

static void open_symbols(struct kernel_names *names)
{
    char *path = xasprintf("%s/proc/kallsyms", names->root);

    kallsyms__free(names->symbols);
    vec_free(&names->listed);
    names->listed = read_modules(names);
    names->symbols = kallsyms__open(path);
    free(path);
}

struct kernel_names *kernel_names__new_under(const char *root)
{
    struct kernel_names *names = xcalloc(1, sizeof(*names));

    names->root = xstrdup(root);
    open_symbols(names);
    vec_for_each (module, &names->listed)
        vec_push(&names->earlier, *module);
    return names;
}

struct kernel_names *kernel_names__new(void)
{
    return kernel_names__new_under("");
}

/* Code that was there as one profile ended may have run in the next. */
static void age_generated(struct kernel_names *names)
{
    size_t kept = 0;

    vec_for_each (code, &names->generated) {
        if (code->carried) {
            free(code->name);
            continue;
        }
        code->carried = true;
        names->generated.items[kept++] = *code;
    }
    names->generated.count = kept;
}

void kernel_names__free(struct kernel_names *names)
{
    if (!names)
        return;
    vec_for_each (code, &names->generated)
        free(code->name);
    vec_free(&names->generated);
    kallsyms__free(names->symbols);
    vec_free(&names->listed);
    vec_free(&names->earlier);
    free(names->root);
    free(names);
}

void kernel_names__read_ahead(struct kernel_names *names)
{
    if (isolate__useful_workers() > 1)
        kallsyms__read_ahead(names->symbols);
}

bool kernel_names__hidden(const struct kernel_names *names)
{
    bool is_text;

    return !kallsyms__base(names->symbols, &is_text);
}

void kernel_names__note_code(struct kernel_names *names, u64 start, u64 size, const char *name)
{
    vec_push(&names->generated, (struct generated_code){start, size, .name = xstrdup(name)});
}

/* Takes over `path`, a file of ELF notes. */
static string_id read_build_id(struct profile *profile, char *path)
{
    char build_id[BUILD_ID_SIZE] = "", *notes;
    size_t size;

    if (file__read(path, MAX_NOTES_BYTES, &notes, &size) == 0)
        layout__note_build_id(notes, size, 4, build_id);
    free(notes);
    free(path);
    return profile__intern(profile, build_id);
}

/* The object with this path, which is added on first use. */
static u32 object_named(struct placing *placing, const char *path, u32 kind, bool *added)
{
    u32 number = keyset__add(placing->object_keys, path, added);

    if (*added) {
        string_id interned = profile__intern(placing->profile, path);

        vec_push(&placing->profile->objects,
                 (struct profile_object){.path = interned, .kind = kind});
    }
    return placing->first_added + number;
}

static void place(struct placing *placing, struct profile_location *location, u32 object, u64 base,
                  const struct kernel_function *function)
{
    struct profile_symbol symbol = {object,
                                    .name = profile__intern(placing->profile, function->name)};

    if (placing->profile->objects.items[object].kind != OBJECT_GENERATED) {
        symbol.address = function->start - base;
        symbol.size = function->size;
    }
    location->object = object;
    location->address -= base;
    location->symbol = answer_reader__symbol(placing->reader, &symbol);
}

/* A run-time address would give away where the kernel is loaded, so these are merely numbered. */
static void place_unknown(struct placing *placing, struct profile_location *location)
{
    bool added;

    location->object = object_named(placing, "[kernel other]", OBJECT_UNKNOWN, &added);
    location->address = placing->unknown_count++;
    if (added)
        placing->profile->objects.items[location->object].reason =
            profile__intern(placing->profile, "kernel code that has no symbol, or that was loaded "
                                              "or unloaded during the recording");
}

static bool place_in_module(struct placing *placing, struct profile_location *location)
{
    struct kernel_names *names = placing->names;
    const struct module *module = modules__find(&placing->modules, location->address);
    const struct module *earlier = modules__find(&names->earlier, location->address);
    struct kernel_function function;
    char path[sizeof(module->name) + 2];
    bool added;
    u32 object;

    if (!module || (earlier && !modules__same(module, earlier)))
        return false;
    if (!modules__same(module, modules__find(&names->listed, location->address)))
        open_symbols(names);
    if (!kallsyms__find_in_module(names->symbols, module->name, module->start,
                                  module->start + module->size, location->address, &function))
        return false;
    snprintf(path, sizeof(path), "[%s]", module->name);
    object = object_named(placing, path, OBJECT_MODULE, &added);
    if (added)
        placing->profile->objects.items[object].build_id =
            read_build_id(placing->profile, xasprintf("%s/sys/module/%s/notes/.note.gnu.build-id",
                                                      names->root, module->name));
    place(placing, location, object, module->start, &function);
    return true;
}

/* For each address: the generated code that held it, NONE, or AMBIGUOUS if several did in turn. */
static u32 *find_generated(const struct kernel_names *names, const u64_vec *addresses)
{
    u32 *holders = xreallocarray(NULL, addresses->count, sizeof(*holders));

    for (size_t i = 0; i < addresses->count; i++)
        holders[i] = NONE;
    vec_for_each (code, &names->generated)
        addresses__for_each_in (slot, addresses, code->start, code->start + code->size) {
            if (holders[slot] == NONE)
                holders[slot] = code - names->generated.items;
            else if (holders[slot] != AMBIGUOUS &&
                     strcmp(names->generated.items[holders[slot]].name, code->name) != 0)
                holders[slot] = AMBIGUOUS;
        }
    return holders;
}

static void place_all(struct placing *placing, const struct addresses *addresses, u64 base)
{
    struct kernel_names *names = placing->names;
    u32 *holders = find_generated(names, &addresses->values);

    for (size_t i = 0; i < addresses->values.count; i++) {
        struct profile_location *location =
            &placing->profile->locations.items[addresses->locations.items[i]];
        struct kernel_function function;
        bool added;

        if (holders[i] < AMBIGUOUS) {
            const struct generated_code *code = &names->generated.items[holders[i]];

            place(placing, location, object_named(placing, "[bpf]", OBJECT_GENERATED, &added),
                  code->start, &(struct kernel_function){.name = code->name});
        } else if (location->address >= base &&
                   kallsyms__find(names->symbols, location->address, &function)) {
            place(placing, location, placing->image, base, &function);
        } else if (holders[i] == AMBIGUOUS || !place_in_module(placing, location)) {
            place_unknown(placing, location);
        }
    }
    free(holders);
}

static void label_hidden(struct placing *placing, const u32_vec *locations)
{
    struct profile *profile = placing->profile;

    profile->objects.items[placing->image].reason = profile__intern(
        profile, "the kernel hides its addresses; run as root, with kernel.kptr_restrict below 2");
    vec_for_each (location, locations)
        profile->locations.items[*location].address = 0;
}

void kernel_names__apply(struct kernel_names *names, struct profile *profile, u32 object,
                         const struct naming_options *options)
{
    struct placing placing = {names,
                              profile,
                              answer_reader__new(profile),
                              object,
                              .modules = read_modules(names),
                              .object_keys = keyset__new(0),
                              .first_added = profile->objects.count};
    u32_vec locations = {0};
    bool is_text;
    u64 base = kallsyms__base(names->symbols, &is_text);

    for (size_t i = 0; i < profile->locations.count; i++)
        if (profile->locations.items[i].object == object)
            vec_push(&locations, i);
    if (base) {
        struct addresses addresses = addresses__of(profile, &locations);

        place_all(&placing, &addresses, base);
        addresses__clear(&addresses);
    } else {
        label_hidden(&placing, &locations);
    }
    answer_reader__free(placing.reader);
    /* Without _text, addresses cannot be matched with a vmlinux; no build ID then invites that. */
    if (is_text) {
        profile->objects.items[object].build_id =
            read_build_id(profile, xasprintf("%s/sys/kernel/notes", names->root));
        naming__add_kernel_lines(profile, object, options);
    }
    age_generated(names);
    vec_free(&names->earlier);
    names->earlier = placing.modules;
    keyset__free(placing.object_keys);
    vec_free(&locations);
}
