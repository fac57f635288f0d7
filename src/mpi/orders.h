// What the ranks say to each other. Rank 0, the leader, sends an Order, and the peer answers with a Reply. A peer never
// speaks first, and has at most one order open. So no tasks are under way while the leader asks for the loads, and a
// round in which all are zero ends the walk. Each message is its struct, and then the bytes that its kind names. All
// ranks run the same program.
#pragma once

#include "mpi/sighting.h"
#include "refresh/peers.h"

typedef enum {
    ORDER_BEGIN, // a Beginning follows
    ORDER_REPORT,
    ORDER_GIVE, // up to `number` tasks, which follow the reply
    ORDER_TAKE, // the tasks that follow
    ORDER_SAVE, // the tasks that are left follow the reply
    ORDER_END,
    ORDER_EXIT, // gets no reply
} OrderKind;

typedef struct {
    uint64_t kind;
    uint64_t number;
} Order;

// Then come the root's record, and these strings, each with a NUL: the folder of the journals; the file of the previous
// snapshot or ""; and for each fence its path, "omit" or "", and its reason or "".
typedef struct {
    uint64_t record_size;
    uint64_t memory;
    uint64_t first_journal; // that of rank 1
    SnapshotId previous;
    Sighting sighting;
    bool is_remote;
} Beginning;

typedef struct {
    uint64_t failed; // then the message follows, and all later replies of this crawl say the same
    WalkLoad load;
    uint64_t jobs;
    WalkProgress totals;
    uint64_t members;
    uint64_t journal_size;
} Reply;

// Splits a message into its struct and the rest.
static inline Text message_read(Text message, void *head, size_t size) {
    memcpy(head, message.data, size);
    return (Text){message.data + size, message.size - size};
}
