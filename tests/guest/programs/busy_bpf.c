/* Loads a BPF program named "countdown", runs it for a moment, and exits, which unloads it. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    static const struct bpf_insn code[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1000},
        {.code = BPF_ALU64 | BPF_SUB | BPF_K, .imm = 1},
        {.code = BPF_JMP | BPF_JNE | BPF_K, .off = -2},
        {.code = BPF_JMP | BPF_EXIT},
    };
    static char packet[64];
    static union bpf_attr load = {.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
                                  .insn_cnt = sizeof(code) / sizeof(code[0]),
                                  .prog_name = "countdown"};
    static union bpf_attr run = {.test = {.data_size_in = sizeof(packet), .repeat = 20000}};

    load.insns = (uintptr_t)code;
    load.license = (uintptr_t)("GPL");
    run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
    run.test.data_in = (uintptr_t)packet;
    if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run))) {
        perror("busy_bpf");
        return 1;
    }
    return 0;
}
