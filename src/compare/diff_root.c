// The present is the snapshot without what the overlay hides, plus the overlay. The merge takes care of the first part,
// and so reports as removed whatever the overlay restates. Those removals are paired up with the overlay's entries
// here, by path.
#include "compare/diff_root.h"

#include <stdlib.h>

#include "compare/diff_merge.h"
#include "engine/binding.h"
#include "index-format/path.h"
#include "store/history.h"

typedef enum { PART_EARLIER, PART_SNAPSHOT, PART_OVERLAY, PART_COUNT } PartName;

typedef struct {
    Snapshot *snapshot;   // NULL if there is no overlay
    Evaluator *evaluator; // NULL without a plan
    IdRange *left_out;
    size_t left_out_count;
    size_t left_out_capacity;
    PathBuilder paths;
} DiffPart;

// One path before and after.
typedef struct {
    uint32_t before; // in PART_EARLIER, or NO_ID
    uint32_t after;  // in `part`, or NO_ID
    PartName part;
} DiffStep;

struct RootDiff {
    DiffPart parts[PART_COUNT];
    Hit hit;
    const Cancel *cancel;
    bool metadata;
    DiffMerge *merge;
    EntryPair head; // the merge's next
    bool has_head;
    uint32_t overlay_entry; // the overlay's next
    Buffer scratch[2];
};

static Status open_parts(RootDiff *diff, const StoreRoot *root, const DiffOptions *options, Error *error) {
    MergeJob job = {diff->parts[PART_EARLIER].snapshot, root->snapshot, .pool = options->pool,
                    .cancel = options->cancel, .metadata = options->metadata};
    if (root->overlay)
        job.hidden = snapshot_hidden(root->overlay, &job.hidden_count);
    TRY(diff_merge_open(&job, &diff->merge, error));
    for (DiffPart *part = diff->parts; part < diff->parts + PART_COUNT; part++) {
        part->paths.style = PATH_STORED;
        if (part->snapshot && options->plan)
            TRY(evaluator_open(&(EngineJob){part->snapshot, options->plan, .offline = root->offline}, &part->evaluator,
                               error));
    }
    return STATUS_OK;
}

Status diff_root_open(const StoreView *view, size_t index, const Snapshot *earlier, const DiffOptions *options,
                      RootDiff **diff, Error *error) {
    const StoreRoot *root = &view->roots[index];
    RootDiff *made = *diff = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(error);
    made->parts[PART_EARLIER].snapshot = snapshot_retain(earlier);
    made->parts[PART_SNAPSHOT].snapshot = snapshot_retain(root->snapshot);
    made->parts[PART_OVERLAY].snapshot = root->overlay ? snapshot_retain(root->overlay) : NULL;
    made->hit = (Hit){.root = (uint16_t)index, .offline = root->offline};
    made->cancel = options->cancel;
    made->metadata = options->metadata;
    Status status = open_parts(made, root, options, error);
    if (status != STATUS_OK) {
        diff_root_close(made);
        *diff = NULL;
    }
    return status;
}

Snapshot *diff_root_earlier(const RootDiff *diff) {
    return diff->parts[PART_EARLIER].snapshot;
}

Status diff_root_leave_out(RootDiff *diff, const char *folder, Error *error) {
    for (DiffPart *part = diff->parts; part < diff->parts + PART_COUNT && part->snapshot; part++) {
        PathPlace place;
        TRY(path_locate(part->snapshot, text_of(folder), &place, error));
        if (!place.found)
            continue;
        if (!ARRAY_RESERVE(part->left_out, part->left_out_capacity, part->left_out_count + 1))
            return error_no_memory(error);
        part->left_out[part->left_out_count++] = (IdRange){place.entry, entry_end(part->snapshot, place.entry)};
    }
    return STATUS_OK;
}

static Text path_of(DiffPart *part, uint32_t entry) {
    return path_build(&part->paths, part->snapshot, entry);
}

// Path order of the merge's next and the overlay's next. What has ended comes last.
static Status order_heads(RootDiff *diff, int *order, Error *error) {
    DiffPart *overlay = &diff->parts[PART_OVERLAY];
    bool removed = diff->head.newer == NO_ID;
    if (!overlay->snapshot || diff->overlay_entry >= overlay->snapshot->header.entries) {
        *order = -1;
    } else if (removed && diff->head.older == NO_ID) {
        *order = 1;
    } else {
        DiffPart *part = &diff->parts[removed ? PART_EARLIER : PART_SNAPSHOT];
        *order = path_compare(path_of(part, removed ? diff->head.older : diff->head.newer),
                              path_of(overlay, diff->overlay_entry), diff->scratch);
        TRY(path_status(&part->paths, error));
        TRY(path_status(&overlay->paths, error));
    }
    return diff->scratch[0].failed || diff->scratch[1].failed ? error_no_memory(error) : STATUS_OK;
}

