#include "symbols/x86_length.h"

#include <string.h>

enum opcode_map {
    MAP_0F = 1,
    MAP_0F38 = 2,
    MAP_0F3A = 3,
    MAP_HALF_FLOAT = 5,
    MAP_HALF_FLOAT_2 = 6,
};

#define VZERO_OPCODE 0x77

static bool is_legacy_prefix(u8 byte)
{
    static const u8 prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};

    return memchr(prefixes, byte, sizeof(prefixes));
}

/* The ModRM byte with the index byte and the displacement that it calls for. */
static size_t operand_length(const u8 *modrm)
{
    unsigned mode = modrm[0] >> 6, base = modrm[0] & 7;
    size_t length = 1;

    if (mode == 3)
        return length;
    if (base == 4) {
        base = modrm[1] & 7;
        length++;
    }
    if (mode == 1)
        return length + 1;
    return mode == 2 || base == 5 ? length + 4 : length;
}

static bool has_immediate(unsigned map, u8 opcode)
{
    if (map == MAP_0F)
        return (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
               (opcode >= 0xc4 && opcode <= 0xc6);
    return map == MAP_0F3A;
}

/* From the opcode to the instruction's end, after `before` bytes that selected the map. */
static size_t length_in_map(const u8 *bytes, size_t before, unsigned map)
{
    u8 opcode = bytes[before];

    if (map != MAP_0F && map != MAP_0F38 && map != MAP_0F3A && map != MAP_HALF_FLOAT &&
        map != MAP_HALF_FLOAT_2)
        return 0;
    if (map == MAP_0F && opcode == VZERO_OPCODE)
        return before + 1;
    return before + 1 + operand_length(bytes + before + 1) + has_immediate(map, opcode);
}

static size_t length_after_prefixes(const u8 *bytes)
{
    size_t rex = (bytes[0] & 0xf0) == 0x40;
    u8 second = bytes[rex + 1];

    if (bytes[0] == 0xc5)
        return length_in_map(bytes, 2, MAP_0F);
    if (bytes[0] == 0xc4)
        return length_in_map(bytes, 3, bytes[1] & 0x1f);
    if (bytes[0] == 0x62)
        return length_in_map(bytes, 4, bytes[1] & 7);
    if (bytes[rex] != 0x0f)
        return 0;
    if (second == 0x38 || second == 0x3a)
        return length_in_map(bytes, rex + 2, second == 0x38 ? MAP_0F38 : MAP_0F3A);
    if (second == 0x01 || (second & 0xf0) == 0x10 || second == 0xae || second == 0xc7)
        return length_in_map(bytes, rex + 1, MAP_0F);
    return 0;
}

size_t x86__extension_length(const u8 *bytes, size_t size)
{
    u8 padded[2 * X86_MAX_LENGTH] = {0};
    size_t prefixes = 0, length;

    size = min_u64(size, X86_MAX_LENGTH);
    memcpy(padded, bytes, size);
    while (is_legacy_prefix(padded[prefixes]))
        prefixes++;
    length = length_after_prefixes(padded + prefixes);
    return length && prefixes + length <= size ? prefixes + length : 0;
}
