/* The library that the kernel maps into every process. */
#pragma once

/* A copy of this kernel's vDSO as a file, which the caller closes; or a negative errno. */
int vdso__open(void);
