/* as_nobody all|bpf|none COMMAND...: runs it with CAP_BPF and CAP_PERFMON, CAP_BPF, or neither. */
#include <grp.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

static int become_nobody(const int *capabilities, int count)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {0};

    for (int i = 0; i < count; i++)
        sets[1].permitted = sets[1].inheritable |= CAP_TO_MASK(capabilities[i]);
    if (prctl(PR_SET_KEEPCAPS, 1) || setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY) ||
        syscall(SYS_capset, &header, sets))
        return -1;
    for (int i = 0; i < count; i++)
        if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capabilities[i], 0, 0))
            return -1;
    return 0;
}

int main(int argc, char **argv)
{
    static const int capabilities[] = {CAP_BPF, CAP_PERFMON};

    if (argc < 3)
        return 2;
    if (!become_nobody(capabilities, strcmp(argv[1], "all") == 0 ? 2 : strcmp(argv[1], "bpf") == 0))
        execvp(argv[2], argv + 2);
    perror("as_nobody");
    return 126;
}
