#include "cli/build_options.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/format.h"
#include "base/quote.h"
#include "query/query.h"

const Option options_build[] = {
    {"memory", 0, "SIZE", "the most that the build may take"},
    {"scratch", 0, "DIR", "where the rest goes (the store)"},
    {0},
};

static Status read_memory(const char *text, uint64_t *memory, Error *error) {
    TRY(query_parse_size(text, memory, error));
    if (*memory < SCRATCH_MIN_MEMORY)
        return error_set(error, STATUS_BAD_INPUT, "it must be %s or more", format_size(SCRATCH_MIN_MEMORY).text);
    return STATUS_OK;
}

// Otherwise a mistake would show only hours into a crawl.
static Status check_folder(const char *folder, Error *error) {
    struct stat facts;
    int code = stat(folder, &facts) == 0 ? 0 : errno;
    if (!code && !S_ISDIR(facts.st_mode))
        code = ENOTDIR;
    if (!code && access(folder, W_OK | X_OK) != 0)
        code = errno;
    return code ? error_system(error, code, "cannot write to %s", quoted(folder).text) : STATUS_OK;
}

Status build_options_read(const Invocation *call, ScratchLimits *limits, Error *error) {
    const char *memory = option_value(call, "memory");
    const char *folder = option_value(call, "scratch");
    *limits = (ScratchLimits){.folder = folder ? folder : call->store};
    if (memory && read_memory(memory, &limits->memory, error) != STATUS_OK)
        return option_blame(call, "memory", error);
    if (folder && check_folder(folder, error) != STATUS_OK)
        return option_blame(call, "scratch", error);
    return STATUS_OK;
}
