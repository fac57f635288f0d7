#include "base/quote.h"
#include "cli/command.h"
#include "store/view.h"
#include "watch/watch.h"

static const Option options_watch[] = {
    {"method", 0, "auto|inotify", "auto uses fanotify where it may", true},
    {"max-watches", 0, "N", "take at most N inotify watches", true},
    {"fold-at", 0, "N", "fold N changed entries into the snapshot", true},
    {"no-audit", 0, NULL, "do not reread a root some time after changes", true},
    {0},
};

static void stop(void *watch) {
    watch_stop(watch);
}

static void warn(void *context, const char *message) {
    (void)context;
    command_warn("%s", message);
}

static Status read_count(const Invocation *call, const char *name, uint64_t *count, Error *error) {
    TRY(option_number(call, name, MAX_ENTRIES, count, error));
    if (*count || !option_given(call, name))
        return STATUS_OK;
    error_set(error, STATUS_BAD_INPUT, "it must be 1 or more");
    return option_blame(call, name, error);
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
    WatchOptions options = {.store = call->store,
                            .inotify_only = option_choice(call, "method", 0) == 1,
                            .no_audit = option_given(call, "no-audit"),
                            .warn = warn};
    TRY(read_count(call, "max-watches", &options.max_watches, error));
    TRY(read_count(call, "fold-at", &options.fold_at, error));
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