// Both of its entries are NO_ID at the end.
static Status take_step(RootDiff *diff, DiffStep *step, Error *error) {
    if (!diff->has_head)
        TRY(diff_merge_next(diff->merge, &diff->head, error));
    int order = 0;
    TRY(order_heads(diff, &order, error));
    diff->has_head = order > 0;
    if (order < 0)
        *step = (DiffStep){diff->head.older, diff->head.newer, PART_SNAPSHOT};
    else
        *step = (DiffStep){order == 0 ? diff->head.older : NO_ID, diff->overlay_entry++, PART_OVERLAY};
    return STATUS_OK;
}

// Sets `*wanted` if the entry is.
static Status evaluate(const DiffPart *part, uint32_t entry, bool *wanted, Error *error) {
    if (*wanted || entry == NO_ID)
        return STATUS_OK;
    for (size_t i = 0; i < part->left_out_count; i++) {
        if (entry >= part->left_out[i].first && entry < part->left_out[i].end)
            return STATUS_OK;
    }
    *wanted = true;
    return part->evaluator ? evaluator_entry(part->evaluator, entry, wanted, error) : STATUS_OK;
}

static uint64_t bytes_of(const Snapshot *snapshot, uint32_t entry) {
    if (entry == NO_ID || entry_type(snapshot, entry) == TYPE_DIR)
        return 0;
    int64_t size = column_value(snapshot, COLUMN_SIZE, entry);
    return size > 0 ? (uint64_t)size : 0;
}

static Change change_of(const RootDiff *diff, DiffStep step) {
    const Snapshot *before = diff->parts[PART_EARLIER].snapshot;
    const Snapshot *after = diff->parts[step.part].snapshot;
    Change change = {diff->hit, step.before == NO_ID ? CHANGE_ADDED : CHANGE_MODIFIED,
                     (int64_t)(bytes_of(after, step.after) - bytes_of(before, step.before))};
    if (step.before != NO_ID)
        change.before = (Hit){before, step.before, diff->hit.root, diff->hit.offline};
    if (step.after == NO_ID)
        change.kind = CHANGE_REMOVED;
    change.hit.snapshot = step.after == NO_ID ? before : after;
    change.hit.entry = step.after == NO_ID ? step.before : step.after;
    return change;
}

Status diff_root_next(RootDiff *diff, Change *change, Error *error) {
    const DiffPart *earlier = &diff->parts[PART_EARLIER];
    *change = (Change){0};
    while (!cancel_requested(diff->cancel)) {
        DiffStep step;
        TRY(take_step(diff, &step, error));
        if (step.before == NO_ID && step.after == NO_ID)
            return STATUS_OK;
        const DiffPart *present = &diff->parts[step.part];
        if (step.part == PART_OVERLAY && step.before != NO_ID &&
            !diff_merge_differs(earlier->snapshot, step.before, present->snapshot, step.after, diff->metadata))
            continue;
        bool wanted = false;
        TRY(evaluate(present, step.after, &wanted, error));
        TRY(evaluate(earlier, step.before, &wanted, error));
        if (wanted) {
            *change = change_of(diff, step);
            return STATUS_OK;
        }
    }
    return error_cancelled(error);
}

Status diff_root_status(const RootDiff *diff, Error *error) {
    for (size_t part = PART_SNAPSHOT; part < PART_COUNT && diff->parts[part].snapshot; part++)
        TRY(snapshot_status(diff->parts[part].snapshot, error));
    const Snapshot *earlier = diff->parts[PART_EARLIER].snapshot;
    return history_explain(earlier->file, snapshot_status(earlier, error), error);
}

void diff_root_close(RootDiff *diff) {
    if (!diff)
        return;
    diff_merge_close(diff->merge);
    for (DiffPart *part = diff->parts; part < diff->parts + PART_COUNT; part++) {
        evaluator_close(part->evaluator);
        snapshot_close(part->snapshot);
        free(part->left_out);
        path_free(&part->paths);
    }
    buffer_free(&diff->scratch[0]);
    buffer_free(&diff->scratch[1]);
    free(diff);
}
