#include "symbols/clone_suffix.h"

#include <string.h>

bool clone_suffix__starts_at(const char *dot)
{
    static const char *const words[] = {"__part",   "cold", "constprop",  "isra",       "llvm",
                                        "lto_priv", "part", "localalias", "specialized"};
    const char *word = dot + 1;
    size_t length = strcspn(word, ".@");

    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (strlen(words[i]) == length && memcmp(word, words[i], length) == 0)
            return true;
    return length && strspn(word, "0123456789") == length;
}
