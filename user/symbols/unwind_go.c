#include "symbols/unwind_go.h"

#include "symbols/go_table.h"

#define INSTRUCTION_UNIT_AT 6 /* in the table's header */

void unwind_go__find_frameless(struct elf_file *file,
                               void (*found)(void *context, u64 start, u64 end), void *context)
{
    struct go_table table = go_table__open(file);
    u64 unit = bytes__number(table.bytes, INSTRUCTION_UNIT_AT, 1), address = 0;

    for (u64 i = 0; i < table.count; i++) {
        struct go_function function = go_table__function(&table, i);
        struct cursor sizes = cursor__at(table.bytes, function.frame_sizes);
        u64 size = -1;

        if (!function.frame_sizes || function.start < address)
            continue;
        /* Pairs of a change in the frame's size, zigzag encoded, and the length that it holds for.
         */
        for (address = function.start; address < function.end;) {
            u64 change = cursor__uleb(&sizes), length = cursor__uleb(&sizes) * unit;

            if (!change || !length || length > function.end - address)
                break;
            size += change & 1 ? ~(change >> 1) : change >> 1;
            if (!size)
                found(context, address, address + length);
            address += length;
        }
    }
}
