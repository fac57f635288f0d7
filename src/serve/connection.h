// One connection to the server, answered on a thread of its own. Internal to src/serve/.
#pragma once

#include "serve/loader.h"

// What all clients share with the server's loop.
typedef struct {
    Loader *loader;
    int wake_fd;   // an eventfd that wakes the loop
    int ticking;   // whether the loop's heartbeat timer runs; a client that finds it stopped wakes the loop
    uint64_t jobs; // answered so far
    int64_t started;
} Hub;

typedef struct Connection Connection;

// Takes over `fd`. NULL, with it closed, if memory or threads have run out.
Connection *connection_start(Hub *hub, int fd);

// The descriptor to watch for a hang-up, or -1 after connection_drop().
int connection_fd(const Connection *connection);

// Cancels its work and ends its connection, without waiting.
void connection_drop(Connection *connection);

// Sends a heartbeat if it is working on a request, and says whether it is.
bool connection_beat(Connection *connection);

// Whether its thread has ended, so that connection_free() will not wait.
bool connection_is_done(const Connection *connection);
void connection_free(Connection *connection);

void hub_wake(const Hub *hub);
