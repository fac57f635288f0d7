#include "base/clock.h"
#include "base/format.h"
#include "base/quote.h"
#include "cli/build_options.h"
#include "refresh/import.h"
#include "store/root.h"

enum { NAME_MAX_SIZE = 255 };

// The words are in the order of ListForm, ListEscape and DateOrder.
static const Option options[] = {
    {"as", 0, "NAME", "its name; replaces an import of that name"},
    {"base", 0, "DIR", "where relative paths start (the list's folder)"},
    {"format", 0, "auto|lines|null|csv|ncdu|dwalk|gpfs|s3", "the list's form"},
    {"columns", 0, "A,B,C", "a table's columns, if it has no header"},
    {"null", '0', NULL, "a NUL ends each row"},
    {"escape", 0, "backslash|percent", "how a GPFS list writes special characters"},
    {"encoding", 0, "NAME", "its encoding, such as cp850 or windows-1251"},
    {"date-order", 0, "dmy|mdy", "how to read a date such as 03/04/2026"},
    {"keep", 0, "DAYS", "days of earlier imports to keep, for diff and --at"},
    {0},
};

static Status check_name(const Invocation *call, const char *name, Error *error) {
    if (!name)
        return error_set(error, STATUS_BAD_INPUT, "the import needs a name; add --as NAME");
    if (*name && strlen(name) <= NAME_MAX_SIZE)
        return STATUS_OK;
    error_set(error, STATUS_BAD_INPUT, "a name has 1 to %d bytes", NAME_MAX_SIZE);
    return option_blame(call, "as", error);
}

static Status read_table_options(const Invocation *call, ListOptions *list, Error *error) {
    list->columns = option_value(call, "columns");
    list->escape = (ListEscape)option_choice(call, "escape", ESCAPE_UNSTATED);
    bool plain = list->form == LIST_AUTO || list->form == LIST_NULL;
    if (list->columns && !plain && list->form != LIST_LINES && list->form != LIST_GPFS)
        return error_set(error, STATUS_BAD_INPUT, "--columns does not go with --format %s, which names its own",
                         option_value(call, "format"));
    if (list->escape != ESCAPE_UNSTATED && list->form != LIST_GPFS)
        return error_set(error, STATUS_BAD_INPUT, "--escape goes only with --format gpfs");
    if (!option_given(call, "null"))
        return STATUS_OK;
    if (!plain)
        return error_set(error, STATUS_BAD_INPUT, "-0 does not go with --format %s", option_value(call, "format"));
    list->form = LIST_NULL;
    return STATUS_OK;
}

static Status run(Invocation *call, Error *error) {
    double started = clock_ms();
    const char *name = option_value(call, "as");
    TRY(check_name(call, name, error));
    ImportRequest request = {call->operands[0], option_value(call, "base")};
    request.list.encoding = option_value(call, "encoding");
    request.list.form = (ListForm)option_choice(call, "format", LIST_AUTO);
    request.list.dates = (DateOrder)option_choice(call, "date-order", DATES_UNSETTLED);
    TRY(build_options_read(call, &request.limits, error));
    TRY(read_table_options(call, &request.list, error));
    uint64_t keep = UINT64_MAX;
    TRY(option_number(call, "keep", KEEP_MAX, &keep, error));
    request.keep = keep <= KEEP_MAX ? (int64_t)keep : -1;

    Import *import = NULL;
    Buffer warnings = {0};
    uint32_t entries = 0;
    Status status = import_read(&request, &import, &warnings, error);
    command_warn_lines(buffer_text(&warnings));
    buffer_free(&warnings);
    if (status == STATUS_OK)
        status = import_publish(import, call->store, name, command_catch_signals(), &entries, error);
    import_free(import);
    if (status == STATUS_OK && call->output.terminal)
        buffer_printf(&call->output.text, "Imported %s %s as %s in %.1f s.\n", format_count(entries).text,
                      entries == 1 ? "entry" : "entries", quoted(name).text, (clock_ms() - started) / 1000);
    return status;
}

const Command command_import = {
    .name = "import",
    .usage = "FILE --as NAME",
    .summary = "Makes a snapshot of a list of paths, a table or an export.",
    .examples = "warpfind import laptop.efu --as laptop\n"
                "ssh nas find /volume1 -print0 | warpfind import - --as nas\n"
                "find /data -printf '%y %s %U %A@ %p\\0' |\n"
                "    warpfind import - -0 --as data --columns type,size,uid,accessed\n"
                "tar -tf backup.tar | warpfind import - --as backup --base /backup\n",
    .options = {options, options_build, options_store},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
