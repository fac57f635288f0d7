#include "cli/restart.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"

#define RESTART_VARIABLE "WARPFIND_RESTARTED" // when, by clock_ms()

enum { PAUSE_MS = 60000 };

bool restart_is_allowed(void) {
    const char *last = getenv(RESTART_VARIABLE);
    return !last || clock_ms() - strtod(last, NULL) > PAUSE_MS;
}

Status restart_program(Error *error) {
    Buffer line = {0};
    char *program = NULL;
    char **words = NULL;
    Status status = file_read("/proc/self/cmdline", &line, error);
    if (status != STATUS_OK || (status = file_executable(&program, error)) != STATUS_OK)
        goto done;
    if (!(words = (char **)calloc(line.size + 1, sizeof *words))) {
        status = error_no_memory(error);
        goto done;
    }
    for (size_t at = 0, count = 0; at < line.size; at += strlen(line.data + at) + 1)
        words[count++] = line.data + at;
    char now[32];
    snprintf(now, sizeof now, "%.0f", clock_ms());
    if (setenv(RESTART_VARIABLE, now, 1) == 0)
        execv(program, words);
    status = error_system(error, errno, "cannot start %s again", quoted(program).text);
done:
    free((void *)words);
    free(program);
    buffer_free(&line);
    return status;
}
