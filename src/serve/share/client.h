// One client of a sharing server, with the thread that answers it. Internal to src/serve/share/.
#pragma once

#include "fs/access.h"
#include "serve/share/session.h"

// What all clients have in common. It outlives them.
typedef struct {
    SessionOptions session;     // without what is each client's own: the account, the Cancel and the view
    uint64_t most_milliseconds; // of a request; 0 for no limit
    Status (*open_view)(void *context, const Caller *caller, const Cancel *cancel, StoreView **view, Error *error);
    void (*log)(void *context, const char *message);
    void *context;
    int wake;    // an eventfd. It is written when a client ends, and when a request begins while `ticking` is 0
    int ticking; // atomic: the server is calling client_tend() every few milliseconds
} ClientHub;

typedef struct Client Client;

// Takes over the descriptors, which may be one, and the account, also on failure. It copies the caller.
Status client_start(ClientHub *hub, int input, int output, const Caller *caller, Account *account, Client **result,
                    Error *error);

// Sends a heartbeat if one is due, and cancels a request that is late or no longer wanted. It never waits. False if no
// request is under way.
bool client_tend(Client *client);

bool client_has_ended(const Client *client);

// Has its thread end soon.
void client_stop(Client *client);

// Waits for that.
void client_free(Client *client);

// Tells a connection that it is refused, if that takes no waiting.
void client_refuse(int fd, const char *reason);
