#include "base/format.h"
#include "cli/command.h"
#include "text/summary.h"

static Status run(Invocation *call, Error *error) {
    Pool *pool = pool_create(0);
    Buffer problems = {0};
    VerifyTotals totals;
    Status status = verify_store(call->store, pool, &problems, &totals, error);
    if (status == STATUS_OK)
        status = text_summary_verify(call->store, &problems, &totals, error);
    command_warn_lines(buffer_text(&problems));
    buffer_free(&problems);
    pool_destroy(pool);
    if (status != STATUS_OK)
        return status;
    if (totals.snapshots == 0)
        return error_set(error, STATUS_NOT_FOUND, "there is no snapshot yet; make one with `warpfind index DIR`");
    if (totals.problems > 0)
        call->exit_status = EXIT_ERROR;
    else if (call->output.terminal)
        buffer_printf(&call->output.text, "No damage in %s %s (%s).\n", format_count(totals.snapshots).text,
                      totals.snapshots == 1 ? "snapshot" : "snapshots", format_size((int64_t)totals.bytes).text);
    return STATUS_OK;
}

const Command command_verify = {
    .name = "verify",
    .summary = "Checks every byte of every snapshot, and of the stored text.",
    .examples = "warpfind verify || warpfind refresh\n",
    .options = {options_store},
    .run = run,
};
