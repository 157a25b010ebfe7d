/* Open descriptors. */
#pragma once

/* The absolute path of the file behind `fd`, which the caller frees; NULL if it has none. */
char *descriptor__path(int fd);
