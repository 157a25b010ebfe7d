#include "util/abbreviate.h"

#include <ctype.h>
#include <string.h>

#include "util/brief_name.h"
#include "util/text.h"
#include "util/types.h"

#define OPERATOR "operator"
#define DOTS "..."
#define CLONE " [clone "

/* Whether a bracket at `end` opens a list, rather than being an operator or an arrow. */
static bool follows_name(const char *start, const char *end)
{
    size_t length = end - start;

    if (length >= strlen(OPERATOR) &&
        memcmp(end - strlen(OPERATOR), OPERATOR, strlen(OPERATOR)) == 0)
        return false;
    return length && (isalnum((u8)end[-1]) || strchr("_>)]", end[-1]));
}

static char *find_closing(char *opening, const char brackets[2])
{
    size_t depth = 0;

    for (char *c = opening; *c; c++) {
        if (*c == brackets[0])
            depth++;
        else if (*c == brackets[1] && c[-1] != '-' && !--depth)
            return c;
    }
    return NULL;
}

void abbreviate(char *text, const char brackets[2])
{
    bool balanced = true;
    char *out = text;

    for (char *in = text; *in; *out++ = *in++) {
        char *closing;

        if (*in != brackets[0] || !balanced || !follows_name(text, out))
            continue;
        closing = find_closing(in, brackets);
        balanced = closing;
        if (closing && (size_t)(closing - in) > 1 + strlen(DOTS)) {
            *out++ = *in;
            out = mempcpy(out, DOTS, strlen(DOTS));
            in = closing;
        }
    }
    *out = '\0';
}

/* "f [clone .cold]" becomes "f.cold", as it would be in C. */
static void shorten_clones(char *name)
{
    char *out = name;

    for (const char *in = name; *in;) {
        size_t length;

        if (!text__starts_with(in, CLONE)) {
            *out++ = *in++;
            continue;
        }
        in += strlen(CLONE);
        length = strcspn(in, "]");
        memmove(out, in, length);
        out += length;
        in += length + (in[length] == ']');
    }
    *out = '\0';
}

char *abbreviate__fully(const char *name)
{
    char *brief = brief_name(name);

    shorten_clones(brief);
    return brief;
}
