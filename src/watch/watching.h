// What the followers of all roots share.
#pragma once

#include "base/clock.h"
#include "store/inventory.h"
#include "watch/monitor.h"
#include "watch/watch.h"

enum { WATCHING_WARNINGS = 16 };

typedef struct {
    WatchOptions options;
    Monitor *monitor;
    Pool *pool;
    int wake;            // an eventfd that ends the watch's sleep
    Inventory inventory; // see watching_inventory()
    int64_t saved_at;    // when an overlay last went from memory to the store
    uint64_t saved_size;
    char problem[512]; // the last trouble, until something is published again
    struct {
        uint64_t hash;
        int64_t time; // of its last occurrence
    } warnings[WATCHING_WARNINGS];
} Watching;

// Whole milliseconds, and never 0, which stands for no time.
static inline int64_t watching_now(void) {
    return (int64_t)clock_ms() + 1;
}

// Tells the user of a trouble, once for as long as it goes on.
void watching_warn(Watching *watching, const char *message);

// The same for a failed write to the store, whichever file it was.
void watching_warn_of_write(Watching *watching, Error *error);

// The roots' records and the mounts, without snapshots. They are read once for all followers, and kept until
// inventory_free().
Status watching_inventory(Watching *watching, const Inventory **inventory, Error *error);
