#include "symbols/probe_plan.h"

#include "symbols/isolate.h"
#include "symbols/probe_inlined.h"
#include "symbols/probe_names.h"
#include "symbols/probe_sites.h"
#include "util/clock.h"

#define TIME_LIMIT (120 * SECOND)

/* A cold part is entered by jumps, not calls. */
static bool is_candidate(const struct code_range *symbol)
{
    return !probe_code__is_cold(symbol->name);
}

static bool match_symbol(const struct code_range *symbol, const string_vec *globs,
                         struct probe_plan *plan)
{
    struct name_forms forms = name_forms__of(symbol->name);
    bool matched = false;

    for (size_t i = 0; i < globs->count; i++)
        if (name_forms__match(&forms, globs->items[i]))
            matched = plan->globs.items[i].matched = true;
    name_forms__clear(&forms);
    return matched;
}

/* The matching symbols by address, with one for each. The caller frees the vector. */
static code_range_vec match_symbols(const struct probe_code *code, const string_vec *globs,
                                    struct probe_plan *plan)
{
    code_range_vec found = {0};

    vec_for_each (symbol, &code->symbols)
        if (is_candidate(symbol) && match_symbol(symbol, globs, plan) &&
            (!found.count || vec_last(&found)->start != symbol->start))
            vec_push(&found, *symbol);
    return found;
}

static void find_hints(const struct probe_code *code, const char *glob, struct glob_result *result)
{
    struct near_names near = {.glob = glob};

    vec_for_each (symbol, &code->symbols) {
        struct name_forms forms = name_forms__of(symbol->name);

        if (is_candidate(symbol))
            near_names__consider(&near, &forms);
        name_forms__clear(&forms);
    }
    result->near = near_names__finish(&near);
    for (size_t i = 0; i < code->imports.count && !result->imported; i++) {
        struct name_forms forms = name_forms__of(code->imports.items[i]);

        if (name_forms__match(&forms, glob))
            result->imported = xstrdup(forms.readable);
        name_forms__clear(&forms);
    }
}

static bool names_function(const struct probe_code *code, const char *name)
{
    vec_for_each (symbol, &code->symbols)
        if (strcmp(symbol->name, name) == 0)
            return true;
    return false;
}

/* A call is known by its place on the stack, which these runtimes change. */
static int check_runtime(const struct probe_code *code, struct error *error)
{
    if (elf_file__find(code->file, ".go.buildinfo") || elf_file__find(code->file, ".gopclntab") ||
        elf_file__find(code->file, ".note.go.buildid"))
        return error__set(error, ENOTSUP,
                          "it is a Go program, and Go moves stacks and passes calls between "
                          "threads, so their ends cannot be told safely; 'profagg record' works");
    if (names_function(code, "__morestack"))
        return error__set(error, ENOTSUP,
                          "it was built with -fsplit-stack, so a call may end on another stack "
                          "than it began on; build it without");
    return 0;
}

static void add_function(const struct code_range *symbol, struct probe_plan *plan)
{
    struct probe_function function = {
        .name = xstrndup(symbol->name, strcspn(symbol->name, "@")),
        .address = symbol->start,
    };

    if (symbol->selector)
        function.refusal = xstrdup("it only picks an implementation at load time (an IFUNC); "
                                   "time those, by their names in the debug symbols");
    vec_push(&plan->functions, function);
}

static void plan_functions(const struct probe_request *request, const struct probe_code *code,
                           struct search *search, struct probe_plan *plan)
{
    code_range_vec found;
    u64 earlier;

    vec_resize(&plan->globs, request->globs->count);
    plan->stripped = code->stripped;
    found = match_symbols(code, request->globs, plan);
    plan->matches = found.count;
    if (found.count <= request->max_functions) {
        vec_for_each (symbol, &found)
            add_function(symbol, plan);
        for (size_t i = 0; i < plan->globs.count; i++)
            if (!plan->globs.items[i].matched)
                find_hints(code, request->globs->items[i], &plan->globs.items[i]);
        earlier = isolate__limit_memory(request->fd);
        probe_sites__choose(code, request->layout, plan);
        isolate__restore_memory(earlier);
        probe_inlined__find(search, code->file, request->globs, plan);
    }
    vec_free(&found);
}

static void write_number(u64 number, FILE *out)
{
    fwrite(&number, sizeof(number), 1, out);
}

/* NULL travels as "". */
static void write_text(const char *text, FILE *out)
{
    fputs(text ? text : "", out);
    fputc('\0', out);
}

