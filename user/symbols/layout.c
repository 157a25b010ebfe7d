#include "symbols/layout.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/text.h"

#define MAX_PROGRAM_HEADERS 4096
#define MAX_NOTE_SEGMENTS 16
#define MAX_NOTE_BYTES 16384
#define MAX_HASHED_CODE (64 << 20)
#define MAX_HASHED_TAIL (4 << 20) /* symbols and debug info are at a file's end */

#define NATIVE_BYTE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)

static bool read_at(int fd, void *buffer, size_t size, u64 offset)
{
    return offset <= INT64_MAX &&
           TEMP_FAILURE_RETRY(pread(fd, buffer, size, offset)) == (ssize_t)size;
}

/* A 32-bit header is widened as far as this file uses it. */
static bool read_header(int fd, Elf64_Ehdr *header)
{
    Elf32_Ehdr narrow;

    if (!read_at(fd, header, sizeof(*header), 0) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_DATA] != NATIVE_BYTE_ORDER)
        return false;
    if (header->e_ident[EI_CLASS] == ELFCLASS64)
        return header->e_phentsize == sizeof(Elf64_Phdr);
    memcpy(&narrow, header, sizeof(narrow));
    header->e_shoff = narrow.e_shoff;
    header->e_shnum = narrow.e_shnum;
    header->e_shentsize = narrow.e_shentsize;
    header->e_phoff = narrow.e_phoff;
    header->e_phnum = narrow.e_phnum;
    return header->e_ident[EI_CLASS] == ELFCLASS32 && narrow.e_phentsize == sizeof(Elf32_Phdr);
}

/* The caller frees the result, which is NULL if the headers cannot be read. */
static Elf64_Phdr *read_program_headers(int fd, const Elf64_Ehdr *header)
{
    bool wide = header->e_ident[EI_CLASS] == ELFCLASS64;
    Elf64_Phdr *headers = xcalloc(header->e_phnum, sizeof(*headers));

    if (header->e_phnum > MAX_PROGRAM_HEADERS ||
        !read_at(fd, headers, header->e_phnum * (wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)),
                 header->e_phoff)) {
        free(headers);
        return NULL;
    }
    for (size_t i = header->e_phnum; !wide && i--;) {
        Elf32_Phdr narrow;

        memcpy(&narrow, (char *)headers + i * sizeof(narrow), sizeof(narrow));
        headers[i] = (Elf64_Phdr){.p_type = narrow.p_type,
                                  .p_flags = narrow.p_flags,
                                  .p_offset = narrow.p_offset,
                                  .p_vaddr = narrow.p_vaddr,
                                  .p_filesz = narrow.p_filesz,
                                  .p_align = narrow.p_align};
    }
    return headers;
}

void layout__format_build_id(const u8 *bytes, size_t size, char build_id[BUILD_ID_SIZE])
{
    text__write_hex(bytes, min_u64(size, BUILD_ID_MAX_BYTES), build_id);
}

bool layout__note_build_id(const void *notes, size_t size, size_t alignment,
                           char build_id[BUILD_ID_SIZE])
{
    const u8 *bytes = notes;
    u64 mask = alignment == 8 ? 7 : 3;
    Elf64_Nhdr note;

    for (u64 at = 0; at + sizeof(note) <= size;) {
        u64 name = at + sizeof(note), value;

        memcpy(&note, bytes + at, sizeof(note));
        value = (name + note.n_namesz + mask) & ~mask;
        if (value + note.n_descsz > size)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0 && note.n_descsz &&
            note.n_descsz <= BUILD_ID_MAX_BYTES) {
            layout__format_build_id(bytes + value, note.n_descsz, build_id);
            return true;
        }
        at = (value + note.n_descsz + mask) & ~mask;
    }
    return false;
}

static void read_build_id(int fd, const Elf64_Phdr *header, struct layout *layout)
{
    u8 notes[MAX_NOTE_BYTES];
    size_t size = min_u64(header->p_filesz, sizeof(notes));

    if (read_at(fd, notes, size, header->p_offset))
        layout__note_build_id(notes, size, header->p_align, layout->build_id);
}

static u64 hash_range(int fd, u64 offset, u64 size, u64 hash)
{
    u8 block[65536];

    while (size) {
        size_t part = min_u64(size, sizeof(block));

        if (!read_at(fd, block, part, offset))
            break;
        hash = XXH3_64bits_withSeed(block, part, hash);
        offset += part;
        size -= part;
    }
    return hash;
}

