// Groups of files with the same contents. Members, empty files, files on absent drives and further paths to one file
// are no duplicates. Nothing is ever changed.
#pragma once

#include "search/search.h"

typedef struct {
    uint64_t size;   // of each file, as it is now
    uint64_t wasted; // what keeping only one would free, without holes and what other files share
    const Hit *hits; // in path order; of several hard links to one file, only the first
    size_t count;    // at least 2
    bool doubtful;   // two of them may be one file, seen through different mounts
} DupeGroup;

// The hits are valid while the view is.
typedef struct {
    DupeGroup *groups; // most wasted bytes first, then by first path
    size_t count;
    uint64_t wasted;     // by all groups
    uint64_t unreadable; // files that were left out because they could not be read
    uint64_t views;      // paths that were left out because they show a file of another mount
    Hit *hits;           // what the groups point into
} Dupes;

typedef struct {
    uint64_t files_done;
    uint64_t files_total; // that share their size with another
    uint64_t bytes_read;
} DupesProgress;

typedef struct {
    const Cancel *cancel; // may be NULL
    // Called at most ten times a second, from any thread, but from one at a time. May be NULL.
    void (*progress)(void *context, const DupesProgress *progress);
    void *context;
} DupesOptions;

// Looks among the matches of `plan`, whose order does not matter. On failure `*dupes` is empty.
Status dupes_find(Searcher *searcher, const StoreView *view, const Plan *plan, const DupesOptions *options,
                  Dupes *dupes, Error *error);

// Leaves it empty.
void dupes_free(Dupes *dupes);