static void write_plan(const struct probe_plan *plan, FILE *out)
{
    write_number(plan->matches, out);
    write_number(plan->stripped, out);
    vec_for_each (glob, &plan->globs) {
        write_number(glob->matched, out);
        write_text(glob->near, out);
        write_text(glob->inlined, out);
        write_text(glob->imported, out);
    }
    vec_for_each (function, &plan->functions) {
        write_text(function->name, out);
        write_text(function->refusal, out);
        write_number(function->address, out);
        write_number(function->size, out);
        write_number(function->emulated_entry, out);
        write_number(function->also_inlined, out);
    }
    vec_for_each (site, &plan->sites)
        fwrite(site, sizeof(*site), 1, out);
}

static struct elf_file *find_symbols(struct search *search, struct elf_file *file)
{
    struct elf_file *separate;

    if (elf_file__find(file, ".symtab"))
        return NULL;
    separate = search__debug(search, file, ".symtab");
    return separate ? separate : elf_file__open_mini_debug(file);
}

static int make_in_child(void *context, FILE *out, struct error *error)
{
    const struct probe_request *request = context;
    struct naming_options options = {.debug_dirs = *request->debug_dirs};
    struct search search = {
        .options = &options,
        .symfs = -1,
        .kind = OBJECT_FILE,
        .path = request->path,
        .build_id = request->layout->build_id,
        .fingerprint = request->layout->fingerprint,
        .kernel_release = "",
        .reach = request->reach,
    };
    struct elf_file *file = elf_file__open(request->fd), *symbols;
    struct probe_plan plan = {0};
    struct probe_code code;
    int result;

    if (!file || gelf_getclass(file->elf) != ELFCLASS64) {
        elf_file__free(file);
        return error__set(error, ENOEXEC, "it is not a 64-bit ELF file");
    }
    symbols = find_symbols(&search, file);
    code = probe_code__read(file, symbols, request->layout->machine);
    result = check_runtime(&code, error);
    if (!result) {
        plan_functions(request, &code, &search, &plan);
        write_plan(&plan, out);
    }
    probe_plan__clear(&plan);
    probe_code__clear(&code);
    elf_file__free(symbols);
    elf_file__free(file);
    search__clear(&search);
    return result;
}

static u64 read_number(struct cursor *in)
{
    return cursor__number(in, sizeof(u64));
}

static char *read_text(struct cursor *in)
{
    const char *text = cursor__string(in);

    return *text ? xstrdup(text) : NULL;
}

/* The child may have been misled by the file, so every index is checked. */
static bool read_plan(const struct probe_request *request, struct cursor *in,
                      struct probe_plan *plan)
{
    plan->matches = read_number(in);
    plan->stripped = read_number(in);
    vec_resize(&plan->globs, request->globs->count);
    vec_for_each (glob, &plan->globs) {
        glob->matched = read_number(in);
        glob->near = read_text(in);
        glob->inlined = read_text(in);
        glob->imported = read_text(in);
    }
    vec_resize(&plan->functions, plan->matches <= request->max_functions ? plan->matches : 0);
    vec_for_each (function, &plan->functions) {
        function->name = xstrdup(cursor__string(in));
        function->refusal = read_text(in);
        function->address = read_number(in);
        function->size = read_number(in);
        function->emulated_entry = read_number(in);
        function->also_inlined = read_number(in);
    }
    vec_resize(&plan->sites, in->left / sizeof(struct probe_site));
    vec_for_each (site, &plan->sites) {
        struct bytes record = cursor__take(in, sizeof(*site));

        if (record.data)
            memcpy(site, record.data, sizeof(*site));
        if (site->role.function >= plan->functions.count || site->address >> CALLS_FILE_SHIFT)
            return false;
    }
    return !in->failed && !in->left;
}

int probe_plan__make(const struct probe_request *request, struct probe_plan *plan,
                     struct error *error)
{
    struct cursor in;
    size_t size;
    char *data;
    int result = isolate__run(make_in_child, (void *)request, TIME_LIMIT, &data, &size, error);

    *plan = (struct probe_plan){0};
    if (result)
        return result;
    in = cursor__at((struct bytes){(const u8 *)data, size}, 0);
    if (!read_plan(request, &in, plan)) {
        probe_plan__clear(plan);
        result = error__set(error, EIO, "the file is damaged");
    }
    free(data);
    return result;
}

void probe_plan__clear(struct probe_plan *plan)
{
    vec_for_each (glob, &plan->globs) {
        free(glob->near);
        free(glob->inlined);
        free(glob->imported);
    }
    vec_for_each (function, &plan->functions) {
        free(function->name);
        free(function->refusal);
    }
    vec_free(&plan->globs);
    vec_free(&plan->functions);
    vec_free(&plan->sites);
}
