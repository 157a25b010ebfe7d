#include "util/shell.h"

#include <string.h>

#include "util/text.h"
#include "util/vec.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/=@%"

static bool is_printable(const char *word)
{
    char *shown = text__printable(word);
    bool same = strcmp(shown, word) == 0;

    free(shown);
    return same;
}

/* In $'...', a shell turns the \xNN that a message shows back into the byte. */
static char *quote_with_escapes(const char *word)
{
    VEC(char) escaped = {0};
    char *shown, *quoted;

    for (; *word; word++) {
        if (*word == '\'' || *word == '\\')
            vec_push(&escaped, '\\');
        vec_push(&escaped, *word);
    }
    vec_push(&escaped, '\0');
    shown = text__printable(escaped.items);
    quoted = xasprintf("$'%s'", shown);
    free(shown);
    vec_free(&escaped);
    return quoted;
}

char *shell__quote(const char *word)
{
    VEC(char) quoted = {0};

    if (*word && !word[strspn(word, PLAIN)])
        return xstrdup(word);
    if (!is_printable(word))
        return quote_with_escapes(word);
    vec_push(&quoted, '\'');
    for (; *word; word++) {
        for (const char *escape = *word == '\'' ? "'\\'" : ""; *escape; escape++)
            vec_push(&quoted, *escape);
        vec_push(&quoted, *word);
    }
    vec_push(&quoted, '\'');
    vec_push(&quoted, '\0');
    return quoted.items;
}
