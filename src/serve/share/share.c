// The loop accepts connections, hears of changes to the store, and tends the requests under way. It never searches and
// never waits for a client, so no client can hold it up. Its timer runs only while there are requests.
#include "serve/share/share.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "serve/loader.h"
#include "serve/share/caller_views.h"
#include "serve/share/client.h"
#include "serve/share/listener.h"
#include "store/live.h"

enum { MAX_CLIENTS = 4096, TICK_MS = 10 };
enum { WAIT_LISTENER, WAIT_STORE, WAIT_HUB, WAIT_COUNT };

struct ShareServer {
    ShareOptions options;
    ClientHub hub;
    Cancel stop;
    Listener listener;
    int notices; // inotify, on the store
    Loader *loader;
    CallerViews *views;
    Quota quota;
    Searcher *own_searcher; // the one that is not the loader's
    StoreView *own_view;    // without a socket
    Buffer groups;          // scratch
    pthread_mutex_t log_lock;
    Error last_logged;
    size_t client_limit;
    size_t client_count;
    Client *clients[MAX_CLIENTS];
};

void share_stop(ShareServer *server) {
    cancel_request(&server->stop);
    eventfd_write(server->hub.wake, 1);
}

static void stop_on_failure(void *context) {
    share_stop(context);
}

// Each trouble is told once, however often clients run into it.
static void log_trouble(void *context, const char *message) {
    ShareServer *server = context;
    const SearcherOptions *options = &server->options.searcher;
    pthread_mutex_lock(&server->log_lock);
    if (options->notify && strcmp(server->last_logged.message, message) != 0)
        options->notify(options->context, message);
    error_set(&server->last_logged, STATUS_FAILED, "%s", message);
    pthread_mutex_unlock(&server->log_lock);
}

static void prepare_views(void *context, const StoreView *view) {
    ShareServer *server = context;
    Error error;
    size_t shared = 0;
    for (size_t i = 0; i < view->count; i++)
        shared += view_root_is_shared(&view->roots[i]);
    if (!shared)
        log_trouble(server, "the store has no shared root yet; make one with `warpfind index --shared DIR`");
    if (caller_views_prepare(server->views, view, &error) != STATUS_OK)
        log_trouble(server, error.message);
}

static Status open_callers_view(void *context, const Caller *caller, const Cancel *cancel, StoreView **view,
                                Error *error) {
    ShareServer *server = context;
    StoreView *store = NULL;
    TRY(loader_view(server->loader, &store, error));
    Status status = caller_views_get(server->views, store, caller, cancel, view, error);
    view_close(store);
    return status;
}

static Status open_own_view(void *context, const Caller *caller, const Cancel *cancel, StoreView **view, Error *error) {
    (void)caller;
    (void)cancel;
    ShareServer *server = context;
    TRY(server->options.update_view(server->options.context, &server->own_view, error));
    *view = view_retain(server->own_view);
    return STATUS_OK;
}

// Half of the descriptors are left for snapshots and the callers' views.
static size_t client_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {max_u64(limit.rlim_cur, min_u64(limit.rlim_max, 16 * MAX_CLIENTS)), limit.rlim_max};
    return min_u64(MAX_CLIENTS, (setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur) / 2);
}

static Status start_sharing(ShareServer *server, Error *error) {
    const ShareOptions *options = &server->options;
    server->client_limit = client_limit();
    TRY(listener_open(&server->listener, options->socket, error));
    if (!(server->views = caller_views_open()))
        return error_no_memory(error);
    // Without inotify, the first request after a change loads it.
    server->notices = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (server->notices >= 0)
        inotify_add_watch(server->notices, options->searcher.store, LIVE_STORE_EVENTS);
    TRY(searcher_open(&(SearcherOptions){ENGINE_CPU}, &server->own_searcher, error));
    TRY(loader_open(&options->searcher, &(LoaderHooks){stop_on_failure, prepare_views, server}, &server->loader,
                    error));
    server->hub.session = (SessionOptions){false, loader_searcher(server->loader), server->own_searcher};
    server->hub.most_milliseconds = options->limits.milliseconds;
    server->hub.open_view = open_callers_view;
    return STATUS_OK;
}

static Status start_on_standard_streams(ShareServer *server, Error *error) {
    TRY(searcher_open(&server->options.searcher, &server->own_searcher, error));
    server->hub.session = (SessionOptions){true, server->own_searcher};
    server->hub.open_view = open_own_view;
    TRY(client_start(&server->hub, STDIN_FILENO, STDOUT_FILENO, &(Caller){0}, NULL, &server->clients[0], error));
    server->client_count++;
    return STATUS_OK;
}

