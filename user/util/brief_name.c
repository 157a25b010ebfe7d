#include "util/brief_name.h"

#include <ctype.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

#define OPERATOR "operator"

/* The length of "operator<<" or the like at `text`, or 0. */
static size_t operator_length(const char *text)
{
    size_t length = strlen(OPERATOR);

    if (!text__starts_with(text, OPERATOR))
        return 0;
    if (text__starts_with(text + length, "()"))
        return length + 2;
    return length + strspn(text + length, "<>=!+-*/%&|^~,[]");
}

/* What follows the brackets that open at `text`, or NULL if they never close. */
static const char *skip_brackets(const char *text)
{
    char open = *text, close = open == '<' ? '>' : ')';

    for (size_t depth = 0; *text; text += max_u64(operator_length(text), 1)) {
        depth += (*text == open) - (*text == close);
        if (!depth)
            return text + 1;
    }
    return NULL;
}

char *brief_name(const char *name)
{
    char *brief = xcalloc(strlen(name) + 1, 1), *end = brief;
    bool after_name = false; /* other brackets, as in "<T as Trait>::f" and "p.(*T).f", stay */

    for (const char *at = name; *at;) {
        size_t length = operator_length(at);

        if (after_name && (*at == '<' || *at == '(' || text__starts_with(at, " <"))) {
            at = skip_brackets(at + (*at == ' '));
            if (!at) {
                free(brief);
                return xstrdup(name);
            }
            at += text__starts_with(at, " const") ? strlen(" const") : 0;
            continue;
        }
        after_name = length || isalnum((u8)*at) || *at == '_' || *at == ']';
        length = max_u64(length, 1);
        end = mempcpy(end, at, length);
        at += length;
    }
    return brief;
}
