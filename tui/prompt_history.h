// Earlier queries, kept in warpfind/history under $XDG_STATE_HOME or ~/.local/state.
//
// History is a convenience, so a file that cannot be read or written is no error.
#pragma once

#include "base/buffer.h"

enum { PROMPT_HISTORY_MAX_QUERIES = 500 };

// Zero-initialised, it works without a file.
typedef struct {
    char *file;
    char *queries[PROMPT_HISTORY_MAX_QUERIES]; // oldest first, each once
    size_t count;
    size_t steps_back; // 0 while the prompt holds the user's own line
    char *draft;       // that line, while it does not
} PromptHistory;

// Reads the file, and makes prompt_history_add() write to it.
void prompt_history_load(PromptHistory *history);

// Makes a query the newest, and ends the stepping.
void prompt_history_add(PromptHistory *history, const char *query);

// The query before or after the one that `line` came from, or NULL at either end.
const char *prompt_history_step(PromptHistory *history, const char *line, bool backward);

void prompt_history_free(PromptHistory *history);
