#include "symbols/elf_file.h"

#include <endian.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "util/text.h"

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define MAX_SECTION_BYTES (UINT64_C(4) << 30)
#define MAX_EXPANSION 200 /* a section that claims to grow more is taken for a bomb */
#define MAX_MINI_DEBUG_BYTES (256 << 20)

GElf_Shdr elf_file__header(Elf_Scn *section)
{
    GElf_Shdr header;

    return gelf_getshdr(section, &header) ? header : (GElf_Shdr){0};
}

const char *elf_file__name(const struct elf_file *file, Elf_Scn *section)
{
    const char *name = NULL;
    size_t names;

    if (elf_getshdrstrndx(file->elf, &names) == 0)
        name = elf_strptr(file->elf, names, elf_file__header(section).sh_name);
    return name ? name : "";
}

struct bytes elf_file__image(const struct elf_file *file)
{
    size_t size = 0;
    const char *data = elf_rawfile(file->elf, &size);

    return (struct bytes){(const u8 *)data, size};
}

struct bytes elf_file__loaded(const struct elf_file *file, u64 address)
{
    GElf_Phdr part;

    for (int i = 0; gelf_getphdr(file->elf, i, &part); i++) {
        u64 offset = address - part.p_vaddr;

        if (part.p_type == PT_LOAD && offset < part.p_filesz)
            return bytes__slice(elf_file__image(file), part.p_offset + offset,
                                part.p_filesz - offset);
    }
    return (struct bytes){0};
}

static struct elf_file *adopt(Elf *elf)
{
    struct elf_file *file;

    if (elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        return NULL;
    }
    file = xcalloc(1, sizeof(*file));
    file->elf = elf;
    elf_file__for_each_section (section, file) {
        GElf_Shdr header = elf_file__header(section);
        struct bytes notes = bytes__slice(elf_file__image(file), header.sh_offset, header.sh_size);

        if (header.sh_type == SHT_NOTE &&
            layout__note_build_id(notes.data, notes.size, header.sh_addralign, file->build_id))
            break;
    }
    return file;
}

struct elf_file *elf_file__open(int fd)
{
    Elf *elf;

    elf_version(EV_CURRENT);
    elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDDONE);
    return adopt(elf);
}

void elf_file__free(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    vec_for_each (buffer, &file->buffers)
        free(*buffer);
    vec_free(&file->buffers);
    free(file->path);
    free(file);
}

Elf_Scn *elf_file__find(const struct elf_file *file, const char *name)
{
    elf_file__for_each_section (section, file) {
        const char *found = elf_file__name(file, section);
        GElf_Shdr header = elf_file__header(section);

        if (header.sh_type == SHT_NOBITS || !header.sh_size)
            continue;
        if (text__starts_with(found, ".zdebug") ? strcmp(found + 2, name + 1) == 0
                                                : strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

static bool inflate_into(struct bytes packed, void *data, size_t size)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool whole = decompressor && libdeflate_zlib_decompress(decompressor, packed.data, packed.size,
                                                            data, size, NULL) == LIBDEFLATE_SUCCESS;

    libdeflate_free_decompressor(decompressor);
    return whole;
}

static struct bytes expand(struct elf_file *file, u32 method, struct cursor rest, u64 size)
{
    struct bytes packed = cursor__take(&rest, rest.left);
    u8 *data;

    if (!packed.size || size > MAX_SECTION_BYTES || size > (1 << 20) + packed.size * MAX_EXPANSION)
        return (struct bytes){0};
    data = xreallocarray(NULL, size, 1);
    vec_push(&file->buffers, data);
    if ((method == ELFCOMPRESS_ZLIB && inflate_into(packed, data, size)) ||
        (method == COMPRESS_ZSTD && ZSTD_decompress(data, size, packed.data, packed.size) == size))
        return (struct bytes){data, size};
    return (struct bytes){0};
}

struct bytes elf_file__contents(struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header = elf_file__header(section);
    size_t word = gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4;
    struct bytes bytes;

    if (!section || header.sh_type == SHT_NOBITS)
        return (struct bytes){0};
    bytes = bytes__slice(elf_file__image(file), header.sh_offset, header.sh_size);
    if (header.sh_flags & SHF_COMPRESSED) /* three words: method, size, alignment */
        bytes = expand(file, bytes__number(bytes, 0, 4), cursor__at(bytes, 3 * word),
                       bytes__number(bytes, word, word));
    else if (text__starts_with(elf_file__name(file, section), ".zdebug")) /* "ZLIB", size */
        bytes = expand(file, ELFCOMPRESS_ZLIB, cursor__at(bytes, 12),
                       be64toh(bytes__number(bytes, 4, 8)));
    if (!bytes.data)
        file->damaged = elf_file__name(file, section);
    return bytes;
}

struct bytes elf_file__section(struct elf_file *file, const char *name)
{
    return elf_file__contents(file, elf_file__find(file, name));
}

struct elf_file *elf_file__open_mini_debug(struct elf_file *file)
{
    struct bytes packed = elf_file__section(file, ".gnu_debugdata");
    lzma_stream stream = LZMA_STREAM_INIT;
    struct elf_file *inner = NULL;
    VEC(u8) image = {0};
    lzma_ret status;

    if (!packed.size)
        return NULL;
    status = lzma_stream_decoder(&stream, MAX_MINI_DEBUG_BYTES, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && image.count < MAX_MINI_DEBUG_BYTES) {
        vec_reserve(&image, image.count + packed.size);
        stream.next_out = image.items + image.count;
        stream.avail_out = image.capacity - image.count;
        status = lzma_code(&stream, LZMA_FINISH);
        image.count = stream.total_out;
    }
    lzma_end(&stream);
    if (status == LZMA_STREAM_END)
        inner = adopt(elf_memory((char *)image.items, image.count));
    if (inner)
        vec_push(&inner->buffers, image.items);
    else
        vec_free(&image);
    return inner;
}
