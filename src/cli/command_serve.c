#include <signal.h>

#include "cli/searching.h"
#include "cli/watch_options.h"
#include "serve/serve.h"

// The watch of --watch, on a thread of its own.
typedef struct {
    Server *server;
    Watch *watch;
    Status status;
    Error error;
} WatchThread;

static void *follow_changes(void *context) {
    WatchThread *watching = context;
    watching->status = watch_run(watching->watch, &watching->error);
    server_stop(watching->server);
    return NULL;
}

static Status serve_and_watch(Server *server, const WatchOptions *options, Error *error) {
    WatchThread watching = {.server = server};
    TRY(watch_create(options, &watching.watch, error));
    pthread_t thread;
    Status status;
    if (thread_start(&thread, follow_changes, &watching)) {
        status = server_run(server, error);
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

static void stop(void *server) {
    server_stop(server);
}

static Status run(Invocation *call, Error *error) {
    SearcherOptions options;
    TRY(searching_options(call, &options, error));
    WatchOptions watch = {0};
    if (option_given(call, "watch"))
        TRY(watch_options_configured(call, &watch, error));
    signal(SIGPIPE, SIG_IGN);
    command_catch_signals();
    Server *server = NULL;
    TRY(server_create(&options, &server, error));
    command_on_signal(stop, server);
    Status status = option_given(call, "watch") ? serve_and_watch(server, &watch, error) : server_run(server, error);
    command_on_signal(NULL, NULL);
    server_destroy(server);
    return status;
}

static const Option options_serve[] = {
    {"watch", 0, NULL, "also keep the roots current as files change"},
    {0},
};

const Command command_serve = {
    .name = "serve",
    .usage = "",
    .summary = "Keeps the snapshots on the GPU, and answers other processes.",
    .examples = "warpfind serve &\nwarpfind serve --watch --gpu-memory 8G\n",
    .options = {options_serve, options_engine, options_store},
    .run = run,
};
