#include "base/quote.h"
#include "cli/watch_options.h"
#include "store/view.h"

static void stop(void *watch) {
    watch_stop(watch);
}

static Status require_root(const char *store, Error *error) {
    StoreView *view = NULL;
    TRY(view_open_sound(store, NULL, &view, error));
    bool found = view->count && view->roots[0].snapshot->root;
    view_close(view);
    if (found)
        return STATUS_OK;
    TRY(view_open(store, NULL, &view, error)); // which names a damaged snapshot
    view_close(view);
    return error_set(error, STATUS_NOT_FOUND, "the store %s has no root to watch; run `warpfind index` first",
                     quoted(store).text);
}

static Status run(Invocation *call, Error *error) {
    WatchOptions options;
    TRY(watch_options_read(call, &options, error));
    TRY(require_root(call->store, error));
    Watch *watch = NULL;
    TRY(watch_create(&options, &watch, error));
    command_catch_signals();
    command_on_signal(stop, watch);
    Status status = watch_run(watch, error);
    command_on_signal(NULL, NULL);
    watch_destroy(watch);
    return status;
}

const Command command_watch = {
    .name = "watch",
    .usage = "",
    .summary = "Stays in the foreground, and keeps the roots current.",
    .examples = "warpfind watch &\n",
    .options = {options_watch, options_store},
    .run = run,
};
