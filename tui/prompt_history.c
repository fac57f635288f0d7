// The file holds a query a line. Browsers only append to it, so several can run at once. Whichever finds it much
// longer than what it keeps replaces it.
#include "tui/prompt_history.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "query/query.h"

enum { COMPACT_AT_LINES = 2 * PROMPT_HISTORY_MAX_QUERIES };

static void drop(PromptHistory *history, size_t index) {
    free(history->queries[index]);
    memmove(history->queries + index, history->queries + index + 1, (--history->count - index) * sizeof(char *));
}

static void keep(PromptHistory *history, const char *query) {
    char *copy = strdup(query);
    if (!copy)
        return;
    for (size_t i = history->count; i-- > 0;)
        if (strcmp(history->queries[i], copy) == 0)
            drop(history, i);
    if (history->count == PROMPT_HISTORY_MAX_QUERIES)
        drop(history, 0);
    history->queries[history->count++] = copy;
}

static char *locate_file(void) {
    Buffer path = {0};
    Error ignored;
    if (file_append_xdg(&path, XDG_STATE, "warpfind/history", &ignored) == STATUS_OK)
        return buffer_take(&path);
    buffer_free(&path);
    return NULL;
}

// Writes the queries from `first` on in one piece, and closes `fd`.
static bool write_queries(const PromptHistory *history, size_t first, int fd) {
    Buffer text = {0};
    Error ignored;
    for (size_t i = first; i < history->count; i++)
        buffer_printf(&text, "%s\n", history->queries[i]);
    bool written = !text.failed && file_write_all(fd, text.data, text.size, history->file, &ignored) == STATUS_OK;
    buffer_free(&text);
    return close(fd) == 0 && written;
}

static void compact(const PromptHistory *history) {
    Buffer name = {0};
    buffer_printf(&name, "%s.XXXXXX", history->file);
    char *temporary = buffer_take(&name);
    int fd = temporary ? mkostemp(temporary, O_CLOEXEC) : -1;
    if (fd >= 0 && !(write_queries(history, 0, fd) && rename(temporary, history->file) == 0))
        unlink(temporary);
    free(temporary);
}

void prompt_history_load(PromptHistory *history) {
    history->file = locate_file();
    Buffer text = {0};
    Error ignored;
    size_t line_count = 0;
    if (history->file && file_read(history->file, &text, &ignored) == STATUS_OK && text.size) {
        char *rest = NULL;
        buffer_string(&text);
        for (char *line = strtok_r(text.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest), line_count++)
            if (strlen(line) <= QUERY_MAX_SIZE)
                keep(history, line);
    }
    buffer_free(&text);
    if (line_count >= COMPACT_AT_LINES)
        compact(history);
}

void prompt_history_add(PromptHistory *history, const char *query) {
    history->steps_back = 0;
    bool is_newest = history->count && strcmp(history->queries[history->count - 1], query) == 0;
    if (!query[strspn(query, " ")] || strchr(query, '\n') || is_newest)
        return;
    keep(history, query);
    if (!history->file || !history->count)
        return;
    Error ignored;
    file_make_parents(history->file, &ignored);
    int fd = open(history->file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd >= 0)
        write_queries(history, history->count - 1, fd);
}

const char *prompt_history_step(PromptHistory *history, const char *line, bool backward) {
    if (history->steps_back == (backward ? history->count : 0))
        return NULL;
    if (!history->steps_back) {
        free(history->draft);
        history->draft = strdup(line);
    }
    history->steps_back = backward ? history->steps_back + 1 : history->steps_back - 1;
    if (history->steps_back)
        return history->queries[history->count - history->steps_back];
    return history->draft ? history->draft : "";
}

void prompt_history_free(PromptHistory *history) {
    while (history->count)
        free(history->queries[--history->count]);
    free(history->file);
    free(history->draft);
    *history = (PromptHistory){0};
}