Status share_create(const ShareOptions *options, ShareServer **result, Error *error) {
    ShareServer *server = calloc(1, sizeof *server);
    if (!server)
        return error_no_memory(error);
    server->options = *options;
    server->hub = (ClientHub){.log = log_trouble, .context = server, .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    server->listener.fd = server->notices = -1;
    server->quota.limits = options->limits;
    pthread_mutex_init(&server->quota.lock, NULL);
    pthread_mutex_init(&server->log_lock, NULL);
    Status status;
    if (server->hub.wake < 0)
        status = error_system(error, errno, "cannot start the server");
    else
        status = options->socket ? start_sharing(server, error) : start_on_standard_streams(server, error);
    if (status == STATUS_OK)
        *result = server;
    else
        share_destroy(server);
    return status;
}

void share_destroy(ShareServer *server) {
    if (!server)
        return;
    listener_close(&server->listener);
    for (size_t i = 0; i < server->client_count; i++)
        client_stop(server->clients[i]);
    for (size_t i = 0; i < server->client_count; i++)
        client_free(server->clients[i]);
    loader_close(server->loader);
    caller_views_close(server->views);
    searcher_close(server->own_searcher);
    view_close(server->own_view);
    file_close(&server->notices);
    file_close(&server->hub.wake);
    buffer_free(&server->groups);
    pthread_mutex_destroy(&server->quota.lock);
    pthread_mutex_destroy(&server->log_lock);
    free(server);
}

static Status admit(ShareServer *server, int fd, Caller *caller, Account **account, Error *error) {
    if (server->client_count == server->client_limit)
        return error_set(error, STATUS_BUSY, "it has all the connections that it can take; try again");
    TRY(listener_identify(fd, &server->groups, caller, error));
    return quota_connect(&server->quota, caller->user, account, error);
}

// False if the system has no room for another connection.
static bool accept_client(ShareServer *server) {
    int fd = accept4(server->listener.fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED;
    Caller caller;
    Account *account = NULL;
    Error error;
    if (admit(server, fd, &caller, &account, &error) != STATUS_OK) {
        client_refuse(fd, error.message);
        close(fd);
    } else if (client_start(&server->hub, fd, fd, &caller, account, &server->clients[server->client_count], &error) ==
               STATUS_OK) {
        server->client_count++;
    }
    return true;
}

static void reap_clients(ShareServer *server) {
    size_t kept = 0;
    for (size_t i = 0; i < server->client_count; i++) {
        if (client_has_ended(server->clients[i]))
            client_free(server->clients[i]);
        else
            server->clients[kept++] = server->clients[i];
    }
    server->client_count = kept;
}

static void tend_clients(ShareServer *server) {
    __atomic_store_n(&server->hub.ticking, 0, __ATOMIC_SEQ_CST);
    for (size_t i = 0; i < server->client_count; i++)
        if (client_tend(server->clients[i]))
            __atomic_store_n(&server->hub.ticking, 1, __ATOMIC_SEQ_CST);
}

Status share_run(ShareServer *server, Error *error) {
    struct pollfd waits[WAIT_COUNT] = {
        {server->listener.fd, POLLIN, 0}, {server->notices, POLLIN, 0}, {server->hub.wake, POLLIN, 0}};
    double tick_due = 0;
    while (!cancel_requested(&server->stop) && (server->options.socket || server->client_count)) {
        bool timed =
            __atomic_load_n(&server->hub.ticking, __ATOMIC_SEQ_CST) || waits[WAIT_LISTENER].fd != server->listener.fd;
        if (poll(waits, WAIT_COUNT, timed ? TICK_MS : -1) < 0) {
            if (errno != EINTR)
                return error_system(error, errno, "the server cannot wait for clients");
            continue;
        }
        char events[4096];
        if (waits[WAIT_HUB].revents && eventfd_read(server->hub.wake, &(eventfd_t){0}) == 0)
            reap_clients(server);
        if (waits[WAIT_STORE].revents && read(server->notices, events, sizeof events) > 0)
            loader_reload(server->loader);
        // A listener that cannot be served is left out for a turn, as it would wake the loop at once.
        bool rests = waits[WAIT_LISTENER].revents && !accept_client(server);
        waits[WAIT_LISTENER].fd = rests ? -1 : server->listener.fd;
        if (timed && clock_ms() >= tick_due) {
            tend_clients(server);
            tick_due = clock_ms() + TICK_MS;
        }
    }
    return server->loader ? loader_failure(server->loader, error) : STATUS_OK;
}
