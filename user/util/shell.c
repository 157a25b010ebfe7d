#include "util/shell.h"

#include <string.h>

#include "util/vec.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/=@%"

char *shell__quote(const char *word)
{
    VEC(char) quoted = {0};

    if (*word && !word[strspn(word, PLAIN)])
        return xstrdup(word);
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
