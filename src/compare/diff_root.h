// The changes of one root, from an earlier snapshot to its present one with its overlay.
#pragma once

#include "compare/diff.h"

typedef struct RootDiff RootDiff;

// `index` is the root's in the view. Retains `earlier`.
Status diff_root_open(const StoreView *view, size_t index, const Snapshot *earlier, const DiffOptions *options,
                      RootDiff **diff, Error *error);

Snapshot *diff_root_earlier(const RootDiff *diff);

// Leaves out a folder with all beneath it. Before the first diff_root_next().
Status diff_root_leave_out(RootDiff *diff, const char *folder, Error *error);

// At the end, `change->hit.snapshot` is NULL.
Status diff_root_next(RootDiff *diff, Change *change, Error *error);

Status diff_root_status(const RootDiff *diff, Error *error);

// Takes NULL.
void diff_root_close(RootDiff *diff);
