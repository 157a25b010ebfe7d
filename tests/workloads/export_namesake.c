/* A second static called helper, later in the symbol table than the first but lower in memory. */
#include "touch.h"

void other_file(void);

static volatile long pages_to_touch = 90;

static __attribute__((section(".text.hot"))) DEFINE_TOUCH(helper);

void other_file(void)
{
    helper(fresh_pages(pages_to_touch), pages_to_touch);
}
