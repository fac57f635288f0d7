// Stands between a client and a real server's thread for it, and damages the packets of one of them.
#pragma once

#include "serve/share/client.h"

typedef struct {
    // Edits, each of six bytes and then the new ones: the number of the packet, marks, the place in two bytes, how many
    // bytes go, and how many come.
    Text edits;
    bool edits_requests; // else what the server sends
    const char *secret;  // what the server must not send unless it was sent that; may be NULL
} RelayDamage;

typedef struct Relay Relay;

// `*fd` is the client's end. The hub and the damage outlive the relay.
Relay *relay_open(ClientHub *hub, const Caller *caller, Account *account, const RelayDamage *damage, int *fd);

// Once the client has closed its end.
void relay_close(Relay *relay);
