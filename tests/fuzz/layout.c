/* An ELF file's headers and notes, which are read with full privileges. */
#include "symbols/layout.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    int fd = fuzz__file(data, size);
    struct layout layout;
    struct error error;
    u64 address;

    if (layout__read(fd, &layout, &error) == 0) {
        assert(strspn(layout.build_id, "0123456789abcdef") == strlen(layout.build_id));
        layout__address(&layout, 0x100, &address);
        layout__clear(&layout);
    }
    layout__note_build_id(data, size, 4, layout.build_id);
    close(fd);
    return 0;
}
