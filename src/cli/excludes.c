#include "cli/excludes.h"

#include "base/file.h"
#include "base/quote.h"
#include "query/exclude_set.h"

// The folders to index.
typedef struct {
    const char *const *typed;
    const char **real;
    size_t count;
} NamedFolders;

static Status resolve_folders(NamedFolders *folders, Arena *strings, Buffer *scratch, Error *error) {
    if (!(folders->real = (const char **)arena_allocate(strings, folders->count * sizeof *folders->real)))
        return error_no_memory(error);
    for (size_t i = 0; i < folders->count; i++) {
        scratch->size = 0;
        TRY(file_append_resolved(scratch, folders->typed[i], error));
        if (!(folders->real[i] = arena_copy(strings, buffer_text(scratch))))
            return error_no_memory(error);
    }
    return STATUS_OK;
}

// In `index link --exclude link/Private`, no real path ends in link/Private.
static bool starts_at_linked_folder(const char *glob, const NamedFolders *folders) {
    for (size_t i = 0; glob[0] != '/' && i < folders->count; i++) {
        const char *typed = folders->typed[i] + (strncmp(folders->typed[i], "./", 2) == 0 ? 2 : 0);
        size_t size = strlen(typed);
        while (size && typed[size - 1] == '/')
            size--;
        size_t real_size = strlen(folders->real[i]);
        const char *ending = real_size > size ? folders->real[i] + real_size - size : NULL;
        bool ends_as_typed = ending && ending[-1] == '/' && strncmp(ending, typed, size) == 0;
        if (size && strncmp(glob, typed, size) == 0 && glob[size] == '/' && typed[0] != '~' && !ends_as_typed)
            return true;
    }
    return false;
}

static Status warn_of_doubt(const char *glob, const NamedFolders *folders, Buffer *scratch, Error *error) {
    scratch->size = 0;
    TRY(exclude_set_append_resolved(scratch, glob, error));
    const char *doubt = exclude_set_doubt(buffer_string(scratch), folders->real, folders->count);
    if (doubt)
        command_warn("the exclude %s will hardly match anything: %s", quoted(glob).text, doubt);
    return STATUS_OK;
}

static Status read_globs(const Invocation *call, Arena *strings, Buffer *scratch, RootOptions *options, Error *error) {
    static const char *const home[] = {"~"};
    NamedFolders folders = {call->operand_count ? call->operands : home, NULL, max_u64(call->operand_count, 1)};
    const char **globs = (const char **)arena_allocate(strings, 2 * call->option_count * sizeof *globs);
    if (!globs)
        return error_no_memory(error);
    options->excludes = globs;
    TRY(resolve_folders(&folders, strings, scratch, error));
    size_t position = 0;
    for (const char *glob; (glob = option_next(call, "exclude", &position));) {
        globs[options->exclude_count++] = glob;
        // The configuration's excludes serve every root, so they need not fit this one.
        if (!call->options[position - 1].setting)
            TRY(warn_of_doubt(glob, &folders, scratch, error));
        if (!starts_at_linked_folder(glob, &folders))
            continue;
        scratch->size = 0;
        buffer_printf(scratch, "./%s", glob);
        if (scratch->failed || !(globs[options->exclude_count++] = arena_copy(strings, buffer_text(scratch))))
            return error_no_memory(error);
    }
    return STATUS_OK;
}

Status excludes_read(const Invocation *call, Arena *strings, RootOptions *options, Error *error) {
    if (!option_given(call, "exclude"))
        return STATUS_OK;
    Buffer scratch = {0};
    Status status = read_globs(call, strings, &scratch, options, error);
    buffer_free(&scratch);
    return status;
}
