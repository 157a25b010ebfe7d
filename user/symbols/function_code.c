#include "symbols/function_code.h"

#include <string.h>
#include <unistd.h>

#include "symbols/layout.h"
#include "symbols/probe.h"
#include "symbols/x86_length.h"
#include "util/file.h"

/* Line boundaries are found by asking about each byte, so only this many are asked about. */
#define MAX_PROBED_BYTES 65536

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static const struct segment *segment_at(const struct layout *layout, u64 address)
{
    vec_for_each (segment, &layout->segments)
        if (segment->executable && address >= segment->address &&
            address - segment->address < segment->size)
            return segment;
    return NULL;
}

/* Sets the bytes and machine of `code`, and shortens it to its segment's end. */
static int read_bytes(int fd, u8 *bytes, struct machine_code *code, struct error *error)
{
    const struct segment *segment;
    struct layout layout;
    int result = layout__read(fd, &layout, error);

    if (result)
        return result;
    segment = segment_at(&layout, code->address);
    if (segment) {
        u64 skipped = code->address - segment->address;

        code->bytes = bytes;
        code->size = min_u64(code->size, segment->size - skipped);
        code->machine = layout.machine;
        if (pread(fd, bytes, code->size, segment->offset + skipped) != (ssize_t)code->size)
            result = error__set(error, EIO, "its binary is cut short");
    } else {
        result = error__set(error, ENOEXEC, "its binary has no code at 0x%" PRIx64, code->address);
    }
    layout__clear(&layout);
    return result;
}

static bool have_same_line(const struct profile *probe, const struct profile_location *a,
                           const struct profile_location *b)
{
    return a->frame_count == b->frame_count &&
           (!a->frame_count ||
            memcmp(&probe->frames.items[a->first_frame], &probe->frames.items[b->first_frame],
                   sizeof(struct profile_frame)) == 0);
}

static void add_line_starts(const struct profile *profile, const struct code_request *request,
                            u64 from, u64 size, u64_vec *starts)
{
    struct profile *probe = probe__new(profile);

    for (u64 i = 0; i < min_u64(size, MAX_PROBED_BYTES); i++)
        probe__add(probe, profile->symbols.items[request->symbol].object, from + i);
    naming__complete(probe, request->naming);
    for (size_t i = 1; i < probe->locations.count; i++)
        if (!have_same_line(probe, &probe->locations.items[i - 1], &probe->locations.items[i]))
            vec_push(starts, from + i);
    vec_sort(starts, compare_addresses);
    profile__free(probe);
}

static int decode(const struct profile *profile, const struct code_request *request,
                  const struct machine_code *code, u64_vec *starts, instruction_vec *instructions,
                  struct error *error)
{
    int result = disassemble(code, instructions, error);

    vec_for_each (instruction, instructions) {
        if (instruction->kind != INSTRUCTION_INVALID)
            continue;
        add_line_starts(profile, request, instruction->address,
                        code->size - (instruction->address - code->address), starts);
        instructions__free(instructions);
        return disassemble(code, instructions, error);
    }
    return result;
}

int function_code__decode(const struct profile *profile, const struct code_request *request,
                          instruction_vec *instructions, struct error *error)
{
    const struct profile_symbol *symbol = &profile->symbols.items[request->symbol];
    u64_vec starts = {0};
    struct machine_code code = {
        .address = symbol->address, .starts = &starts, .intel_syntax = request->intel_syntax};
    u64 length = symbol->size; /* a symbol without a size ends with its last sample */
    u8 *bytes = NULL;
    int fd = -1, result;

    vec_for_each (address, request->sampled) {
        vec_push(&starts, *address);
        length = max_u64(length, *address - symbol->address + 1);
    }
    vec_sort(&starts, compare_addresses);
    if (!length || length > request->max_bytes)
        result = error__set(error, EFBIG, "it goes past the limit on code that is listed at once");
    else
        result = naming__open_code(profile, symbol->object, request->naming, &fd, error);
    if (!result) {
        code.size = length + (length > symbol->size ? X86_MAX_LENGTH : 0);
        bytes = xcalloc(code.size, 1);
        result = read_bytes(fd, bytes, &code, error);
    }
    if (!result)
        result = decode(profile, request, &code, &starts, instructions, error);
    while (instructions->count && vec_last(instructions)->address - symbol->address >= length)
        free(instructions->items[--instructions->count].text);
    file__close(&fd);
    free(bytes);
    vec_free(&starts);
    return result;
}
