/* /proc/PID/maps. */
#include "collect/proc_maps.h"

#include "tests/fuzz/fuzz.h"

static void check(void *size, const struct proc_mapping *mapping)
{
    assert(mapping->start < mapping->end && strlen(mapping->path) <= *(size_t *)size);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    char *text = fuzz__text(data, size);

    proc_maps__parse(text, check, &size);
    free(text);
    return 0;
}
