/* Words for the commands that messages suggest. */
#pragma once

/* `word` as a shell needs it: unchanged if it is plain, else in quotes. The caller frees it. */
char *shell__quote(const char *word);
