// Views that stand for a shared server or for other hosts. They have no roots and no layers, and searches on them give
// rows only. Each keeps its connections until it is closed, and any number of threads may use it.
#pragma once

#include <sys/un.h>

#include "store/view.h"

// /run/warpfind/socket, or $WARPFIND_SYSTEM_SOCKET.
const char *peers_system_socket(void);

Status peers_socket_address(const char *path, struct sockaddr_un *address, Error *error);

// Connects to a shared server, once it has checked who runs it.
Status peers_open_socket(const char *path, StoreView **view, Error *error);

// Starts ssh for each of the hosts, which commas separate, and waits until each has answered or failed. A host that
// has failed is reported by each search.
Status peers_open_hosts(const char *list, StoreView **view, Error *error);

// Takes over a connected socket for each of the `names`. A NULL name is a shared server, and then the only one.
Status peers_open_connected(const int *fds, const char *const *names, size_t count, StoreView **view, Error *error);

// Whether the view stands for other hosts. Their plans need QueryOptions.for_hosts.
bool peers_are_hosts(const StoreView *view);

// STATUS_BAD_INPUT if the view stands for peers, since `what` needs the snapshots themselves.
Status peers_refuse(const StoreView *view, const char *what, Error *error);

// The socket's path or the list of hosts, safe to show.
const char *peers_title(const StoreView *view);
