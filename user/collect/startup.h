/*
 * Steps a command through its dynamic loader, so that the unwind tables of its executable and
 * libraries are in place before their code runs.
 */
#pragma once

#include "collect/workload.h"

/*
 * Releases the workload under ptrace and calls `catch_up` at each of the loader's system calls,
 * while the command is stopped. It lets go once the libraries are mapped, and changes nothing in
 * the command. Returns false, having done nothing, if the command cannot be traced.
 */
bool startup__follow(struct workload *workload, void (*catch_up)(void *context), void *context);
