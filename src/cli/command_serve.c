#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/file.h"
#include "cli/searching.h"
#include "serve/serve.h"
#include "watch/watch.h"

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

static Status serve_and_watch(Server *server, const SearcherOptions *options, int signals, Error *error) {
    WatchThread watching = {.server = server};
    TRY(watch_create(&(WatchOptions){.store = options->store, .warn = options->notify, .context = options->context},
                     &watching.watch, error));
    pthread_t thread;
    Status status;
    if (thread_start(&thread, follow_changes, &watching)) {
        status = server_run(server, signals, error);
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

// A descriptor that can be read once the server is told to end. Signals that are ignored, as under nohup, stay so.
static int catch_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&caught, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &caught, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &caught, SFD_CLOEXEC);
}

static Status run(Invocation *call, Error *error) {
    SearcherOptions options;
    TRY(searching_options(call, &options, error));
    int signals = catch_signals();
    if (signals < 0)
        return error_system(error, errno, "cannot catch signals");
    Server *server = NULL;
    Status status = server_create(&options, &server, error);
    if (status == STATUS_OK)
        status = option_given(call, "watch") ? serve_and_watch(server, &options, signals, error)
                                             : server_run(server, signals, error);
    server_destroy(server);
    file_close(&signals);
    return status;
}

static const Option options_serve[] = {
    {.name = "watch", .help = "also keep the roots current as files change", .configurable = true},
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
