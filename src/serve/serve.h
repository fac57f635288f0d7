// The resident server: it keeps a store's snapshots on the GPU, and runs other processes' jobs. See docs/server.md.
#pragma once

#include "search/searcher.h"

typedef struct Server Server;

// `options->store` is the store to serve, and `options->notify` is told what is loaded and what goes wrong. The socket
// takes connections from here on. STATUS_BUSY if the store has a server.
Status server_create(const SearcherOptions *options, Server **result, Error *error);

// Serves until server_stop().
Status server_run(Server *server, Error *error);

// Safe from any thread, and from a signal handler.
void server_stop(Server *server);

// Takes NULL.
void server_destroy(Server *server);
