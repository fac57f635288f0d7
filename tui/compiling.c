#include "tui/compiling.h"

#include <stdlib.h>

static Status compile(Compiling *compiling, const char *text, QueryReport *report, Error *error) {
    const Scope *scope = &compiling->scope;
    compiling->is_tree = scope_is_tree(scope, text);
    return scope_compile(scope, text, scope_words(scope), &compiling->plan, report, error);
}

static Status run(Task *task, void *job, Error *error) {
    Compiling *compiling = job;
    (void)task;
    Status status = compile(compiling, compiling->text, &compiling->report, error);
    if (status == STATUS_OK)
        return STATUS_OK;
    compiling->plan = NULL;
    compiling->problem = *error;
    compiling->problem.status = status;
    return compiling->fallback ? compile(compiling, compiling->fallback, NULL, error) : STATUS_OK;
}

static void release(void *job) {
    Compiling *compiling = job;
    free(compiling->scope.folder);
    free(compiling->text);
    free(compiling->fallback);
    free(compiling->plan);
    buffer_free(&compiling->report.hints);
    free(compiling);
}

Status compiling_start(Tasks *tasks, const Scope *scope, const char *text, const char *fallback, Task **task,
                       Error *error) {
    static const TaskType type = {run, release};
    Compiling *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    job->text = strdup(text);
    job->fallback = fallback ? strdup(fallback) : NULL;
    if (!scope_copy(scope, &job->scope) || !job->text || (fallback && !job->fallback)) {
        release(job);
        return error_no_memory(error);
    }
    // Nothing is gained by waiting for the one before.
    task_drop(task);
    return task_start(tasks, &type, job, task, error);
}
