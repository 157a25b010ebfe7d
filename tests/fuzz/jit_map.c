/* A /tmp/perf-PID.map file. */
#include "symbols/perf_map.h"
#include "tests/fuzz/answers.h"

static void name(void *context, const u64_vec *addresses, struct answer *answer)
{
    int fd = *(int *)context;
    size_t unnamed = perf_map__name(fd, lseek(fd, 0, SEEK_END), addresses, answer);

    assert(unnamed <= addresses->count);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    int fd = fuzz__file(data, size);

    fuzz__name(name, &fd, OBJECT_GENERATED);
    close(fd);
    return 0;
}
