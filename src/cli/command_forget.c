#include "cli/command.h"
#include "store/forget.h"

static Status run(Invocation *call, Error *error) {
    return forget_roots(call->store, call->operands, call->operand_count, &call->details, error);
}

const Command command_forget = {
    .name = "forget",
    .usage = "ROOT...",
    .summary = "Drops a root or an import, named by path, name or id.",
    .examples = "warpfind forget /mnt/old-backup\n",
    .options = {options_store},
    .min_operands = 1,
    .max_operands = OPERANDS_ANY,
    .run = run,
};
