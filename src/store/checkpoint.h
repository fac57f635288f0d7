// How far the crawl of a root has come, so that another process can go on from there. It is the file ID.resume, and a
// folder of journals, in the store or in the scratch folder, which hold the entries found so far.
#pragma once

#include "store/files.h"
#include "store/inventory.h"
#include "walk/walker.h"

// Zero-initialise it.
typedef struct {
    RootRecord record;
    int64_t started; // in Unix seconds
    WalkProgress totals;
    uint64_t members;
    FilePath folder; // absolute
    Buffer sizes;    // a uint64_t for each journal: how much of it counts
    Buffer tasks;    // what is left to do, for walker_add_tasks()
} Checkpoint;

static inline size_t checkpoint_journal_count(const Checkpoint *checkpoint) {
    return checkpoint->sizes.size / sizeof(uint64_t);
}

static inline uint64_t checkpoint_journal_size(const Checkpoint *checkpoint, size_t index) {
    uint64_t size = 0;
    memcpy(&size, checkpoint->sizes.data + index * sizeof size, sizeof size);
    return size;
}

FilePath checkpoint_journal_path(const char *folder, size_t index);

// Chooses a new folder within `scratch`, and does not make it yet.
Status checkpoint_name_folder(Checkpoint *checkpoint, const char *scratch, Error *error);

// Discards the root's earlier checkpoint, writes this one, which has no journals yet, and makes its folder. The caller
// of this and the next function holds store_lock().
Status checkpoint_begin(const char *store, const char *id, const Checkpoint *checkpoint, Error *error);

// Replaces it in one step. Its journals are on the disk already.
Status checkpoint_write(const char *store, const char *id, const Checkpoint *checkpoint, Error *error);

// STATUS_NOT_FOUND if there is none. Free it after a failure too.
Status checkpoint_read(const char *store, const char *id, Checkpoint *checkpoint, Error *error);

// Whether it was made with the options of `record`, of those that decide which entries there are.
bool checkpoint_fits(const Checkpoint *checkpoint, const RootRecord *record);

// Marks each root that has a checkpoint as interrupted, and gives it the options of that. Adds the roots whose first
// crawl it was.
Status checkpoint_adopt(Inventory *inventory, Error *error);

// Removes the root's checkpoint with its journals, if it has one.
void checkpoint_discard(const char *store, const char *id);

void checkpoint_free(Checkpoint *checkpoint);
