// The making of one root's snapshot. For src/refresh/ only.
#pragma once

#include "refresh/peers.h"
#include "refresh/run.h"

// Zero-initialise it, and fill the first group.
typedef struct {
    RefreshRun *run;
    const RootJob *job;
    Pool *pool;

    Gatherer *gatherer;
    int64_t crawled;     // the snapshot's time
    Snapshot *base;      // for a crawl of some folders: the snapshot that has the rest. Else NULL
    const char *notice;  // for the report, or NULL
    bool is_saved;       // it has a checkpoint to go on from
    WalkProgress totals; // these two count what peers and an interrupted crawl have found too
    uint64_t members;

    // For the progress line.
    WalkProgress others; // the entries that the gatherer does not count
    uint64_t resumed;    // of those, how many were found before this process began
    uint64_t expected;   // the entries of the last crawl, without members; or 0
    double began_ms;
} Crawl;

// Opens the gatherer. `omitted`, unless it is NULL, is a folder to leave out.
Status crawl_open(Crawl *crawl, const char *omitted, Error *error);

// Tells the run's caller how far it has come.
void crawl_tell(Crawl *crawl, uint64_t entries, uint64_t members, bool writing);

// Fill the gatherer's builder: with the whole root, by way of checkpoints; or with the job's folders and the rest of
// the root's snapshot. The caller holds the run's lock, which they release while they work.
Status crawl_whole(Crawl *crawl, Error *error);
Status crawl_folders(Crawl *crawl, Error *error);

// Sets the notice if a folder of the job is there, and the new snapshot does not have what it holds.
Status crawl_check_folders(Crawl *crawl, const Snapshot *snapshot, Error *error);

// Writes what the builder has, likewise without the lock.
Status crawl_write(Crawl *crawl, const SnapshotOutput *output, Error *error);

void crawl_close(Crawl *crawl);
