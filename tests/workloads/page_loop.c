/* Faults PAGES times on line 17. Tests edit copies of it, so it includes nothing of theirs. */
#include <stddef.h>
#include <sys/mman.h>

#ifndef PAGES
#define PAGES 300
#endif
#define STRIDE 65536L

int main(void)
{
    volatile char *pages =
        mmap(NULL, PAGES * STRIDE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)pages, PAGES * STRIDE, MADV_NOHUGEPAGE);
    for (int i = 0; i < PAGES; i++)
        pages[i * STRIDE] = 1;
    return 0;
}
