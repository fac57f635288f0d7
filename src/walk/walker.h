// The parallel walk of a folder tree into a builder.
#pragma once

#include "builder/builder.h"

struct ExcludeSet; // query/exclude_set.h

// The kinds of the notes that a walk leaves.
#define NOTE_UNREADABLE "unreadable"
#define NOTE_SKIPPED "skipped"

// A path below the root that is never touched: not opened, and not even given to stat(), as a dead mount would hang.
typedef struct {
    const char *path;   // absolute and real
    bool omit;          // it is no entry at all; else it is one with ENTRY_SKIPPED, of which only the type is known
    const char *reason; // for a NOTE_SKIPPED, or NULL for no note
} WalkFence;

// A regular file that has just been added. All of it lasts for the call.
typedef struct {
    uint32_t node;
    int folder_fd;    // for openat()
    const char *name; // within that folder
    Text path;        // absolute, NUL-terminated, and of any length
    const EntryFacts *facts;
    unsigned worker; // below the pool's width; no two calls run at once with the same value
} WalkFile;

// Looks inside files. Both functions are called from several threads at once.
typedef struct {
    bool (*wants)(void *context, Text name); // cheap; NULL for no hook
    // May add entries beneath the file, and flags to it. A failure ends the walk. It may hold up to
    // WALK_HOOK_DESCRIPTORS for each worker; under a low limit on descriptors the walk uses fewer workers.
    Status (*visit)(void *context, BuilderInput *input, const WalkFile *file, Error *error);
    void *context;
} WalkHook;

enum { WALK_HOOK_DESCRIPTORS = 6 };

// What to leave out of a root, and what to look into. Zero means nothing.
typedef struct {
    const struct ExcludeSet *excludes;
    bool skip_caches; // a folder with a valid CACHEDIR.TAG is an entry with ENTRY_SKIPPED and a note, and not entered
    const WalkFence *fences; // in any order; those that are not below the root are ignored
    size_t fence_count;
    // Asked, from any thread, about each folder that lies on another device than its parent but is no mount point,
    // such as a btrfs subvolume. `fd` is the folder, open for reading. Returns NULL to enter it, else a lasting reason
    // for the note. Without the function, all are entered. A mount point that no fence names (one that appeared during
    // the walk) is never entered.
    const char *(*judge_device)(void *context, const char *path, int fd);
    void *judge_context;
    WalkHook hook;
} WalkRules;

typedef struct {
    uint64_t entries; // without those that the hook adds
    uint64_t folders;
    uint64_t unreadable;
    uint64_t faults; // errors of the drive itself, as against a lack of permission
    uint64_t bytes;
} WalkProgress;

typedef struct {
    const char *root; // absolute and real
    WalkRules rules;
    Pool *pool;
    const Cancel *cancel;
    // Optional. Called at most ten times a second, by one worker at a time.
    void (*report)(void *context, const WalkProgress *progress);
    void *report_context;
} WalkRequest;

// Adds the root as the top entry, and all beneath it. A folder that cannot be listed, or whose entries cannot be
// examined, gets ENTRY_UNREADABLE and a NOTE_UNREADABLE, and what vanishes before it is examined is left out; neither
// is a failure. But a root that cannot be listed is one, and so is a lack of memory or descriptors. `totals` may be
// NULL.
Status walker_run(const WalkRequest *request, Builder *builder, WalkProgress *totals, Error *error);
