#include "cli/searching.h"
#include "cli/status.h"

static const Option options[] = {
    {"json", 0, NULL, "print one JSON object"},
    {"all", 'a', NULL, "list all that was skipped or unreadable"},
    {0},
};

static Status show(Invocation *call, const StoreStatus *found, Error *error) {
    if (option_given(call, "json"))
        status_append_json(&call->output.text, found);
    else
        status_append_text(&call->output, found, option_given(call, "all"));
    for (size_t i = 0; i < found->root_count; i++) {
        if (found->roots[i].notes)
            TRY(snapshot_status(found->roots[i].notes, error));
    }
    TRY(output_flush(&call->output, error));
    for (size_t i = 0; i < found->root_count; i++) {
        if (found->roots[i].known->problem) {
            command_warn("%s", found->roots[i].known->problem);
            call->exit_status = EXIT_ERROR;
        }
    }
    return STATUS_OK;
}

static Status run(Invocation *call, Error *error) {
    SearcherOptions searcher;
    TRY(searching_options(call, &searcher, error));
    StoreStatus found;
    Status status = summary_read(call->store, &searcher.gpu, &found, error);
    if (status == STATUS_OK)
        status = show(call, &found, error);
    summary_free(&found);
    return status;
}

const Command command_status = {
    .name = "status",
    .summary = "Shows the roots, what was skipped, the server and the GPU.",
    .examples = "warpfind status\n"
                "warpfind status --json | jq '.roots[] | select(.offline).path'\n",
    .options = {options, options_engine, options_store},
    .run = run,
};
