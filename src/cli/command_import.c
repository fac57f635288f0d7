#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/format.h"
#include "base/quote.h"
#include "cli/command.h"
#include "import/list.h"
#include "store/publish.h"
#include "store/root.h"

enum { NAME_MAX_SIZE = 255 };

// The words are in the order of ListForm and DateOrder.
static const Option options[] = {
    {"as", 0, "NAME", "its name; replaces an import of that name"},
    {"base", 0, "DIR", "where relative paths start (the list's folder)"},
    {"format", 0, "auto|lines|null|csv", "the list's form, if it is misjudged"},
    {"encoding", 0, "NAME", "its encoding, such as cp850 or windows-1251"},
    {"date-order", 0, "dmy|mdy", "how to read a date such as 03/04/2026", true},
    {0},
};

typedef struct {
    ListOptions list;
    Quoted list_name;
    Buffer base;
    Buffer metadata;
    Buffer warnings;
    Builder *builder;
    Pool *pool;
    Publication *publication;
} Import;

static Status check_name(const Invocation *call, const char *name, Error *error) {
    if (!name)
        return error_set(error, STATUS_BAD_INPUT, "the import needs a name; add --as NAME");
    if (*name && strlen(name) <= NAME_MAX_SIZE)
        return STATUS_OK;
    error_set(error, STATUS_BAD_INPUT, "a name has 1 to %d bytes", NAME_MAX_SIZE);
    return option_blame(call, "as", error);
}

// A pipe has no folder of its own, whether it is called - or /dev/fd/63.
static Status find_base(const Invocation *call, Import *import, Error *error) {
    const char *given = option_value(call, "base");
    if (given && list_is_windows_path(text_of(given))) {
        buffer_append_string(&import->base, given);
        return buffer_status(&import->base, error);
    }
    if (given)
        return file_append_resolved(&import->base, given, error);
    const char *file = call->operands[0];
    const char *slash = strrchr(file, '/');
    struct stat facts;
    if (!slash || strcmp(file, "/dev/stdin") == 0 || fstat(import->list.fd, &facts) != 0 || !S_ISREG(facts.st_mode))
        return file_append_resolved(&import->base, ".", error);
    char *folder = strndup(file, (size_t)(slash - file) + 1);
    Status status = folder ? file_append_resolved(&import->base, folder, error) : error_no_memory(error);
    free(folder);
    return status;
}

static Status open_list(const Invocation *call, Import *import, Error *error) {
    const char *file = call->operands[0];
    bool piped = strcmp(file, "-") == 0;
    import->list_name = piped ? (Quoted){"standard input"} : quoted(file);
    import->list.fd = piped ? STDIN_FILENO : open(file, O_RDONLY | O_CLOEXEC);
    if (import->list.fd < 0)
        return error_system(error, errno, "cannot open %s", import->list_name.text);
    TRY(find_base(call, import, error));
    import->list.name = import->list_name.text;
    import->list.base = buffer_string(&import->base);
    import->list.encoding = option_value(call, "encoding");
    import->list.form = (ListForm)option_choice(call, "format", LIST_AUTO);
    import->list.dates = (DateOrder)option_choice(call, "date-order", DATES_UNSETTLED);
    return STATUS_OK;
}

static Status read_list(Import *import, Error *error) {
    TRY(builder_create(BUILDER_DERIVE, &import->builder, error));
    BuilderInput *entries = builder_input(import->builder);
    if (!entries)
        return error_no_memory(error);
    PathTree *tree = NULL;
    TRY(path_tree_create(entries, NO_ID, &tree, error));
    Status status = list_read(&import->list, tree, &import->warnings, error);
    path_tree_destroy(tree);
    command_warn_lines(buffer_text(&import->warnings));
    return status;
}

static Status import_list(Invocation *call, Import *import, Error *error) {
    double started = clock_ms();
    const char *name = option_value(call, "as");
    TRY(check_name(call, name, error));
    TRY(open_list(call, import, error));
    TRY(read_list(import, error));

    root_append_import_metadata(&import->metadata, name);
    TRY(buffer_status(&import->metadata, error));
    SnapshotLabel label = {.crawled = time(NULL), .metadata = buffer_text(&import->metadata)};
    // Until now there was nothing to clear up after a signal.
    const Cancel *cancel = command_catch_signals();
    TRY(publish_begin(call->store, &import->publication, error));
    import->pool = pool_create(0);
    SnapshotOutput output = publish_output(import->publication, import->pool, cancel);
    uint32_t entries = 0;
    TRY(builder_finish(import->builder, &label, &output, &entries, error));
    TRY(publish_import(import->publication, error));
    if (call->output.terminal)
        buffer_printf(&call->output.text, "Imported %s %s as %s in %.1f s.\n", format_count(entries).text,
                      entries == 1 ? "entry" : "entries", quoted(name).text, (clock_ms() - started) / 1000);
    return STATUS_OK;
}

static Status run(Invocation *call, Error *error) {
    Import import = {.list.fd = -1};
    Status status = import_list(call, &import, error);
    publish_end(import.publication);
    builder_destroy(import.builder);
    pool_destroy(import.pool);
    if (import.list.fd != STDIN_FILENO)
        file_close(&import.list.fd);
    buffer_free(&import.base);
    buffer_free(&import.metadata);
    buffer_free(&import.warnings);
    return status;
}

const Command command_import = {
    .name = "import",
    .usage = "FILE --as NAME",
    .summary = "Makes a snapshot of a list of files: paths, CSV or EFU.",
    .examples = "warpfind import laptop.efu --as laptop\n"
                "ssh nas find /volume1 -print0 | warpfind import - --as nas\n"
                "tar -tf backup.tar | warpfind import - --as backup --base /backup\n",
    .options = {options, options_store},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
