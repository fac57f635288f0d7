#include <stdlib.h>

#include "base/file.h"
#include "base/quote.h"
#include "cli/index_request.h"
#include "cli/refreshing.h"
#include "cli/upkeep.h"

static const Option options[] = {
    {"dry-run", 'n', NULL, "only say what would be done"},
    {"undo", 0, NULL, "remove the service or the cron line"},
    {0},
};

// The first row serves a shell that is none of these.
static const struct {
    const char *name;
    const char *start_up_file;
} shells[] = {{"bash", "~/.bashrc"}, {"zsh", "~/.zshrc"}, {"fish", "~/.config/fish/config.fish"}};

static size_t find_shell(void) {
    const char *path = getenv("SHELL");
    const char *slash = path ? strrchr(path, '/') : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(shells); i++)
        if (strcmp(slash + 1, shells[i].name) == 0)
            return i;
    return 0;
}

static Status append_shell_line(Buffer *out, Error *error) {
    size_t shell = find_shell();
    char *companion;
    TRY(file_companion("../../share/warpfind/shell", &companion, error));
    Buffer file = {0};
    Status status = file_append_resolved(&file, companion, error);
    buffer_printf(&file, "/key-bindings.%s", shells[shell].name);
    buffer_printf(
        out, "Alt-W can insert a path in your shell, and Alt-J change to a folder.\nFor those, add to %s:\n    source ",
        shells[shell].start_up_file);
    quote_append_word(out, buffer_text(&file));
    buffer_append_byte(out, '\n');
    buffer_free(&file);
    free(companion);
    return status;
}

static Status tell_of_index(Invocation *call, const IndexRequest *request, Error *error) {
    Buffer home = {0};
    Status status = file_append_home(&home, error);
    buffer_printf(&call->output.text, "Would index %s%s into %s.\n", quoted(buffer_string(&home)).text,
                  request->options.text ? ", with the text of its documents," : "", quoted(call->store).text);
    buffer_free(&home);
    return status;
}

static Status index_home(Invocation *call, Error *error) {
    Arena memory = {0};
    IndexRequest request;
    Status status = index_request_for_home(call->config, true, &memory, &request, error);
    if (status == STATUS_OK)
        status = option_given(call, "dry-run") ? tell_of_index(call, &request, error)
                                               : refreshing_run(call, &request, error);
    arena_free(&memory);
    return status;
}

static Status run(Invocation *call, Error *error) {
    Buffer *out = &call->output.text;
    bool dry_run = option_given(call, "dry-run");
    if (option_given(call, "undo")) {
        TRY(upkeep_remove(call->store, dry_run, out, error));
        buffer_append_string(out, ".\nThe index stays; `warpfind forget ~` removes it.\n");
        return STATUS_OK;
    }
    TRY(index_home(call, error));
    if (call->exit_status == EXIT_ERROR)
        return STATUS_OK;
    TRY(append_shell_line(out, error));
    TRY(output_flush(&call->output, error));
    TRY(upkeep_install(call->store, dry_run, out, error));
    buffer_append_string(out, ".\n");
    return STATUS_OK;
}

const Command command_setup = {
    .name = "setup",
    .summary = "Indexes the home folder with its text, and keeps it current.",
    .examples = "warpfind setup --dry-run\n"
                "warpfind setup\n",
    .options = {options, options_store},
    .run = run,
};
