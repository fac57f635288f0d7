#include "search/remote/peers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "search/remote/peer.h"

#define REMOTE_COMMAND "warpfind serve --stdio"

enum { MOST_HOSTS = 256, CONNECT_SECONDS = 8 };

static void release(void *context) {
    Peers *peers = context;
    for (size_t i = 0; i < peers->count; i++)
        peer_hang_up(&peers->items[i]);
    arena_free(&peers->strings);
    pthread_mutex_destroy(&peers->lock);
    free(peers);
}

static Status create(const char *title, size_t capacity, StoreView **view, Error *error) {
    *view = NULL;
    Peers *peers = calloc(1, sizeof *peers + capacity * sizeof(Peer));
    if (!peers)
        return error_no_memory(error);
    pthread_mutex_init(&peers->lock, NULL);
    TRY(view_create(0, peers, release, view, error));
    (*view)->peers = peers;
    Buffer safe = {0};
    quote_append(&safe, text_of(title));
    peers->title = arena_copy(&peers->strings, buffer_text(&safe));
    buffer_free(&safe);
    return peers->title ? STATUS_OK : error_no_memory(error);
}

static Status add_peer(Peers *peers, Text host, int fd, Error *error) {
    Peer *peer = &peers->items[peers->count++];
    *peer = (Peer){.host = host.data ? arena_copy(&peers->strings, host) : NULL, .fd = fd, .complaints = -1};
    return host.data && !peer->host ? error_no_memory(error) : STATUS_OK;
}

static Status conclude(Status status, StoreView **view) {
    if (status != STATUS_OK) {
        view_close(*view);
        *view = NULL;
    }
    return status;
}

// Whether root gave the socket's folder to this user: the user owns it, and only root can have put it where it is.
static bool is_appointed(const char *socket, uid_t user) {
    char *path = realpath(socket, NULL);
    bool sound = path != NULL;
    char *slash;
    for (int level = 0; sound && (slash = strrchr(path, '/')); level++) {
        *slash = '\0';
        struct stat facts;
        sound = stat(*path ? path : "/", &facts) == 0 && facts.st_uid == (level ? 0 : user) &&
                (!(facts.st_mode & (S_IWGRP | S_IWOTH)) || (level > 1 && facts.st_mode & S_ISVTX));
    }
    free(path);
    return sound;
}

// Whoever runs the server learns the user's queries, and chooses the paths that the user's scripts then act on.
static Status check_server(int fd, const char *path, Error *error) {
    struct ucred server;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &server, &(socklen_t){sizeof server}) != 0)
        return error_system(error, errno, "cannot tell who runs the server at %s", quoted(path).text);
    if (server.uid == 0 || server.uid == geteuid() || is_appointed(path, server.uid))
        return STATUS_OK;
    return error_set(
        error, STATUS_FAILED,
        "the server at %s is run by user %u, and is not trusted: it must be run by you, by root, or by the "
        "owner of a folder for the socket that only root can have made",
        quoted(path).text, (unsigned)server.uid);
}

Status peers_socket_address(const char *path, struct sockaddr_un *address, Error *error) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address->sun_path)
        return error_set(error, STATUS_BAD_INPUT, "a socket's path has 1 to %zu bytes, unlike %s",
                         sizeof address->sun_path - 1, quoted(path).text);
    memcpy(address->sun_path, path, strlen(path));
    return STATUS_OK;
}

static Status dial_socket(const char *path, int *fd, Error *error) {
    struct sockaddr_un address;
    TRY(peers_socket_address(path, &address, error));
    *fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    Status status;
    if (*fd < 0 ||
        setsockopt(*fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){CONNECT_SECONDS, 0}, sizeof(struct timeval)) != 0 ||
        connect(*fd, (struct sockaddr *)&address, sizeof address) != 0)
        status = error_system(error, errno, "no shared server answers at %s", quoted(path).text);
    else
        status = check_server(*fd, path, error);
    if (status != STATUS_OK)
        file_close(fd);
    return status;
}

static Status open_socket(const char *path, StoreView **view, Error *error) {
    TRY(create(path, 1, view, error));
    Peers *peers = (*view)->peers;
    if (!(peers->socket = arena_copy(&peers->strings, text_of(path))))
        return error_no_memory(error);
    TRY(add_peer(peers, (Text){0}, -1, error));
    return dial_socket(path, &peers->items->fd, error);
}

