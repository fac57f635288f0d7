// The connections of a remote view. Internal to src/search/remote/.
#pragma once

#include <sys/types.h>

#include "search/remote/packet.h"

typedef struct {
    const char *host; // NULL for a shared server; it lasts as long as the view
    int fd;           // -1 once it has failed
    Error failure;    // and why
    pid_t child;      // ssh, or 0
    int complaints;   // its standard error, or -1
    Buffer complaint; // the end of what came from there
    bool greeted;
    RowColumns columns;
    uint32_t slots;      // a bit for each that a search has
    uint32_t generation; // counts connections, since a slot does not outlast its own
    uint32_t serial;     // of the last request
    bool awaited;
    double heard; // when it last showed life
    Buffer output;
    size_t sent;
    Buffer input;
    size_t taken; // of the input: packets that have been dealt with
    Packet reply;
} Peer;

typedef struct Peers {
    pthread_mutex_t lock; // of all the peers, from a request until its reply has been read
    const char *socket;   // NULL unless it is the path of a shared server
    const char *title;
    Arena strings;
    size_t count;
    Peer items[];
} Peers;

// Queues a request, unless the peer has failed.
void peer_ask(Peer *peer, PacketType type, const Buffer *body);

// Sends the requests of all peers, and waits until each has its reply or has failed. Only cancelling makes it fail.
Status peer_await_all(Peers *peers, const Cancel *cancel, Error *error);

// The body of the reply, until the next request. A refusal, or the peer's failure, is an error that is safe to show.
Status peer_reply(const Peer *peer, WireReader *reader, Error *error);

// Ends a search, and whatever the server is still doing for it.
void peer_free_slot(Peer *peer, uint32_t slot);

// Ends the connection for the reason in `peer->failure`, and the child with it.
void peer_hang_up(Peer *peer);

// Connects again if the shared server has gone, as after a restart.
void peers_revive(Peers *peers);

// Appends a peer's text with all that could drive a terminal escaped.
void peer_append_safely(Buffer *out, Text text);
