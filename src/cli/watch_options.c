#include "cli/watch_options.h"

#include <stdlib.h>

#include "cli/settings_of.h"
#include "index-format/layout.h"

const Option options_watch[] = {
    {"method", 0, "auto|inotify", "auto uses fanotify where it may"},
    {"max-watches", 0, "N", "take at most N inotify watches"},
    {"fold-at", 0, "N", "fold N changed entries into the snapshot"},
    {"no-audit", 0, NULL, "do not reread a root some time after changes"},
    {0},
};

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

Status watch_options_read(const Invocation *call, WatchOptions *options, Error *error) {
    *options = (WatchOptions){.store = call->store,
                              .inotify_only = option_choice(call, "method", 0) == 1,
                              .no_audit = option_given(call, "no-audit"),
                              .warn = warn};
    TRY(read_count(call, "max-watches", &options->max_watches, error));
    TRY(read_count(call, "fold-at", &options->fold_at, error));
    return STATUS_OK;
}

Status watch_options_configured(const Invocation *call, WatchOptions *options, Error *error) {
    Arena memory = {0};
    Invocation watch;
    Status status = settings_of_command(&command_watch, call->config, &memory, &watch, error);
    watch.store = call->store;
    if (status == STATUS_OK)
        status = watch_options_read(&watch, options, error);
    free(watch.options);
    arena_free(&memory);
    return status;
}
