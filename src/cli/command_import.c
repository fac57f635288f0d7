#include "base/clock.h"
#include "base/format.h"
#include "base/quote.h"
#include "cli/build_options.h"
#include "refresh/import.h"

enum { NAME_MAX_SIZE = 255 };

// The words are in the order of ListForm and DateOrder.
static const Option options[] = {
    {"as", 0, "NAME", "its name; replaces an import of that name"},
    {"base", 0, "DIR", "where relative paths start (the list's folder)"},
    {"format", 0, "auto|lines|null|csv", "the list's form, if it is misjudged"},
    {"encoding", 0, "NAME", "its encoding, such as cp850 or windows-1251"},
    {"date-order", 0, "dmy|mdy", "how to read a date such as 03/04/2026"},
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

static Status run(Invocation *call, Error *error) {
    double started = clock_ms();
    const char *name = option_value(call, "as");
    TRY(check_name(call, name, error));
    ImportRequest request = {call->operands[0], option_value(call, "base")};
    request.list.encoding = option_value(call, "encoding");
    request.list.form = (ListForm)option_choice(call, "format", LIST_AUTO);
    request.list.dates = (DateOrder)option_choice(call, "date-order", DATES_UNSETTLED);
    TRY(build_options_read(call, &request.limits, error));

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
    .summary = "Makes a snapshot of a list of files: paths, CSV or EFU.",
    .examples = "warpfind import laptop.efu --as laptop\n"
                "ssh nas find /volume1 -print0 | warpfind import - --as nas\n"
                "tar -tf backup.tar | warpfind import - --as backup --base /backup\n",
    .options = {options, options_build, options_store},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
