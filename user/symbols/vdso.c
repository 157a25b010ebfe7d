/* The library that the kernel maps into every process, as a file. */

#include <elf.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/naming.h"

int naming__open_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    ssize_t size;
    int fd;

    if (!image)
        return -ENOENT;
    size = image->e_shoff + image->e_shnum * image->e_shentsize; /* these headers come last */
    fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (write(fd, image, size) == size)
        return fd;
    close(fd);
    return -EIO;
}
