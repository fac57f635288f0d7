#include <stdlib.h>

#include "base/format.h"
#include "cli/printer.h"
#include "cli/searching.h"
#include "cli/sources.h"
#include "query/locate.h"

static const Option options[] = {
    {"basename", 'b', NULL, "match the name alone"},
    {"wholename", 'w', NULL, "match the whole path, which is the default"},
    {"ignore-case", 'i', NULL, "ignore case"},
    {"regexp", 'r', NULL, "patterns are POSIX basic regular expressions"},
    {"regex", 0, NULL, "patterns are POSIX extended regular expressions"},
    {"count", 'c', NULL, "print the number of matches"},
    {"limit", 'l', "N", "stop after N matches"},
    {"limit", 'n', "N", "the same"},
    {"existing", 'e', NULL, "only what still exists"},
    {"null", '0', NULL, "end each path with a NUL, for xargs -0"},
    {"literal", 'N', NULL, "never quote a path, even on a terminal"},
    {"database", 'd', "DIR[:DIR]", "search these stores", .repeatable = true},
    {"all", 'A', NULL, "match every pattern, which is the default"},
    {0},
};

typedef struct {
    Invocation *call;
    const Plan *plan;
    uint64_t limit;
    uint64_t found;
    bool met_problems; // in a store before the last
} Locating;

static LocateOptions locate_options(const Invocation *call) {
    const GivenOption *basename = option_find(call, "basename");
    const GivenOption *wholename = option_find(call, "wholename");
    LocateSyntax syntax = option_given(call, "regexp") ? LOCATE_BASIC : LOCATE_PLAIN;
    return (LocateOptions){.syntax = option_given(call, "regex") ? LOCATE_EXTENDED : syntax,
                           .ignore_case = option_given(call, "ignore-case"),
                           .on_name = basename && (!wholename || wholename < basename)};
}

// With -e, files are looked at only until the limit is reached.
static Status count_matches(Search *search, uint64_t limit, uint64_t *count, Error *error) {
    SearchProgress progress = search_progress(search);
    for (; !progress.complete && progress.matches < limit; progress = search_progress(search))
        TRY(search_advance(search, error));
    *count = min_u64(progress.matches, limit);
    return STATUS_OK;
}

static Status print_matches(Invocation *call, const Searching *searching, uint64_t limit, uint64_t *count,
                            Error *error) {
    PrinterOptions style = {PRINT_PATHS, option_given(call, "null"), .pool = searcher_pool(searching->searcher)};
    Printer *printer = NULL;
    TRY(printer_open(&call->output, &style, &printer, error));
    Status status = printer_print(printer, searching->search, 0, limit, count, error);
    printer_close(printer);
    return status;
}

static Status search_store(Locating *locating, const char *folder, Error *error) {
    Invocation *call = locating->call;
    if (folder) {
        if (call->view)
            command_warn_lines(call->view->problems);
        locating->met_problems |= call->view && call->view->problems.size;
        view_close(call->view);
        call->view = NULL;
        free(call->store);
        call->store = NULL;
        TRY(store_locate(folder, &call->store, error));
    }
    uint64_t limit = locating->limit - locating->found;
    uint64_t count = 0;
    Searching searching = {0};
    SearchOptions search_options = {.existing = option_given(call, "existing"), .paths_only = true};
    Status status = searching_start(call, locating->plan, &search_options, &searching, error);
    if (status == STATUS_OK && option_given(call, "count"))
        status = count_matches(searching.search, limit, &count, error);
    else if (status == STATUS_OK)
        status = print_matches(call, &searching, limit, &count, error);
    if (status == STATUS_OK)
        status = search_status(searching.search, error);
    searching_close(&searching);
    locating->found += count;
    return status;
}

// Colons part the stores, and a backslash escapes. An empty one is skipped.
static Status search_stores(Locating *locating, const char *list, Error *error) {
    Buffer folder = {0};
    Status status = STATUS_OK;
    do {
        for (folder.size = 0; *list && *list != ':'; list++) {
            list += list[0] == '\\' && list[1];
            buffer_append_byte(&folder, *list);
        }
        const char *name = buffer_string(&folder);
        status = buffer_status(&folder, error);
        if (status == STATUS_OK && *name)
            status = search_store(locating, name, error);
    } while (status == STATUS_OK && *list++);
    buffer_free(&folder);
    return status;
}

static Status answer(Locating *locating, Error *error) {
    Invocation *call = locating->call;
    if (!option_given(call, "database"))
        TRY(search_store(locating, NULL, error));
    size_t position = 0;
    for (const char *list; (list = option_next(call, "database", &position));)
        TRY(search_stores(locating, list, error));
    if (option_given(call, "count")) {
        format_append_number(&call->output.text, (int64_t)locating->found);
        buffer_append_byte(&call->output.text, '\n');
    }
    call->exit_status = locating->found && !locating->met_problems ? EXIT_DONE : EXIT_NO_MATCH;
    return STATUS_OK;
}

static Status run(Invocation *call, Error *error) {
    Locating locating = {call, .limit = UINT64_MAX};
    TRY(option_number(call, "limit", UINT64_MAX, &locating.limit, error));
    if (!locating.limit) {
        error_set(error, STATUS_BAD_INPUT, "the limit must be at least 1");
        return option_blame(call, "limit", error);
    }
    call->output.color = false;
    call->output.terminal &= !option_given(call, "literal");
    LocateOptions asked = locate_options(call);
    Plan *plan = NULL;
    TRY(locate_compile(call->operands, call->operand_count, &asked, &plan, error));
    locating.plan = plan;
    Status status = answer(&locating, error);
    free(plan);
    return status;
}

const Command command_locate = {
    .name = "locate",
    .usage = "PATTERN...",
    .summary = "Searches with plocate's flags, patterns and exit status.",
    .examples = "warpfind locate -i readme share/doc\n"
                "warpfind locate -b --regex '^lib.*\\.so$'\n",
    .options = {options, options_sources, options_engine, options_store},
    .min_operands = 1,
    .max_operands = OPERANDS_ANY,
    .error_status = EXIT_NO_MATCH,
    .as_plocate = true,
    .run = run,
};
