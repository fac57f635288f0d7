// Other processes that crawl parts of a root, as the ranks of warpfind-mpi do. The process that runs `index` leads
// them. A failure of any peer fails the call.
#pragma once

#include "refresh/gatherer.h"
#include "store/checkpoint.h"

// What the peers have found between them.
typedef struct {
    WalkProgress totals;
    uint64_t members;
    bool finished; // neither they nor the leader have anything left to do
} PeerProgress;

typedef struct CrawlPeers {
    unsigned count; // without the leader
    // Has each open a gatherer like the leader's. Their journals are those of `folder` from `first_journal` on.
    Status (*begin)(struct CrawlPeers *peers, Gatherer *leader, const char *folder, size_t first_journal, Error *error);
    // Moves tasks from those who have many, the leader among them, to those who lack any.
    Status (*balance)(struct CrawlPeers *peers, Gatherer *leader, PeerProgress *progress, Error *error);
    // Has each save its journal, and appends the sizes and the tasks to the checkpoint.
    Status (*save)(struct CrawlPeers *peers, Checkpoint *checkpoint, PeerProgress *progress, Error *error);
    // Has each close its gatherer. It is called after a failure too.
    void (*end)(struct CrawlPeers *peers);
} CrawlPeers;
