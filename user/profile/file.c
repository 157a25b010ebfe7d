#include "profile/file.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "profile/check.h"
#include "profile/message.h"
#include "profile/order.h"
#include "util/file.h"

#define MAGIC "PROFAGG"
#define FORMAT_VERSION 1
#define COMPRESSION_LEVEL 6

/*
 * A message has at most 1 GiB. One of more than 4 MiB is at most 100 times as large as the body
 * that holds it, so a small file cannot take much memory; the writer pads a body that is smaller.
 */
#define MAX_MESSAGE_SIZE (UINT64_C(1) << 30)
#define ANY_RATIO_SIZE (4 << 20)
#define MAX_RATIO 100

/* Numbers are little-endian. The body follows: one zstd frame, then any padding. */
struct header {
    char magic[8];
    u32 version;
    u32 checksum; /* CRC-32 of the body; zstd's own misses changes that leave the message alone */
    u64 body_size;
};

_Static_assert(sizeof(struct header) == 24, "the header has no padding");

static u64 least_body_size(u64 message_size)
{
    return message_size <= ANY_RATIO_SIZE ? 0 : (message_size + MAX_RATIO - 1) / MAX_RATIO;
}

static u8 *compress_message(const u8 *message, size_t message_size, size_t *size)
{
    size_t capacity = ZSTD_compressBound(message_size);
    u8 *body = xcalloc(capacity, 1);
    ZSTD_CCtx *context = ZSTD_createCCtx();

    if (!context)
        out_of_memory();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    *size = ZSTD_compress2(context, body, capacity, message, message_size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(*size))
        out_of_memory();
    /* zstd may have used the space past its result. */
    if (*size < least_body_size(message_size)) {
        memset(body + *size, 0, least_body_size(message_size) - *size);
        *size = least_body_size(message_size);
    }
    return body;
}

static int write_message(const u8 *message, size_t message_size, FILE *stream, struct error *error)
{
    struct header header = {MAGIC, htole32(FORMAT_VERSION), 0, 0};
    size_t size;
    int result = 0;
    u8 *body;

    if (message_size > MAX_MESSAGE_SIZE)
        return error__set(error, EFBIG,
                          "cannot store the profile: it exceeds 1 GiB before compression; record "
                          "or merge less at once");
    body = compress_message(message, message_size, &size);
    header.checksum = htole32(crc32_z(0, body, size));
    header.body_size = htole64(size);
    if (fwrite(&header, sizeof(header), 1, stream) != 1 || fwrite(body, size, 1, stream) != 1)
        result = error__errno(error, "cannot write the profile");
    free(body);
    return result;
}

int profile_file__write(const struct profile *profile, FILE *stream, struct error *error)
{
    const char *fault = profile__fault(profile);
    struct profile sorted;
    size_t size;
    u8 *message;
    int result;

    if (fault)
        return error__set(error, EINVAL, "cannot store the profile: %s", fault);
    profile_order__sort(profile, &sorted);
    message = profile_message__encode(&sorted, &size);
    profile_order__release(&sorted);
    result = write_message(message, size, stream, error);
    free(message);
    return result;
}

static int damaged(const char *name, const char *fault, struct error *error)
{
    return error__set(error, EBADMSG, "%s is damaged: %s; copy or record it again", name, fault);
}

