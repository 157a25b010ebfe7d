/* fault_in first|second COUNT: faults COUNT times in that function, and prints its pid. */
#include <string.h>
#include <unistd.h>

#include "../../workloads/touch.h"

DEFINE_TOUCH(first)
DEFINE_TOUCH(second)

int main(int argc, char **argv)
{
    long count;

    if (argc != 3)
        return 2;
    count = strtol(argv[2], NULL, 10);
    (strcmp(argv[1], "first") == 0 ? first : second)(fresh_pages(count), count);
    printf("%d\n", getpid());
    return 0;
}
