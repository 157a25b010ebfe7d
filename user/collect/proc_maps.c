#include "collect/proc_maps.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "util/file.h"
#include "util/parse.h"

/* Room for a million mappings with long paths. */
#define MAPS_LIMIT (256U << 20)

/* Reads a number and the separator after it. The end of the line passes for a space. */
static bool take_number(char **text, int base, char separator, u64 *value)
{
    char *end;

    if (!isxdigit((u8) * *text))
        return false;
    *value = strtoull(*text, &end, base);
    *text = *end ? end + 1 : end;
    return *end == separator || (!*end && separator == ' ');
}

static bool parse_line(char *line, struct proc_mapping *mapping)
{
    u64 major, minor;

    if (!take_number(&line, 16, '-', &mapping->start) ||
        !take_number(&line, 16, ' ', &mapping->end) || strnlen(line, 5) < 5 || line[4] != ' ')
        return false;
    mapping->executable = line[2] == 'x';
    line += 5;
    if (!take_number(&line, 16, ' ', &mapping->offset) || !take_number(&line, 16, ':', &major) ||
        !take_number(&line, 16, ' ', &minor) || !take_number(&line, 10, ' ', &mapping->inode))
        return false;
    mapping->device = makedev(major, minor);
    mapping->path = line + strspn(line, " ");
    return mapping->start < mapping->end;
}

void proc_maps__parse(char *text, proc_mapping_fn *visit, void *context)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        struct proc_mapping mapping;

        if (parse_line(line, &mapping))
            visit(context, &mapping);
    }
}

int proc_maps__read(u32 tid, proc_mapping_fn *visit, void *context)
{
    char path[32], *text;
    int result;

    snprintf(path, sizeof(path), "/proc/%u/maps", tid);
    result = file__read(path, MAPS_LIMIT, &text, NULL);
    proc_maps__parse(text, visit, context);
    free(text);
    return result;
}

static int list_ids(const char *path, u32_vec *ids)
{
    DIR *directory = opendir(path);
    u64 id;

    ids->count = 0;
    if (!directory)
        return -errno;
    for (struct dirent *entry; (entry = readdir(directory));)
        if (parse__u64(entry->d_name, &id))
            vec_push(ids, id);
    closedir(directory);
    u32_vec__sort(ids);
    return 0;
}

int proc__list_threads(u32 pid, u32_vec *ids)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%u/task", pid);
    return list_ids(path, ids);
}

int proc__list_processes(u32_vec *ids)
{
    return list_ids("/proc", ids);
}

s64 proc__status_number(u32 tid, const char *field)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%u/status", tid);
    return file__read_field(path, field);
}
