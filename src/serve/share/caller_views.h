// The store's shared roots as each caller may see them. A caller's view has layers and no roots, and nothing that can
// be read through it depends on an entry that it hides. Any number of threads may use these.
#pragma once

#include "base/cancel.h"
#include "fs/access.h"
#include "store/view.h"

typedef struct CallerViews CallerViews;

// NULL without memory.
CallerViews *caller_views_open(void);

// Takes NULL. The views that it gave outlast it.
void caller_views_close(CallerViews *views);

// Does the work that all callers share, so that the first of them need not.
Status caller_views_prepare(CallerViews *views, const StoreView *store, Error *error);

// The view is to view_close(). It is kept for the next call with the same credentials, until the store changes.
Status caller_views_get(CallerViews *views, const StoreView *store, const Caller *caller, const Cancel *cancel,
                        StoreView **view, Error *error);