static int foreign(const char *name, const void *start, size_t size, struct error *error)
{
    static const char perf[] = "a perf.data file, which 'perf report' reads";
    static const struct {
        const char *magic, *what;
    } kinds[] = {
        {"PERFILE2", perf},
        {"2ELIFREP", perf},
        {"PERFFILE", perf},
        {"\177ELF", "an ELF binary"},
        {"\x1f\x8b", "a gzip file, perhaps from pprof"},
        {"\x28\xb5\x2f\xfd", "a zstd file"},
    };
    const char *what = size ? NULL : "empty";

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (size >= strlen(kinds[i].magic) &&
            memcmp(start, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            what = kinds[i].what;
    return error__set(error, ENOEXEC,
                      "%s is not a profagg profile%s%s; make one with 'profagg record'", name,
                      what ? ": it is " : "", what ? what : "");
}

static int read_header(int fd, const char *name, struct header *header, struct error *error)
{
    size_t size = 0;
    ssize_t got;

    do {
        got = TEMP_FAILURE_RETRY(read(fd, (char *)header + size, sizeof(*header) - size));
        if (got < 0)
            return error__errno(error, "cannot read %s", name);
        size += got;
    } while (got && size < sizeof(*header));
    if (!size || memcmp(header->magic, MAGIC, min_u64(size, sizeof(header->magic))) != 0)
        return foreign(name, header, size, error);
    header->version = le32toh(header->version);
    header->checksum = le32toh(header->checksum);
    header->body_size = le64toh(header->body_size);
    if (size >= offsetof(struct header, checksum) && header->version > FORMAT_VERSION)
        return error__set(error, ENOTSUP,
                          "%s is in format %u, which is newer than this profagg's format %d; "
                          "upgrade profagg to read it",
                          name, header->version, FORMAT_VERSION);
    if (size < sizeof(*header))
        return damaged(name, "it is cut short", error);
    if (!header->version || header->body_size > ZSTD_compressBound(MAX_MESSAGE_SIZE))
        return damaged(name, "its header is wrong", error);
    return 0;
}

/* Says what is wrong with the body, or returns NULL and gives the profile. */
static const char *decode_body(const struct header *header, const char *body, size_t size,
                               struct profile **profile)
{
    const char *fault = "it cannot be decompressed";
    size_t frame_size;
    u64 message_size;
    u8 *message;

    if (size < header->body_size)
        return "it is cut short";
    if (crc32_z(0, (const u8 *)body, size) != header->checksum)
        return "its checksum is wrong";
    frame_size = ZSTD_findFrameCompressedSize(body, size);
    message_size = ZSTD_getFrameContentSize(body, size);
    if (ZSTD_isError(frame_size) || message_size >= ZSTD_CONTENTSIZE_ERROR)
        return fault;
    if (message_size > MAX_MESSAGE_SIZE || size < least_body_size(message_size))
        return "it would expand past the limit (1 GiB, or 100 times its size)";
    message = xreallocarray(NULL, message_size, 1);
    if (ZSTD_decompress(message, message_size, body, frame_size) == message_size)
        fault = profile_message__decode(message, message_size, profile);
    free(message);
    return fault;
}

static int read_profile(int fd, const char *name, struct profile **profile, struct error *error)
{
    struct header header = {0};
    int result = read_header(fd, name, &header, error);
    const char *fault;
    size_t size;
    char *body;

    if (result)
        return result;
    result = file__read_fd(fd, header.body_size, &body, &size);
    if (result == -EFBIG)
        return damaged(name, "it is longer than its header says", error);
    if (result)
        return error__set(error, -result, "cannot read %s: %s", name, strerror(-result));
    fault = decode_body(&header, body, size, profile);
    free(body);
    return fault ? damaged(name, fault, error) : 0;
}

int profile_file__read(const char *path, struct profile **profile, struct error *error)
{
    int fd, result;

    *profile = NULL;
    if (strcmp(path, "-") == 0)
        return read_profile(STDIN_FILENO, "standard input", profile, error);
    fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error__errno(error, "cannot open %s", path);
    result = read_profile(fd, path, profile, error);
    close(fd);
    return result;
}

bool profile_file__is_at(const char *path)
{
    char magic[sizeof(MAGIC)] = "";
    struct stat status;
    bool has_start;
    int fd;

    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    has_start = fd >= 0 && read(fd, magic, sizeof(magic)) == sizeof(magic);
    file__close(&fd);
    return has_start && memcmp(magic, MAGIC, sizeof(magic)) == 0;
}
