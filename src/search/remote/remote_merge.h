// One search on each peer, and their rows as one sorted list. Internal to src/search/remote/.
#pragma once

#include "search/collate.h"
#include "search/remote/peer.h"

// One peer's search, and how far the merge has read it.
typedef struct {
    Peer *peer;
    uint32_t slot;
    uint32_t generation;
    bool asked;
    bool failed;
    SearchProgress progress;
    uint64_t next; // the offset of the first row not yet merged
    uint64_t low;  // while seeking: `next` will lie from `low` to `high`, both included
    uint64_t high;
    uint64_t before; // how many of its rows precede the last pivot
    uint64_t held_first;
    RowList held;
} RemoteInput;

// Zero-initialise it, and set the first four fields.
typedef struct {
    Peers *peers;
    const Plan *plan;
    const Cancel *cancel;
    bool paths_only;     // only with one peer, since merging needs the values
    RemoteInput *inputs; // one for each peer
    uint64_t next;       // the sum of the inputs'
    Buffer remarks;      // lines for the user: warnings, and what has failed
    uint32_t failure_count;
    bool is_partial; // a host has dropped out, or a peer has left out a root
    Buffer request;
    Collator collators[2];
    Buffer scratch[4];
} RemoteMerge;

// A host that fails, here or later, drops out and the others go on. The failure of a shared server, or of the last
// host, is an error. The caller closes the merge after a failure too.
Status remote_merge_open(RemoteMerge *merge, Text query, Error *error);
void remote_merge_close(RemoteMerge *merge);

// The sum of the peers'.
SearchProgress remote_merge_progress(const RemoteMerge *merge);

// Appends up to `count` rows from `offset`. While a peer is still reading files, there may be fewer although more are
// to come, and `offset` must be where the last call ended.
Status remote_merge_read(RemoteMerge *merge, uint64_t offset, size_t count, RowList *list, Error *error);

// Has the peers that read files go on for a moment.
Status remote_merge_advance(RemoteMerge *merge, Error *error);

// Whether `a` comes strictly before `b`.
bool remote_merge_precedes(RemoteMerge *merge, const Row *a, const Row *b);

// As search_before(), once all peers are complete.
Status remote_merge_before(RemoteMerge *merge, const Row *pivot, uint64_t *position, Error *error);

// The rest is for the files that ask the peers. The caller holds the peers' lock.

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name that it is given
#define FOR_EACH_INPUT(input, merge)                                                                                   \
    for (RemoteInput *input = (merge)->inputs; input < (merge)->inputs + (merge)->peers->count; input++)
// NOLINTEND(bugprone-macro-parentheses)

// Starts a request about the input's search. Append the rest to what it returns, and call remote_input_ask().
Buffer *remote_input_request(RemoteMerge *merge, const RemoteInput *input);
void remote_input_ask(RemoteMerge *merge, RemoteInput *input, PacketType type);

// Reads all of a reply, or fails.
typedef Status RemoteReplyReader(RemoteMerge *merge, RemoteInput *input, WireReader *reply, void *context,
                                 Error *error);

// Waits for all inputs that were asked, and reads their replies.
Status remote_inputs_collect(RemoteMerge *merge, RemoteReplyReader *read, void *context, Error *error);

// Takes the progress that a reply starts with.
void remote_input_read_progress(RemoteInput *input, WireReader *reply);
