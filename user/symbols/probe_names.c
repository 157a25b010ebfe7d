#include "symbols/probe_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "symbols/demangle.h"
#include "util/parse.h"
#include "util/text.h"

#define ANONYMOUS "(anonymous namespace)::"
#define OPERATOR "operator"
#define SHORTEST_FRAGMENT 3
#define MAX_SHOWN 100

/* Where the parameters begin, or else the clone suffix, or else the end. */
static size_t name_end(const char *readable)
{
    const char *at = strrchr(readable, ')');
    int depth = 0;

    if (!at || strstr(at, "::"))
        return 1 + strcspn(readable + 1, ".");
    for (; at > readable; at--)
        if (!(depth += (*at == ')') - (*at == '(')))
            break;
    return at - readable;
}

static bool is_operator_at(const char *text, size_t at)
{
    return (!at || strchr(": ", text[at - 1])) && text__starts_with(text + at, OPERATOR) &&
           !isalnum((u8)text[at + strlen(OPERATOR)]) && text[at + strlen(OPERATOR)] != '_';
}

/* Fills `plain` and `after_type` from `name`, which has no parameters. */
static void strip_brackets(struct name_forms *forms, const char *name)
{
    size_t length = 0;
    int depth = 0;

    forms->plain = xcalloc(strlen(name) + 1, 1);
    for (size_t at = 0; name[at]; at++) {
        if (!depth && is_operator_at(name, at)) { /* its brackets and spaces are its name */
            memcpy(forms->plain + length, name + at, strlen(name + at) + 1);
            return;
        }
        if (text__starts_with(name + at, ANONYMOUS)) {
            at += strlen(ANONYMOUS) - 1;
        } else if (strchr("<([{", name[at])) {
            depth++;
        } else if (depth) {
            depth -= strchr(">)]}", name[at]) != NULL;
        } else if (name[at] == ' ' && !text__starts_with(name + at, " const::")) {
            forms->after_type = at + 1;
            length = 0;
        } else {
            forms->plain[length++] = name[at];
        }
    }
    forms->plain[length] = '\0';
}

struct name_forms name_forms__of(const char *symbol)
{
    struct name_forms forms = {.symbol = xstrndup(symbol, strcspn(symbol, "@"))};
    char *name;

    forms.readable = demangle(forms.symbol);
    name = xstrndup(forms.readable, *forms.readable ? name_end(forms.readable) : 0);
    strip_brackets(&forms, name);
    forms.bare = xstrdup(name + forms.after_type);
    free(name);
    return forms;
}

void name_forms__clear(struct name_forms *forms)
{
    free(forms->symbol);
    free(forms->readable);
    free(forms->bare);
    free(forms->plain);
}

static bool matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool matches_in_any_scope(const char *glob, const char *name)
{
    const char *parameters = strchrnul(name, '(');

    if (text__starts_with(glob, "::"))
        return matches(glob + 2, name);
    for (const char *scope = name; (scope = strstr(scope, "::")) && scope < parameters;)
        if (matches(glob, scope += 2))
            return true;
    return matches(glob, name);
}

/* A glob sees types only if it spells some, or '*parse*' would match all that takes a parser. */
bool name_forms__match(const struct name_forms *forms, const char *glob)
{
    bool mangled = strcmp(forms->symbol, forms->readable) != 0;

    return matches_in_any_scope(glob, forms->plain) ||
           (strchr(glob, '<') && matches_in_any_scope(glob, forms->bare)) ||
           ((!mangled || *glob == '_') && matches(glob, forms->symbol)) ||
           (strpbrk(glob, "( .") &&
            (matches(glob, forms->readable) ||
             matches_in_any_scope(glob, forms->readable + forms->after_type)));
}

void globs__split(const char *list, string_vec *globs)
{
    char *copy = xstrdup(list), *start = copy;
    int depth = 0;

    for (char *at = copy; start; at++) {
        char *glob;

        if (*at && (*at != ',' || depth > 0)) {
            depth += (strchr("<([", *at) != NULL) - (strchr(">)]", *at) != NULL);
            continue;
        }
        glob = start;
        start = *at ? at + 1 : NULL;
        *at = '\0';
        glob = parse__trim(glob);
        if (*glob)
            vec_push(globs, xstrdup(glob));
    }
    free(copy);
}

/* Edits between what the glob spells out and `name`, or UINT_MAX if they are not alike. */
static unsigned distance_to(const char *glob, const char *name)
{
    const char *start = glob + strspn(glob, "*?");
    size_t length = strcspn(start, "*?[(");
    bool is_prefix = start[length] && start[length] != '(';
    char *typed = xstrndup(start, length), *head = xstrndup(name, is_prefix ? length : NAME_MAX);
    unsigned allowed = length / 4 + 1, distance = UINT_MAX;

    if (length >= SHORTEST_FRAGMENT && strlen(head) <= length + allowed)
        distance = text__distance(typed, head);
    if (distance > allowed)
        distance = length >= SHORTEST_FRAGMENT && strcasestr(name, typed) ? allowed : UINT_MAX;
    free(typed);
    free(head);
    return distance;
}

void near_names__consider(struct near_names *near, const struct name_forms *forms)
{
    const char *last = strrchr(forms->plain, ':');
    unsigned distance = distance_to(near->glob, forms->plain);
    size_t at = 0;

    if (last)
        distance = min_u64(distance, distance_to(near->glob, last + 1));
    for (; at < NEAR_NAMES && near->best[at].name && near->best[at].distance <= distance; at++)
        if (strcmp(near->best[at].name, forms->plain) == 0)
            return;
    if (distance == UINT_MAX || at == NEAR_NAMES)
        return;
    free(near->best[NEAR_NAMES - 1].name);
    memmove(&near->best[at + 1], &near->best[at], (NEAR_NAMES - 1 - at) * sizeof(*near->best));
    near->best[at].name = xstrdup(forms->plain);
    near->best[at].distance = distance;
}

char *near_names__finish(struct near_names *near)
{
    char *list = NULL;

    for (size_t i = 0; i < NEAR_NAMES && near->best[i].name; i++) {
        bool last = i + 1 == NEAR_NAMES || !near->best[i + 1].name;
        char *longer = xasprintf("%s%s'%.*s'", list ? list : "",
                                 !i     ? ""
                                 : last ? " or "
                                        : ", ",
                                 MAX_SHOWN, near->best[i].name);

        free(list);
        list = longer;
        free(near->best[i].name);
    }
    return list;
}
