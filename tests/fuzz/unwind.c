/* An ELF file's .eh_frame. The table must be safe for the BPF program to search. */
#include "symbols/unwind.h"

#include "tests/fuzz/fuzz.h"

/* Stands in for the limit on memory that unwind_table__read() gives its child. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=64";
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    int fd = fuzz__file(data, size);
    struct unwind_table table;
    struct error error;

    if (unwind_table__parse(fd, &table, &error) == 0) {
        vec_for_each (row, &table.rows)
            assert(row->rule < table.rules.count &&
                   (row == table.rows.items || row[-1].address < row->address));
        unwind_table__clear(&table);
    }
    close(fd);
    return 0;
}
