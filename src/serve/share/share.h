// Servers that send rows: one for all users of a machine, and one for a user who comes over ssh. See docs/sharing.md.
#pragma once

#include "search/searcher.h"
#include "serve/share/quota.h"

typedef struct {
    SearcherOptions searcher; // with the store to serve; `notify` is told what is loaded and what goes wrong
    const char *socket;       // NULL to answer this process's own user, on standard input and output
    UserLimits limits;        // with a socket
    // Without one: opens the user's view, or replaces the one that is there if it is out of date.
    Status (*update_view)(void *context, StoreView **view, Error *error);
    void *context;
} ShareOptions;

typedef struct ShareServer ShareServer;

// What the options point to outlives the server. The process must ignore SIGPIPE. STATUS_BUSY if the socket has a
// server.
Status share_create(const ShareOptions *options, ShareServer **result, Error *error);

// Serves until share_stop(), or until standard input ends.
Status share_run(ShareServer *server, Error *error);

// Safe from any thread, and from a signal handler.
void share_stop(ShareServer *server);

// Takes NULL.
void share_destroy(ShareServer *server);
