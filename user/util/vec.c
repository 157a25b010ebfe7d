#include "util/vec.h"

#include <string.h>

void *vec__grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    *capacity = max_u64(max_u64(wanted, 4), *capacity * 2);
    return xreallocarray(items, *capacity, size);
}

void *vec__resize(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size)
{
    char *bytes = vec__reserve(items, capacity, wanted, size);

    if (wanted > *count)
        memset(bytes + *count * size, 0, (wanted - *count) * size);
    *count = wanted;
    return bytes;
}

void string_vec__free(string_vec *strings)
{
    vec_for_each (string, strings)
        free(*string);
    vec_free(strings);
}
