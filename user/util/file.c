#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/parse.h"
#include "util/vec.h"

#define SHORT_FILE_LIMIT (1 << 20)
#define READ_SIZE 4096

int file__read_fd(int fd, size_t limit, char **data, size_t *size)
{
    VEC(char) bytes = {0};
    ssize_t got;

    *data = NULL;
    do {
        vec_reserve(&bytes, bytes.count + READ_SIZE);
        got = TEMP_FAILURE_RETRY(read(fd, bytes.items + bytes.count, bytes.capacity - bytes.count));
        if (got < 0 || (bytes.count += got) > limit) {
            int code = got < 0 ? errno : EFBIG;

            free(bytes.items);
            return code > 0 ? -code : -EIO;
        }
    } while (got);
    bytes.items[bytes.count] = '\0';
    *data = bytes.items;
    if (size)
        *size = bytes.count;
    return 0;
}

int file__read(const char *path, size_t limit, char **data, size_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), result;

    *data = NULL;
    if (fd < 0)
        return -errno;
    result = file__read_fd(fd, limit, data, size);
    close(fd);
    return result;
}

char *file__read_text(const char *path_format, ...)
{
    char path[PATH_MAX], *data, *text;
    va_list args;
    int length, result;

    va_start(args, path_format);
    length = vsnprintf(path, sizeof(path), path_format, args);
    va_end(args);
    if (length >= (int)sizeof(path)) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    result = file__read(path, SHORT_FILE_LIMIT, &data, NULL);
    if (!data) {
        errno = -result;
        return NULL;
    }
    text = xstrdup(parse__trim(data));
    free(data);
    return text;
}

s64 file__read_number(const char *path, s64 fallback)
{
    char *text = file__read_text("%s", path), *end;
    s64 number;

    if (!text)
        return fallback;
    number = strtoll(text, &end, 0);
    if (end == text || *end)
        number = fallback;
    free(text);
    return number;
}

s64 file__read_field(const char *path, const char *field)
{
    char *text = file__read_text("%s", path), *label = xasprintf("\n%s:", field);
    const char *found = text ? strstr(text, label) : NULL;
    s64 number = found ? strtoll(found + strlen(label), NULL, 10) : -1;

    free(label);
    free(text);
    return number;
}

void file__close(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
