#include "base/quote.h"
#include "cli/searching.h"
#include "cli/status.h"
#include "store/health.h"
#include "text/summary.h"

#include <time.h>

static const Option options[] = {
    {"json", 0, NULL, "print one JSON object"},
    {"all", 'a', NULL, "list all that was skipped or unreadable"},
    {"check", 0, "AGE", "exit 1 if a root is older, or a refresh failed"},
    {0},
};

static Status show(Invocation *call, const StoreStatus *found, Error *error) {
    if (option_given(call, "json"))
        status_append_json(&call->output.text, found);
    else if (!option_given(call, "check"))
        status_append_text(&call->output, found, option_given(call, "all"));
    for (size_t i = 0; i < found->root_count; i++) {
        if (found->roots[i].notes)
            TRY(snapshot_status(found->roots[i].notes, error));
    }
    TRY(output_flush(&call->output, error));
    for (size_t i = 0; i < found->root_count; i++) {
        const RootStatus *root = &found->roots[i];
        const char *problem = root->text && root->text->failure ? root->text->failure : root->known->problem;
        if (problem) {
            command_warn("%s", problem);
            call->exit_status = EXIT_ERROR;
        }
    }
    return STATUS_OK;
}

static Status read_age(const Invocation *call, int64_t *age, Error *error) {
    const char *text = option_value(call, "check");
    int64_t now = time(NULL);
    int64_t then = 0;
    if (!text)
        return STATUS_OK;
    // An age is a number and a unit. Dates are moments too.
    const char *unit = text + strspn(text, "0123456789.");
    if (unit > text && *unit && !strpbrk(unit, "0123456789") &&
        query_parse_moment(text, now, &then, error) == STATUS_OK) {
        *age = now - then;
        return STATUS_OK;
    }
    error_set(error, STATUS_BAD_INPUT, "%s is not an age; try 2h or 7d", quoted(text).text);
    return option_blame(call, "check", error);
}

// With --json, standard output is taken.
static Status check(Invocation *call, const StoreStatus *found, int64_t most_age, Error *error) {
    Buffer *faults = &call->output.text;
    if (found->root_count == 0)
        return error_set(error, STATUS_NOT_FOUND, "no snapshot yet in %s; run `warpfind index` first",
                         quoted(call->store).text);
    health_append_faults(faults, found, most_age);
    if (faults->size && call->exit_status == EXIT_DONE)
        call->exit_status = EXIT_NO_MATCH;
    if (option_given(call, "json")) {
        command_warn_lines(buffer_text(faults));
        faults->size = 0;
    }
    return STATUS_OK;
}

static Status run(Invocation *call, Error *error) {
    SearcherOptions searcher;
    int64_t most_age = 0;
    TRY(searching_options(call, &searcher, error));
    TRY(read_age(call, &most_age, error));
    SummaryDepth depth = option_given(call, "all") ? SUMMARY_THOROUGH : SUMMARY_USUAL;
    if (option_given(call, "check") && !option_given(call, "json"))
        depth = SUMMARY_BRIEF;
    StoreStatus found;
    Status status = summary_read(call->store, &searcher.gpu, depth, &found, error);
    if (status == STATUS_OK && depth != SUMMARY_BRIEF)
        status = text_summary_add(&found, error);
    if (status == STATUS_OK && (status = show(call, &found, error)) == STATUS_OK && option_given(call, "check"))
        status = check(call, &found, most_age, error);
    text_summary_free(&found);
    summary_free(&found);
    return status;
}

const Command command_status = {
    .name = "status",
    .summary = "Shows the roots, what was skipped, the server and the GPU.",
    .examples = "warpfind status\n"
                "warpfind status --check 26h || echo stale\n"
                "warpfind status --json | jq '.roots[] | select(.offline).path'\n",
    .options = {options, options_engine, options_store},
    .run = run,
};
