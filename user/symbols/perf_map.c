#include "symbols/perf_map.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "util/parse.h"

#define BLOCK_SIZE (256 << 10) /* no line is longer */

struct map_search {
    const u64_vec *addresses;
    struct answer *answer;
    u32 *next_unnamed; /* for each slot, and one past them: itself, or a later slot to try */
    size_t unnamed;
};

static size_t first_unnamed(struct map_search *search, size_t slot)
{
    u32 *next = search->next_unnamed;

    while (next[slot] != slot)
        slot = next[slot] = next[next[slot]];
    return slot;
}

static bool take_hex(char **text, u64 *number)
{
    char *start = *text + strspn(*text, " \t");

    if (!isxdigit((u8)*start))
        return false;
    *number = strtoull(start, text, 16);
    return **text == ' ' || **text == '\t';
}

static void take_line(struct map_search *search, char *line)
{
    const u64_vec *addresses = search->addresses;
    u64 start, size;

    if (!take_hex(&line, &start) || !take_hex(&line, &size) || !*(line = parse__trim(line)))
        return;
    for (size_t slot = first_unnamed(search, addresses__first_from(addresses, start));
         slot < addresses->count && addresses->items[slot] - start < size;
         slot = first_unnamed(search, slot)) {
        answer__symbol(search->answer, slot, line, 0, 0);
        search->next_unnamed[slot] = slot + 1;
        search->unnamed--;
    }
}

/* Takes the lines that start after a newline, last first. Returns how many bytes precede them. */
static size_t take_block(struct map_search *search, char *block, size_t size)
{
    block[size] = '\0';
    for (char *newline; (newline = memrchr(block, '\n', size)); size = newline - block) {
        *newline = '\0';
        take_line(search, newline + 1);
    }
    return size;
}

/* Reading backwards, the first line to cover an address wins, and a long map is left early. */
size_t perf_map__name(int fd, u64 size, const u64_vec *addresses, struct answer *answer)
{
    struct map_search search = {addresses, answer, xcalloc(addresses->count + 1, sizeof(u32)),
                                addresses->count};
    char *block = xreallocarray(NULL, BLOCK_SIZE + 1, 1);

    for (size_t i = 0; i <= addresses->count; i++)
        search.next_unnamed[i] = i;
    for (u64 end = size; end && search.unnamed;) {
        size_t length = min_u64(end, BLOCK_SIZE), rest;

        end -= length;
        if (pread(fd, block, length, end) != (ssize_t)length)
            break;
        rest = take_block(&search, block, length);
        if (!end)
            take_line(&search, block);
        else if (rest < length)
            end += rest;
    }
    free(block);
    free(search.next_unnamed);
    return search.unnamed;
}
