/* Paths as text; no file is looked at. */
#pragma once

/* A copy without "." and "DIR/.." parts or repeated slashes. The caller frees it. */
char *path__tidy(const char *path);
