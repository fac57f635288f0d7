// Other programs. Paths reach them as arguments, and no shell is involved.
#pragma once

#include <sys/types.h>

#include "tui/terminal.h"

typedef enum { PROGRAM_OPENER, PROGRAM_EDITOR, PROGRAM_PAGER, PROGRAM_COMMAND, PROGRAM_COUNT } Program;

// Zero-initialise it.
typedef struct {
    const char *commands[PROGRAM_COUNT]; // NULL for what the environment says; the last is the user's that runs next
    pid_t *openers;                      // that may still run
    size_t opener_count;
    size_t opener_capacity;
} Launcher;

// Appends the NUL-terminated words of a command, with quotes, ~ and variables as in a shell. Only for the main thread.
Status launch_split(const char *command, Buffer *words, Error *error);

// Points to each of such words, with NULL after the last. To free(); NULL without memory.
const char **launch_list_words(Text words, size_t *count);

// An opener is started for each path, apart from the terminal, and outlives the browser. The other programs get all
// paths and the terminal, and are waited for. Unless `line` is 0, they open the first file there.
Status launch_run(Launcher *launcher, Terminal *terminal, Program program, char *const *paths, size_t count,
                  uint64_t line, Error *error);

// Collects the openers that have ended, and fails if one of them did.
Status launch_collect(Launcher *launcher, Error *error);

void launch_free(Launcher *launcher);