static void take_fingerprint(int fd, u64 file_size, struct layout *layout)
{
    u64 code = 0, budget = MAX_HASHED_CODE, tail = min_u64(file_size, MAX_HASHED_TAIL);

    vec_for_each (segment, &layout->segments) {
        /* The ELF header may share the code's segment, and `strip` changes it. */
        u64 skipped = segment->offset ? 0 : min_u64(segment->size, sizeof(Elf64_Ehdr));
        u64 size = min_u64(segment->size - skipped, budget);

        if (!segment->executable)
            continue;
        code = hash_range(fd, segment->offset + skipped, size, code ^ segment->address);
        budget -= size;
    }
    snprintf(layout->fingerprint, sizeof(layout->fingerprint), "%016" PRIx64 "%016" PRIx64, code,
             hash_range(fd, file_size - tail, tail, file_size));
}

/* Both programs and libraries can be ET_DYN and have an interpreter; libc does. */
static bool is_program(int fd, const Elf64_Ehdr *header, const Elf64_Phdr *dynamic,
                       bool interpreted)
{
    Elf64_Dyn entries[128];
    size_t count = dynamic ? min_u64(dynamic->p_filesz / sizeof(*entries), ARRAY_SIZE(entries)) : 0;

    if (header->e_type == ET_EXEC)
        return true;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || !count ||
        !read_at(fd, entries, count * sizeof(*entries), dynamic->p_offset))
        return interpreted;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].d_tag == DT_FLAGS_1 && (entries[i].d_un.d_val & DF_1_PIE))
            return true;
        if (entries[i].d_tag == DT_SONAME)
            interpreted = false;
    }
    return interpreted;
}

static void take_headers(int fd, const Elf64_Ehdr *header, const Elf64_Phdr *parts,
                         struct layout *layout)
{
    const Elf64_Phdr *dynamic = NULL;
    bool interpreted = false;
    unsigned notes = 0;

    for (const Elf64_Phdr *part = parts; part < parts + header->e_phnum; part++) {
        if (part->p_type == PT_LOAD)
            vec_push(&layout->segments, (struct segment){part->p_offset, part->p_filesz,
                                                         part->p_vaddr, part->p_flags & PF_X});
        else if (part->p_type == PT_NOTE && !layout->build_id[0] && notes++ < MAX_NOTE_SEGMENTS)
            read_build_id(fd, part, layout);
        else if (part->p_type == PT_DYNAMIC)
            dynamic = part;
        else if (part->p_type == PT_INTERP)
            interpreted = true;
    }
    layout->machine = header->e_machine;
    layout->executable = is_program(fd, header, dynamic, interpreted);
}

int layout__read(int fd, struct layout *layout, struct error *error)
{
    Elf64_Ehdr header;
    Elf64_Phdr *parts;
    struct stat status;

    *layout = (struct layout){0};
    if (fstat(fd, &status) != 0)
        return error__errno(error, "cannot read the file");
    if (!S_ISREG(status.st_mode) || !read_header(fd, &header) ||
        (header.e_type != ET_EXEC && header.e_type != ET_DYN))
        return error__set(error, ENOEXEC, "not an ELF program or library");
    parts = read_program_headers(fd, &header);
    if (parts)
        take_headers(fd, &header, parts, layout);
    free(parts);
    if (!layout->segments.count) {
        layout__clear(layout);
        return error__set(error, ENOEXEC, "the file's ELF program headers are damaged");
    }
    if (!layout->build_id[0])
        take_fingerprint(fd, status.st_size, layout);
    return 0;
}

void layout__clear(struct layout *layout)
{
    vec_free(&layout->segments);
    *layout = (struct layout){0};
}

bool layout__address(const struct layout *layout, u64 offset, u64 *address)
{
    bool found = false;

    /* Segments may share file bytes; then the executable one is where the code ran. */
    vec_for_each (segment, &layout->segments) {
        if (offset < segment->offset || offset - segment->offset >= segment->size ||
            (found && !segment->executable))
            continue;
        *address = segment->address + (offset - segment->offset);
        found = true;
        if (segment->executable)
            break;
    }
    return found;
}

bool layout__holds_code(int fd)
{
    Elf64_Ehdr header;
    Elf32_Shdr section; /* its type and low flags lie where a 64-bit header has them */

    if (!read_header(fd, &header))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (read_at(fd, &section, sizeof(section), header.e_shoff + i * header.e_shentsize) &&
            (section.sh_flags & SHF_EXECINSTR))
            return section.sh_type != SHT_NOBITS;
    return true;
}
