#include "serve/share/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "engine/engine.h"
#include "search/remote/peers.h"

enum { USUAL_GROUPS = 64 };

static Status clear_place(const struct sockaddr_un *address, Error *error) {
    const char *path = address->sun_path;
    struct stat facts;
    if (lstat(path, &facts) != 0)
        return STATUS_OK;
    if (!S_ISSOCK(facts.st_mode))
        return error_set(error, STATUS_BAD_INPUT, "%s exists, and is not a socket", quoted(path).text);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_dead =
        probe >= 0 && connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 && errno == ECONNREFUSED;
    file_close(&probe);
    if (!is_dead)
        return error_set(error, STATUS_BUSY, "a server answers at %s already", quoted(path).text);
    return unlink(path) == 0 ? STATUS_OK : error_system(error, errno, "cannot replace %s", quoted(path).text);
}

Status listener_open(Listener *listener, const char *path, Error *error) {
    struct sockaddr_un address;
    *listener = (Listener){-1, path};
    TRY(peers_socket_address(path, &address, error));
    TRY(clear_place(&address, error));
    listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    // A chmod() afterwards could be led elsewhere by whoever can write to the folder. No other thread runs yet.
    mode_t mask = umask(0111);
    bool is_bound = listener->fd >= 0 && bind(listener->fd, (struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    if (!is_bound || lstat(path, &listener->facts) != 0 || listen(listener->fd, SOMAXCONN) != 0)
        return error_system(error, errno, "cannot make the socket %s", quoted(path).text);
    return STATUS_OK;
}

void listener_close(Listener *listener) {
    struct stat facts;
    if (listener->fd >= 0 && lstat(listener->path, &facts) == 0 && S_ISSOCK(facts.st_mode) &&
        facts.st_ino == listener->facts.st_ino && facts.st_dev == listener->facts.st_dev)
        unlink(listener->path);
    file_close(&listener->fd);
}

Status listener_identify(int fd, Buffer *groups, Caller *caller, Error *error) {
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return error_system(error, errno, "it cannot tell who you are");
    socklen_t size = USUAL_GROUPS * sizeof(gid_t);
    for (groups->size = 0;;) {
        if (!buffer_reserve(groups, size + sizeof(gid_t)))
            return error_no_memory(error);
        if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups->data, &size) == 0)
            break;
        if (errno != ERANGE)
            return error_system(error, errno, "it cannot tell your groups");
    }
    uint32_t *ids = (uint32_t *)(void *)groups->data;
    size_t count = size / sizeof *ids;
    ids[count++] = peer.gid;
    qsort(ids, count, sizeof *ids, id_compare);
    *caller = (Caller){peer.uid, ids, count};
    return STATUS_OK;
}
