#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/build_options.h"
#include "cli/refreshing.h"
#include "store/restore.h"
#include "store/store.h"

// From ioprio_set(2), which the C library does not wrap.
enum { IO_WHO_PROCESS = 1, IO_IDLE_CLASS = 3 << 13 };

enum { LOWEST_PRIORITY = 19 };

// Before any thread or helper starts, as they inherit both. A refusal only makes the run less polite.
static void yield_to_others(void) {
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    syscall(SYS_ioprio_set, IO_WHO_PROCESS, 0, IO_IDLE_CLASS);
}

static const Option options[] = {
    {"restore", 0, NULL, "take a damaged ROOT back to a sound snapshot"},
    {0},
};

static Status restore(const Invocation *call, Error *error) {
    if (call->operand_count == 0)
        return error_set(error, STATUS_BAD_INPUT, "--restore needs a root; `warpfind status` shows which are damaged");
    Buffer report = {0};
    Status status = restore_roots(call->store, call->operands, call->operand_count, &report, error);
    if (!option_given(call, "quiet"))
        command_warn_lines(buffer_text(&report));
    buffer_free(&report);
    return status;
}

static Status run(Invocation *call, Error *error) {
    TRY(option_exclusive(call, (const char *const[]){"restore", "resume", NULL}, error));
    if (option_given(call, "restore"))
        return restore(call, error);
    if (option_given(call, "quiet") && store_is_locked_away(call->store)) {
        call->exit_status = EXIT_LEFT_ALONE;
        return STATUS_OK;
    }
    if (!isatty(STDOUT_FILENO) && !isatty(STDERR_FILENO))
        yield_to_others();
    return refreshing_run(call, NULL, error);
}

const Command command_refresh = {
    .name = "refresh",
    .usage = "[ROOT|DIR...]",
    .summary = "Snapshots the roots again: all, those named, or only a DIR of one.",
    .examples = "warpfind refresh\n"
                "warpfind refresh /mnt/backup ~/Downloads\n",
    .options = {options, options_refreshing, options_build, options_store},
    .max_operands = OPERANDS_ANY,
    .run = run,
};
