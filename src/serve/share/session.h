// The answers to one client's requests, without the connection. For one thread.
#pragma once

#include "search/remote/packet.h"
#include "serve/share/quota.h"

// All of it outlives the session.
typedef struct {
    // The client is the user who runs this process, as over ssh. Only then are files read.
    bool is_trusted;
    Searcher *searcher;
    Searcher *cpu_searcher; // for a plan that could hold the GPU for long
    Account *account;       // NULL for no limits
    const Cancel *cancel;   // of the request under way
    // What the client may see now, to view_close().
    Status (*open_view)(void *context, StoreView **view, Error *error);
    void *context;
} SessionOptions;

typedef struct Session Session;

// NULL without memory.
Session *session_open(const SessionOptions *options);

// Takes NULL.
void session_close(Session *session);

// Appends the body of the reply to a request, which may hold anything. PACKET_CLOSE has none. A request that fails ends
// the search that it was about.
Status session_answer(Session *session, const Packet *packet, Buffer *reply, Error *error);
