// What the walker's own files share.
#pragma once

#include <dirent.h>

#include "walk/clutter.h"
#include "walk/walker_entry.h"
#include "walk/walker_queue.h"

enum {
    LISTING_SIZE = 32 << 10,
    MAX_LISTED = LISTING_SIZE / 24, // the shortest record
};

typedef struct {
    _Alignas(64) Walk *walk;
    unsigned index;
    pthread_t thread;
    BuilderInput *input;
    Cursor cursor;
    ClutterCursor *clutter;
    WalkFolder *folder; // where the cursor is; the reference keeps the cursor's levels alive
    uint64_t device;    // of that folder
    Buffer path;        // of an entry, where one is needed
    Buffer acl;
    WalkProgress progress;
    uint64_t beats; // goes up with each request
    bool is_busy;
    uint64_t seen_beats; // these two belong to the thread that watches
    uint64_t stalled_ms;
    size_t found_count;
    WalkTask found[MAX_LISTED];
    uint64_t asked_device; // the last one whose kind was asked for
    bool is_ext4;
    const struct dirent64 *listed[MAX_LISTED];
    _Alignas(8) char listing[LISTING_SIZE];
    Error error;
} WalkWorker;

struct Walk {
    WalkRequest request; // with its own copy of `root`
    Builder *builder;
    BuilderInput *input; // the calling thread's
    WalkFolder *root;
    int root_fd;
    WalkEntry root_entry;
    bool has_root;     // this walk added it, and no other
    WalkFence *fences; // those below the root, by path
    WalkQueue *queue;
    WalkWorker *workers;
    unsigned worker_count;
    unsigned thread_count; // of those, how many could be started
    size_t window;
    unsigned open_listings; // tasks that hold a descriptor
    int64_t next_turn;      // when the limit on the rate allows the next request
    double last_tick;
    const Error *failure; // the first
};

static inline Text walk_root_name(const Walk *walk) {
    const char *slash = strrchr(walk->request.root, '/');
    return text_of(slash ? slash + 1 : walk->request.root);
}

// The first of `fences` whose path, from `offset` on, is not before `name` followed by the byte `next`.
uint32_t walk_fence_bound(const Walk *walk, IdRange fences, size_t offset, Text name, uint8_t next);

// A new folder with one reference, or NULL. The path of "/" counts as empty.
WalkFolder *walk_folder_make(const Walk *walk, WalkFolder *parent, size_t parent_path_size, Text name, uint32_t node);

static inline WalkFolder *walk_folder_retain(WalkFolder *folder) {
    __atomic_fetch_add(&folder->references, 1, __ATOMIC_RELAXED);
    return folder;
}

// Takes NULL.
void walk_folder_release(WalkFolder *folder);

void walk_task_free(Walk *walk, WalkTask *task);

// A failure is in the worker's `error`.
Status walk_run_task(WalkWorker *worker, const WalkTask *task);
