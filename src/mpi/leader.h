// Rank 0's side: the other ranks as the peers of an ordinary `index` or `refresh`.
#pragma once

#include "mpi/orders.h"

typedef struct {
    CrawlPeers peers;
    Reply *replies; // the last of each rank, the leader's own too
    Buffer order;
    Buffer received;
    const Cancel *cancel;
    bool broken; // a wait was cancelled, so no more can be said
} Leader;

// False without memory.
bool leader_open(Leader *leader, int ranks);

// Tells the other ranks to exit.
void leader_close(Leader *leader);
