// A search reads a file itself until its text is stored, so an update is never urgent: it only makes searches faster.
// It therefore waits for the files to settle, and is paced by the time and the writing that the last one took.
#include "watch/text_keeper.h"

#include <stdlib.h>

enum {
    SETTLE_MS = TEXT_RECENT_MS + 200,
    TIME_PACE = 20,
    BYTES_A_SECOND = 16 << 10,
    FIXED_COST = 256 << 10, // of the syncs of a segment and a catalog
    LONGEST_PAUSE_MS = 5 * 60 * 1000,
    SAVED_UP_MS = 60 * 1000, // so much of a quiet time counts towards later pauses
    RETRY_MS = 60 * 1000,
};

typedef struct KeptText {
    char id[ROOT_ID_SIZE];
    SnapshotId seen;  // of its overlay, or else its snapshot
    int64_t due;      // by watching_now(); 0 if nothing has changed
    int64_t earliest; // of its next update
} KeptText;

static void plan_update(KeptText *root, int64_t wait) {
    int64_t due = watching_now() + wait;
    if (!root->due)
        root->due = due > root->earliest ? due : root->earliest;
}

Status text_keeper_survey(TextKeeper *keeper, const StoreView *view, Error *error) {
    for (const StoreRoot *root = view->roots; root < view->roots + view->count; root++) {
        if (!root->wants_text)
            continue;
        size_t index = 0;
        while (index < keeper->count && strcmp(keeper->roots[index].id, root->id) != 0)
            index++;
        if (!ARRAY_RESERVE(keeper->roots, keeper->capacity, index + 1))
            return error_no_memory(error);
        KeptText *kept = &keeper->roots[index];
        if (index == keeper->count) {
            keeper->roots[keeper->count++] = (KeptText){0};
            memcpy(kept->id, root->id, sizeof kept->id);
        }
        // A drive that returns counts as a change.
        SnapshotId now = root->offline ? (SnapshotId){0} : (root->overlay ? root->overlay : root->snapshot)->header.id;
        if (memcmp(&now, &kept->seen, sizeof now) != 0)
            plan_update(kept, SETTLE_MS);
        kept->seen = now;
    }
    return STATUS_OK;
}

static Status run_update(void *context, const Cancel *cancel, Error *error) {
    TextKeeper *keeper = context;
    keeper->update.cancel = cancel;
    return text_update_run(&keeper->update, &keeper->progress, error);
}

static void end_update(TextKeeper *keeper, Watching *watching) {
    KeptText *root = &keeper->roots[keeper->running];
    Error error;
    Status status = job_end(&keeper->job, &error);
    uint64_t written = keeper->progress.written;
    uint64_t pause = max_u64(TIME_PACE * (uint64_t)(watching_now() - keeper->began),
                             written ? (written + FIXED_COST) * 1000 / BYTES_A_SECOND : 0);
    int64_t from = watching_now() - SAVED_UP_MS;
    root->earliest = (root->earliest > from ? root->earliest : from) + (int64_t)min_u64(pause, LONGEST_PAUSE_MS);
    bool has_changed = root->due != 0;
    root->due = 0;
    if (status != STATUS_OK) {
        watching_warn_of_write(watching, &error);
        plan_update(root, RETRY_MS);
    } else if (has_changed || keeper->progress.waiting) {
        plan_update(root, SETTLE_MS);
    }
}

void text_keeper_step(TextKeeper *keeper, Watching *watching, int64_t *next) {
    if (job_is_done(&keeper->job))
        end_update(keeper, watching);
    KeptText *first = NULL;
    for (size_t i = 0; i < keeper->count; i++)
        if (keeper->roots[i].due && (!first || keeper->roots[i].due < first->due))
            first = &keeper->roots[i];
    if (!first || keeper->job.running)
        return;
    if (first->due > watching_now()) {
        *next = first->due < *next ? first->due : *next;
        return;
    }
    first->due = 0;
    keeper->running = (size_t)(first - keeper->roots);
    memcpy(keeper->id, first->id, sizeof keeper->id);
    keeper->update = (TextUpdate){watching->options.store, keeper->id, watching->pool};
    keeper->began = watching_now();
    job_start(&keeper->job, run_update, keeper, watching->wake);
}

void text_keeper_free(TextKeeper *keeper) {
    Error ignored;
    job_end(&keeper->job, &ignored);
    free(keeper->roots);
}
