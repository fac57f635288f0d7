// What changed between earlier snapshots and a view, in path order. One thread at a time uses a diff.
#pragma once

#include "search/search.h"

typedef enum { CHANGE_ADDED = '+', CHANGE_REMOVED = '-', CHANGE_MODIFIED = 'M' } ChangeKind;

// Valid while the diff is open.
typedef struct {
    Hit hit; // the entry as it is, or as it was if removed; `root` is its root's index in the view
    ChangeKind kind;
    int64_t size_delta; // folders and unknown sizes count as 0
    Hit before;         // without a snapshot if it was added
} Change;

typedef struct {
    const Plan *plan; // NULL for all. A modified entry counts if it matches as it was or as it is
    bool has_since;   // else each root is compared with its previous snapshot
    int64_t since;    // the newest snapshot not after this, else the oldest
    Pool *pool;
    const Cancel *cancel; // may be NULL
    bool metadata;        // a new owner, group or mode is a change too, also of a folder
} DiffOptions;

typedef struct Diff Diff;

// Picks an earlier snapshot for each root; imports have none. STATUS_NOT_FOUND if no root has one, STATUS_BAD_INPUT for
// a plan with content terms. Appends a line to `warnings`, which may be NULL, for each root that has none or none old
// enough. The view and what the options point to must outlive the diff.
Status diff_open(const char *store, const StoreView *view, const DiffOptions *options, Buffer *warnings, Diff **diff,
                 Error *error);

// Takes NULL.
void diff_close(Diff *diff);

// When the oldest of the chosen snapshots was crawled.
int64_t diff_since(const Diff *diff);

// A view of the roots that are compared: as they were if `earlier`, else as they are.
Status diff_open_side(const char *store, const Diff *diff, bool earlier, StoreView **view, Error *error);

// The next changes, up to `limit`. Fewer means that there are no more.
Status diff_next(Diff *diff, size_t limit, Change *changes, size_t *count, Error *error);

// STATUS_DAMAGED if any snapshot has shown damage. Call it after reading from changes and before showing what was read.
Status diff_status(const Diff *diff, Error *error);

typedef struct {
    char *path;
    int64_t size_delta; // of its direct children
    uint64_t added;
    uint64_t removed;
    uint64_t modified;
} FolderGrowth;

// Sums the remaining changes by parent folder: most growth first, then in path order.
Status diff_by_folder(Diff *diff, FolderGrowth **folders, size_t *count, Error *error);
void diff_folders_free(FolderGrowth *folders, size_t count);