Status peers_open_socket(const char *path, StoreView **view, Error *error) {
    return conclude(open_socket(path, view, error), view);
}

void peers_revive(Peers *peers) {
    Peer *peer = peers->items;
    if (!peers->socket)
        return;
    if (peer->fd >= 0 && (!peer->greeted || poll(&(struct pollfd){peer->fd, POLLRDHUP, 0}, 1, 0) == 0))
        return;
    peer_hang_up(peer);
    *peer = (Peer){.fd = -1, .complaints = -1, .generation = peer->generation + 1};
    dial_socket(peers->socket, &peer->fd, &peer->failure);
}

// Gives 0 or an errno. `channel` becomes the child's standard input and output.
static int spawn(const char *const *arguments, int channel, int complaints, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    int code = posix_spawnp(child, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

// $WARPFIND_SSH is a program, or else a command with options, for the shell. The host never passes through a shell.
static void dial_host(Peer *peer) {
    const char *program = getenv("WARPFIND_SSH");
    program = program && *program ? program : "ssh";
    Buffer script = {0};
    buffer_printf(&script, "exec %s \"$@\"", program);
    const char *direct[] = {program, peer->host, REMOTE_COMMAND, NULL};
    const char *by_shell[] = {"/bin/sh", "-c", buffer_string(&script), "sh", peer->host, REMOTE_COMMAND, NULL};
    int channel[2] = {-1, -1};
    int complaints[2] = {-1, -1};
    int code = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0 || pipe2(complaints, O_CLOEXEC) != 0
                   ? errno
                   : 0;
    if (!code)
        code = spawn(strchr(program, ' ') && access(program, X_OK) != 0 ? by_shell : direct, channel[1], complaints[1],
                     &peer->child);
    buffer_free(&script);
    file_close(&channel[1]);
    file_close(&complaints[1]);
    peer->fd = channel[0];
    peer->complaints = complaints[0];
    peer->awaited = true;
    peer->heard = clock_ms();
    if (code) {
        peer->child = 0;
        error_system(&peer->failure, code, "cannot run %s", quoted(program).text);
        peer_hang_up(peer);
    }
}

static Status add_host(Peers *peers, Text host, Error *error) {
    if (!host.size || host.data[0] == '-' || quote_needed(host) || memchr(host.data, ' ', host.size))
        return error_set(error, STATUS_BAD_INPUT, "%s is not the name of a host", quoted_text(host).text);
    for (size_t i = 0; i < peers->count; i++)
        if (text_equal(text_of(peers->items[i].host), host))
            return STATUS_OK;
    return add_peer(peers, host, -1, error);
}

static Status open_hosts(const char *list, StoreView **view, Error *error) {
    size_t count = 1;
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
        count++;
    if (count > MOST_HOSTS)
        return error_set(error, STATUS_BAD_INPUT, "at most %d hosts can be asked at once", MOST_HOSTS);
    TRY(create(list, count, view, error));
    Peers *peers = (*view)->peers;
    for (size_t size; count--; list += size + 1)
        TRY(add_host(peers, (Text){list, size = strcspn(list, ",")}, error));
    for (size_t i = 0; i < peers->count; i++)
        dial_host(&peers->items[i]);
    return peer_await_all(peers, NULL, error);
}

Status peers_open_hosts(const char *list, StoreView **view, Error *error) {
    *view = NULL;
    return conclude(open_hosts(list, view, error), view);
}

Status peers_open_connected(const int *fds, const char *const *names, size_t count, StoreView **view, Error *error) {
    Status status = create("a connection", count, view, error);
    for (size_t i = 0; i < count; i++) {
        if (status == STATUS_OK)
            status = add_peer((*view)->peers, names[i] ? text_of(names[i]) : (Text){0}, fds[i], error);
        else
            close(fds[i]);
    }
    return conclude(status, view);
}

const char *peers_system_socket(void) {
    const char *path = getenv("WARPFIND_SYSTEM_SOCKET");
    return path && *path ? path : "/run/warpfind/socket";
}

bool peers_are_hosts(const StoreView *view) {
    return view->peers && view->peers->items->host;
}

Status peers_refuse(const StoreView *view, const char *what, Error *error) {
    if (!view->peers)
        return STATUS_OK;
    return error_set(error, STATUS_BAD_INPUT, "%s does not work %s; it needs an index of your own", what,
                     peers_are_hosts(view) ? "with --host" : "through a shared server");
}

const char *peers_title(const StoreView *view) {
    return view->peers->title;
}
