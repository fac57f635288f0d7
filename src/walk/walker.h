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

// A regular file that has just been added. All of it lasts for the call, and the node until the builder spills.
typedef struct {
    uint32_t node;
    int folder_fd;    // for openat()
    const char *name; // within that folder
    Text path;        // absolute, NUL-terminated, and of any length
    const EntryFacts *facts;
    unsigned worker; // below the number of jobs; no two calls run at once with the same value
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
    // For a shared root, else 0. Then each folder that is entered, and each file that the hook wants, gets COLUMN_ACL.
    uint64_t acl_salt;
    bool access_is_opaque; // then that stays unknown
} WalkRules;

typedef struct {
    uint64_t entries; // without those that the hook adds
    uint64_t folders;
    uint64_t unreadable;
    uint64_t faults; // errors of the drive itself, as against a lack of permission
    uint64_t bytes;
} WalkProgress;

static inline WalkProgress walker_add_progress(WalkProgress a, WalkProgress b) {
    return (WalkProgress){a.entries + b.entries, a.folders + b.folders, a.unreadable + b.unreadable,
                          a.faults + b.faults, a.bytes + b.bytes};
}

enum { WALK_MAX_JOBS = 1024, WALK_STALL_SECONDS = 60 };

typedef struct {
    const char *root; // absolute and real
    WalkRules rules;
    Pool *pool; // only for its width
    const Cancel *cancel;
    // Optional. Called at most ten times a second, by the thread that waits.
    void (*report)(void *context, const WalkProgress *progress);
    void *report_context;
    unsigned jobs;          // requests in flight; 0 for the pool's width
    double max_rate;        // requests a second; 0 for any
    unsigned stall_seconds; // how long one request may take; 0 for WALK_STALL_SECONDS
    size_t max_backlog;     // a listing is put off while more folders than this wait; 0 for any number
    unsigned reserve;       // how many tasks to keep ready for walker_give_tasks()
    unsigned neighbours;    // how many walks share the limit on descriptors; 0 for one
    bool is_remote;         // requests are slow, so even a few are worth sharing among workers
    bool joins_snapshot;    // the builder also gets a snapshot's entries, so hard links are told apart as theirs are
    // Optional. Told of each non-folder of several links, from any thread. False without memory.
    bool (*found_link)(void *context, int64_t inode);
    void *link_context;
} WalkRequest;

// A walk adds the root as the top entry, and all beneath it, to a builder. A folder that cannot be listed, or whose
// entries cannot be examined, gets ENTRY_UNREADABLE and a NOTE_UNREADABLE, and what vanishes before it is examined is
// left out; neither is a failure. But a root that cannot be listed is one, and so is a lack of memory or descriptors,
// and a request that stalls.
//
// It goes in steps, so that a crawl can be saved, shared with other machines, or cover only a part. The workers are
// threads of the walk's own. One thread makes all the calls, and after a failure only walker_close().
typedef struct Walk Walk;

// The workers start with nothing to do. Close the walk after a failure too.
Status walker_open(const WalkRequest *request, Builder *builder, Walk **result, Error *error);

// Gives it work: the root; the entry at a path below the root, with all beneath it; tasks that any walk of this root
// gave out, on any machine. The folders above those are added with BUILDER_IMPLIED.
Status walker_add_root(Walk *walk, Error *error);
Status walker_add_path(Walk *walk, Text path, Error *error);
Status walker_add_tasks(Walk *walk, Text tasks, Error *error);

// Returns after so long, or earlier if the workers have nothing left, or have paused because the builder is full.
Status walker_wait(Walk *walk, unsigned milliseconds, Error *error);

typedef struct {
    uint64_t waiting;    // tasks that no worker has taken
    uint64_t unfinished; // with those that they are working on
} WalkLoad;

WalkLoad walker_load(const Walk *walk);
WalkProgress walker_progress(const Walk *walk);

// Takes up to `count` waiting tasks away, those that are likely to be largest, and appends them to `tasks`.
void walker_give_tasks(Walk *walk, size_t count, Buffer *tasks);

// Waits until no worker uses the builder, and keeps it so until walker_continue().
Status walker_pause(Walk *walk, Error *error);
void walker_continue(Walk *walk);

// While it is paused: builder_spill() for the walk's nodes and these.
Status walker_spill(Walk *walk, uint32_t *nodes, size_t count, Error *error);

// While it is paused: appends all that is left to do. A folder that is listed only in part is to be listed again.
void walker_copy_tasks(const Walk *walk, Buffer *tasks);

// Takes NULL. False if a worker is stuck in a request. It does no more work if it ever returns, but may still touch the
// builder, and what the request points to, so those must then never be freed.
bool walker_close(Walk *walk);
