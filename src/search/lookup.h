// Single paths in a view.
#pragma once

#include "content/lines.h"
#include "query/plan.h"
#include "search/row.h"
#include "store/view.h"

// Finds a path, written with slashes, and leaves `hit` without a snapshot if no layer shows it. Of the roots that share
// a path, `preferred` wins, which may be NO_ID, then one that is online.
Status lookup_hit(const StoreView *view, const char *path, uint32_t preferred, Hit *hit, Error *error);

// The same for the path and the root of a row, which may come from another view.
Status lookup_hit_of_row(const StoreView *view, const Row *row, Hit *hit, Error *error);

// As lookup_hit(), but gives a checked row, to row_release(). It has no path if there is none.
Status lookup_row(const StoreView *view, const char *path, uint32_t preferred, Row *row, Error *error);

// Visits the matching lines of a row's file, as lines_find() does. A file on an absent drive has none.
Status lookup_lines(const StoreView *view, LineFinder *finder, const Row *row, LineVisitor *visit, void *context,
                    Error *error);
