#include "collect/cpus.h"

#include "util/file.h"
#include "util/parse.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu/"

int cpus__list(const char *state, u32_vec *cpus, struct error *error)
{
    char *text = file__read_text(CPU_DIRECTORY "%s", state);
    bool valid;

    cpus->count = 0;
    valid = text && parse__cpus(text, cpus) && cpus->count;
    free(text);
    return valid ? 0
                 : error__set(error, ENOENT, "cannot read " CPU_DIRECTORY "%s; is /sys mounted?",
                              state);
}

bool cpus__allow(const u32_vec *cpus, u32 cpu)
{
    return !cpus->count || u32_vec__has(cpus, cpu);
}
