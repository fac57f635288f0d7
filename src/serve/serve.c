// The server's loop accepts connections, notices hang-ups and changes of the store, and sends heartbeats. It does no
// searching, so it is never late for those. Its one timer runs only while a request is being answered.
#include "serve/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "serve/connection.h"
#include "store/live.h"
#include "store/lock.h"
#include "store/store.h"

// A search holds a connection for each snapshot. Beyond the limit, clients answer by themselves.
enum { MAX_CLIENTS = 2048, SPARE_DESCRIPTORS = 128 };

enum { WAIT_LISTENER, WAIT_STORE, WAIT_HUB, WAIT_CLIENTS };

struct Server {
    Hub hub;
    Cancel stop;
    char *store;
    int folder;
    int lock;
    int listener;
    int notices; // inotify, on the store
    size_t connection_limit;
    size_t connection_count;
    Connection *connections[MAX_CLIENTS];
    struct pollfd waits[WAIT_CLIENTS + MAX_CLIENTS];
};

void server_stop(Server *server) {
    cancel_request(&server->stop);
    hub_wake(&server->hub);
}

static void stop_on_failure(void *context) {
    server_stop(context);
}

static size_t connection_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {max_u64(limit.rlim_cur, min_u64(limit.rlim_max, 2 * MAX_CLIENTS)), limit.rlim_max};
    uint64_t descriptors = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
    return min_u64(MAX_CLIENTS, descriptors - min_u64(descriptors / 2, SPARE_DESCRIPTORS));
}

// A socket reaches only its own host, while a lock on a network file system holds for all.
static Status refuse_second(const char *store, Error *error) {
    int peer = protocol_connect(store);
    bool is_here = peer >= 0 || errno == EAGAIN;
    file_close(&peer);
    return error_set(error, STATUS_BUSY, "the store %s has a server already (%s)%s", quoted(store).text, error->message,
                     is_here ? "" : "; a server answers only on its own host, so " LOCK_ADVICE);
}

static Status open_sockets(Server *server, Error *error) {
    const char *store = server->store;
    TRY(store_create(store, error));
    if ((server->folder = open(store, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_system(error, errno, "cannot open the store %s", quoted(store).text);
    Status status = lock_take(store, LOCK_OF_SERVER, 0, &server->lock, error);
    if (status != STATUS_OK)
        return status == STATUS_BUSY ? refuse_second(store, error) : status;
    if ((server->hub.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_system(error, errno, "cannot start the server");
    if ((server->listener = protocol_listen(store)) < 0) {
        error_system(error, errno, "cannot make the server's socket in %s", quoted(store).text);
        return error_set(error, STATUS_FAILED, "%s; if its file system holds no sockets, " LOCK_ADVICE, error->message);
    }
    // Without inotify, a new snapshot is loaded when the first client asks for it.
    server->notices = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (server->notices >= 0)
        inotify_add_watch(server->notices, store, LIVE_STORE_EVENTS | IN_MOVE_SELF);
    return STATUS_OK;
}

Status server_create(const SearcherOptions *options, Server **result, Error *error) {
    Server *server = calloc(1, sizeof *server);
    if (!server)
        return error_no_memory(error);
    server->folder = server->lock = server->listener = server->notices = server->hub.wake_fd = -1;
    server->hub.started = time(NULL);
    server->connection_limit = connection_limit();
    server->store = strdup(options->store);
    SearcherOptions own = *options;
    own.store = server->store;
    Status status = server->store ? open_sockets(server, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = loader_open(&own, &(LoaderHooks){stop_on_failure, NULL, server}, &server->hub.loader, error);
    if (status == STATUS_OK)
        *result = server;
    else
        server_destroy(server);
    return status;
}

void server_destroy(Server *server) {
    if (!server)
        return;
    if (server->listener >= 0)
        unlinkat(server->folder, PROTOCOL_SOCKET, 0);
    file_close(&server->listener);
    for (size_t i = 0; i < server->connection_count; i++)
        connection_drop(server->connections[i]);
    for (size_t i = 0; i < server->connection_count; i++)
        connection_free(server->connections[i]);
    loader_close(server->hub.loader);
    file_close(&server->notices);
    file_close(&server->hub.wake_fd);
    file_close(&server->lock);
    file_close(&server->folder);
    free(server->store);
    free(server);
}

// False if the system has no room for another connection.
static bool accept_client(Server *server) {
    int fd = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED;
    if (server->connection_count == server->connection_limit || !protocol_peer_is_owner(fd))
        close(fd);
    else if ((server->connections[server->connection_count] = connection_start(&server->hub, fd)))
        server->connection_count++;
    return true;
}

static void reap_clients(Server *server) {
    size_t kept = 0;
    for (size_t i = 0; i < server->connection_count; i++) {
        Connection *connection = server->connections[i];
        if (server->waits[WAIT_CLIENTS + i].revents)
            connection_drop(connection);
        if (connection_is_done(connection))
            connection_free(connection);
        else
            server->connections[kept++] = connection;
    }
    server->connection_count = kept;
}

static void beat(Server *server) {
    __atomic_store_n(&server->hub.ticking, 0, __ATOMIC_SEQ_CST);
    for (size_t i = 0; i < server->connection_count; i++)
        if (connection_beat(server->connections[i]))
            __atomic_store_n(&server->hub.ticking, 1, __ATOMIC_SEQ_CST);
}

static void drain(int fd) {
    char events[4096];
    while (read(fd, events, sizeof events) == sizeof events) {
    }
}

Status server_run(Server *server, Error *error) {
    struct pollfd *waits = server->waits;
    waits[WAIT_LISTENER] = (struct pollfd){server->listener, POLLIN, 0};
    waits[WAIT_STORE] = (struct pollfd){server->notices, POLLIN, 0};
    waits[WAIT_HUB] = (struct pollfd){server->hub.wake_fd, POLLIN, 0};
    double last_beat = clock_ms();
    while (!cancel_requested(&server->stop)) {
        for (size_t i = 0; i < server->connection_count; i++)
            waits[WAIT_CLIENTS + i] = (struct pollfd){connection_fd(server->connections[i]), POLLRDHUP, 0};
        bool timed = __atomic_load_n(&server->hub.ticking, __ATOMIC_SEQ_CST) || waits[WAIT_LISTENER].fd < 0;
        if (poll(waits, WAIT_CLIENTS + server->connection_count, timed ? PROTOCOL_HEARTBEAT_MS : -1) < 0) {
            if (errno != EINTR)
                return error_system(error, errno, "the server cannot wait for clients");
            continue;
        }
        if (waits[WAIT_HUB].revents)
            drain(server->hub.wake_fd);
        if (waits[WAIT_STORE].revents) {
            drain(server->notices);
            loader_reload(server->hub.loader);
            if (access(files_path(server->store, PROTOCOL_SOCKET).text, F_OK) != 0)
                return error_set(error, STATUS_FAILED,
                                 "the server's socket in %s was removed or moved; start the server again",
                                 quoted(server->store).text);
        }
        reap_clients(server);
        // A listener that cannot be served is left out for a turn, as it would wake the loop at once.
        bool rested = waits[WAIT_LISTENER].revents && !accept_client(server);
        waits[WAIT_LISTENER].fd = rested ? -1 : server->listener;
        if (!timed) {
            last_beat = clock_ms();
        } else if (clock_ms() - last_beat >= PROTOCOL_HEARTBEAT_MS) {
            beat(server);
            last_beat = clock_ms();
        }
    }
    return loader_failure(server->hub.loader, error);
}
