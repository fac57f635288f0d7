#include <signal.h>
#include <unistd.h>

#include "cli/restart.h"
#include "cli/searching.h"
#include "cli/sources.h"
#include "cli/watch_options.h"
#include "serve/serve.h"
#include "serve/share/share.h"

enum { MOST_CONNECTIONS = 1000000, MOST_SECONDS = 86400 };

// One of the first two is set.
typedef struct {
    Server *own;
    ShareServer *shared;
    bool is_running; // so it can be stopped
    bool restarts;
} AnyServer;

// The watch of --watch, on a thread of its own.
typedef struct {
    AnyServer *server;
    Watch *watch;
    Status status;
    Error error;
} WatchThread;

static void stop(void *context) {
    const AnyServer *server = context;
    if (server->shared)
        share_stop(server->shared);
    else
        server_stop(server->own);
}

static Status serve(const AnyServer *server, Error *error) {
    return server->shared ? share_run(server->shared, error) : server_run(server->own, error);
}

static void *follow_changes(void *context) {
    WatchThread *watching = context;
    watching->status = watch_run(watching->watch, &watching->error);
    stop(watching->server);
    return NULL;
}

static Status serve_and_watch(AnyServer *server, const WatchOptions *options, Error *error) {
    WatchThread watching = {.server = server};
    TRY(watch_create(options, &watching.watch, error));
    pthread_t thread;
    Status status;
    if (thread_start(&thread, follow_changes, &watching)) {
        status = serve(server, error);
        watch_stop(watching.watch);
        pthread_join(thread, NULL);
    } else {
        status = error_set(error, STATUS_FAILED, "cannot start a thread");
    }
    watch_destroy(watching.watch);
    if (status != STATUS_OK || watching.status == STATUS_OK)
        return status;
    *error = watching.error;
    return watching.status;
}

// A user who comes over ssh gets what `query` would search here.
static Status update_own_view(void *context, StoreView **view, Error *error) {
    const Invocation *call = context;
    Error ignored;
    if (*view && view_is_current(*view) && view_status(*view, &ignored) == STATUS_OK)
        return STATUS_OK;
    StoreView *fresh = NULL;
    TRY(*view ? view_open_partial(call->store, *view, &fresh, error) : sources_open(call, &fresh, error));
    view_close(*view);
    *view = fresh;
    if (!view_is_empty(fresh))
        return STATUS_OK;
    view_close(fresh);
    *view = NULL;
    return error_set(error, STATUS_NOT_FOUND, "it has no snapshot yet; run `warpfind index` there");
}

static Status read_limits(const Invocation *call, UserLimits *limits, Error *error) {
    static const char *const names[] = {"user-connections", "user-memory", "query-seconds"};
    *limits = USER_LIMITS_DEFAULT;
    uint64_t seconds = limits->milliseconds / 1000;
    TRY(option_number(call, "user-connections", MOST_CONNECTIONS, &limits->connections, error));
    TRY(option_number(call, "query-seconds", MOST_SECONDS, &seconds, error));
    limits->milliseconds = seconds * 1000;
    const char *memory = option_value(call, "user-memory");
    if (memory && query_parse_size(memory, &limits->memory, error) != STATUS_OK)
        return option_blame(call, "user-memory", error);
    uint64_t values[] = {limits->connections, limits->memory, seconds};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const GivenOption *given = option_find(call, names[i]);
        if (given && !given->setting && !option_given(call, "share"))
            return error_set(error, STATUS_BAD_INPUT, "--%s needs --share", names[i]);
        if (!values[i]) {
            error_set(error, STATUS_BAD_INPUT, "a limit of 0 would allow nothing");
            return option_blame(call, names[i], error);
        }
    }
    return STATUS_OK;
}

static void ask_for_restart(void *context) {
    AnyServer *server = context;
    if (!restart_is_allowed())
        return;
    __atomic_store_n(&server->restarts, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&server->is_running, __ATOMIC_SEQ_CST))
        stop(server);
}

static Status create(Invocation *call, AnyServer *server, Error *error) {
    bool is_stdio = option_given(call, "stdio");
    ShareOptions options = {
        .socket = is_stdio ? NULL : option_value(call, "share"), .update_view = update_own_view, .context = call};
    TRY(searching_options(call, &options.searcher, error));
    options.searcher.lost = is_stdio ? NULL : ask_for_restart;
    options.searcher.context = server;
    TRY(read_limits(call, &options.limits, error));
    if (is_stdio && isatty(STDOUT_FILENO))
        return error_set(error, STATUS_BAD_INPUT,
                         "--stdio is what --host runs on another machine, and needs no terminal");
    if (is_stdio || options.socket)
        return share_create(&options, &server->shared, error);
    return server_create(&options.searcher, &server->own, error);
}

static Status run(Invocation *call, Error *error) {
    TRY(option_exclusive(call, (const char *const[]){"stdio", "share", NULL}, error));
    TRY(option_exclusive(call, (const char *const[]){"stdio", "watch", NULL}, error));
    bool watches = option_given(call, "watch") && !option_given(call, "stdio");
    WatchOptions watch = {0};
    if (watches)
        TRY(watch_options_configured(call, &watch, error));
    signal(SIGPIPE, SIG_IGN);
    command_catch_signals();
    AnyServer server = {0};
    TRY(create(call, &server, error));
    __atomic_store_n(&server.is_running, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&server.restarts, __ATOMIC_SEQ_CST))
        stop(&server);
    command_on_signal(stop, &server);
    Status status = watches ? serve_and_watch(&server, &watch, error) : serve(&server, error);
    command_on_signal(NULL, NULL);
    __atomic_store_n(&server.is_running, false, __ATOMIC_SEQ_CST);
    server_destroy(server.own);
    share_destroy(server.shared);
    if (!server.restarts || command_caught_signal())
        return status;
    command_warn("the GPU has failed for this process, so the server is starting again");
    return restart_program(error);
}

static const Option options_serve[] = {
    {"watch", 0, NULL, "also keep the roots current as files change"},
    {"share", 0, "SOCKET", "answer every local user, from the shared roots"},
    {"user-connections", 0, "N", "the most that one user may have open (32)"},
    {"user-memory", 0, "SIZE", "the most that one user's searches may take (1G)"},
    {"query-seconds", 0, "N", "the longest that one request may run (10)"},
    {"stdio", 0, NULL, "answer on standard output, as --host needs"},
    {0},
};

const Command command_serve = {
    .name = "serve",
    .usage = "",
    .summary = "Keeps the snapshots on the GPU, and answers other processes.",
    .examples =
        "warpfind serve &\nwarpfind serve --watch --gpu-memory 8G\nwarpfind serve --share /run/warpfind/socket\n",
    .options = {options_serve, options_engine, options_store},
    .run = run,
};
