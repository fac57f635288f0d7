#include "tui/clipboard.h"

#include <stdlib.h>

#include "base/child.h"

enum { PATIENCE_MS = 3000 };

static const struct {
    const char *display; // the variable that names its desktop
    const char *arguments[4];
} programs[] = {
    {"WAYLAND_DISPLAY", {"wl-copy"}},
    {"DISPLAY", {"xclip", "-selection", "clipboard"}},
    {"DISPLAY", {"xsel", "--clipboard", "--input"}},
};

static Status run(Task *task, void *job, Error *error) {
    ChildOptions options = {.input = text_of(job),
                            .discards_output = true,
                            .max_milliseconds = PATIENCE_MS,
                            .cancel = task_cancel_flag(task)};
    Status outcome = error_set(error, STATUS_NOT_FOUND, "no clipboard program");
    for (size_t i = 0; i < COUNT_OF(programs) && !cancel_requested(options.cancel); i++) {
        const char *display = getenv(programs[i].display);
        if (!display || !display[0])
            continue;
        ChildReply reply = {0};
        Error problem;
        Status status = child_run(programs[i].arguments, &options, &reply, &problem);
        child_reply_free(&reply);
        if (status == STATUS_OK && reply.exit_status == 0)
            return STATUS_OK;
        if (status != STATUS_NOT_FOUND)
            outcome = error_set(error, STATUS_FAILED, "%s failed", programs[i].arguments[0]);
    }
    return outcome;
}

Status clipboard_start(Tasks *tasks, Text text, Task **task, Error *error) {
    static const TaskType type = {run, free};
    char *job = strndup(text.data, text.size);
    return job ? task_start(tasks, &type, job, task, error) : error_no_memory(error);
}

const char *clipboard_text(const Task *task) {
    return task_job(task);
}
