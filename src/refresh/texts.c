#include "refresh/texts.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/quote.h"
#include "store/text_folder.h"

typedef struct {
    const RefreshOptions *options;
    const RootReport *root;
} TextWatcher;

static void tell(void *context, const TextProgress *progress) {
    const TextWatcher *watcher = context;
    RefreshProgress told = {watcher->root->path, watcher->root->entries, .text_files = progress->files,
                            .text_done = progress->done};
    watcher->options->progress(watcher->options->context, &told);
}

static Status report_failure(RefreshReport *report, const RootReport *root, Error *error) {
    error_set(error, error->status, "the text of %s is not all stored: %s", quoted(root->path).text, error->message);
    RootReport line = {.path = root->path, .outcome = ROOT_FAILED};
    memcpy(line.id, root->id, sizeof line.id);
    line.message = arena_copy(&report->strings, text_of(error->message));
    if (!line.message || !ARRAY_RESERVE(report->roots, report->capacity, report->count + 1))
        return error_no_memory(error);
    report->roots[report->count++] = line;
    return STATUS_OK;
}

static Status refresh_root(const RefreshOptions *options, RefreshReport *report, RootReport *root, Error *error) {
    double start = clock_ms();
    TextWatcher watcher = {options, root};
    TextUpdate update = {.store = options->store,
                         .id = root->id,
                         .pool = options->pool,
                         .cancel = options->cancel,
                         .is_refresh = true,
                         .report = options->progress ? tell : NULL,
                         .context = &watcher};
    Status status = text_update_run(&update, &root->text, error);
    root->milliseconds += clock_ms() - start;
    if (status == STATUS_OK || status == STATUS_CANCELLED)
        return status;
    return report_failure(report, root, error);
}

Status texts_refresh(const RefreshOptions *options, RefreshReport *report, Error *error) {
    for (size_t i = 0; i < report->count && !options->names_only; i++) {
        RootReport *root = &report->roots[i];
        bool is_written = root->outcome == ROOT_WRITTEN || root->outcome == ROOT_REBUILT;
        if (is_written && (root->has_text || access(text_folder_path(options->store, root->id).text, F_OK) == 0))
            TRY(refresh_root(options, report, root, error));
    }
    return STATUS_OK;
}
