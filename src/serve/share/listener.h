// The socket of a shared server, and who is at the other end of a connection. Internal to src/serve/share/.
#pragma once

#include <sys/stat.h>

#include "fs/access.h"

typedef struct {
    int fd; // -1 until it is open
    const char *path;
    struct stat facts; // of the socket's file
} Listener;

// Any user may connect. It replaces the socket of a server that has ended, and nothing else. STATUS_BUSY if one answers
// there. The path outlives the listener.
Status listener_open(Listener *listener, const char *path, Error *error);

// Removes the socket, unless another has taken its place.
void listener_close(Listener *listener);

// The credentials that the kernel noted when the peer connected. They point into `groups`.
Status listener_identify(int fd, Buffer *groups, Caller *caller, Error *error);
