#include "symbols/demangle.h"

#include <setjmp.h>
#include <string.h>

/* Keeps out libiberty.h, whose helpers have the same names as ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#include "util/text.h"
#include "util/vec.h"

/* The demanglers use stack in proportion to a name, and a short name can expand without end. */
#define MAX_MANGLED_LENGTH 8192
#define MAX_READABLE_LENGTH 65536

typedef int demangler_fn(const char *name, int options, demangle_callbackref append, void *context);

struct output {
    VEC(char) text;
    jmp_buf too_long;
};

static void append(const char *part, size_t length, void *context)
{
    struct output *output = context;

    if (output->text.count + length > MAX_READABLE_LENGTH)
        longjmp(output->too_long, 1);
    vec_reserve(&output->text, output->text.count + length + 1);
    memcpy(output->text.items + output->text.count, part, length);
    output->text.count += length;
    output->text.items[output->text.count] = '\0';
}

static bool run(demangler_fn *demangler, const char *name, int options, struct output *output)
{
    if (setjmp(output->too_long))
        return false;
    return demangler(name, options, append, output) && output->text.count;
}

/* Demangles `name` up to `suffix`, and keeps that as it is. NULL if it is not of this language. */
static char *attempt(demangler_fn *demangler, int options, const char *name, const char *suffix)
{
    struct output output = {0};
    char *stem = xstrndup(name, suffix - name), *readable = NULL;

    if (run(demangler, stem, options, &output))
        readable = xasprintf("%s%s", output.text.items, suffix);
    vec_free(&output.text);
    free(stem);
    return readable;
}

/* Where the mangled part ends if this is a Rust name, or NULL. */
static const char *rust_suffix(const char *name)
{
    const size_t hash_length = strlen("17h0123456789abcdefE");

    if (text__starts_with(name, "_R"))
        return name + strcspn(name, ".@");
    /* The older scheme ends in a hash, and has dots of its own before that. */
    for (const char *hash = strstr(name, "17h"); hash; hash = strstr(hash + 1, "17h"))
        if (strspn(hash + 3, "0123456789abcdef") == 16 && hash[hash_length - 1] == 'E' &&
            strchr(".@", hash[hash_length]))
            return hash + hash_length;
    return NULL;
}

char *demangle(const char *name)
{
    const char *suffix;
    char *readable = NULL;

    if (name[0] != '_' || strnlen(name, MAX_MANGLED_LENGTH) == MAX_MANGLED_LENGTH)
        return xstrdup(name);
    suffix = rust_suffix(name);
    if (suffix)
        readable = attempt(rust_demangle_callback, DMGL_NO_OPTS, name, suffix);
    if (!readable && text__starts_with(name, "_Z"))
        readable =
            attempt(cplus_demangle_v3_callback, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
                    name, strchrnul(name, '@'));
    return readable ? readable : xstrdup(name);
}
