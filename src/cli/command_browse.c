#include <signal.h>
#include <unistd.h>

#include "cli/index_request.h"
#include "cli/searching.h"
#include "cli/sources.h"
#include "cli/upkeep.h"
#include "store/files.h"
#include "tui/browser.h"

enum { EXIT_BY_SIGNAL = 128 };

static const Option own_options[] = {
    {"pick", 0, NULL, "Enter prints the chosen paths and exits"},
    {"null", '0', NULL, "end each of them with a NUL"},
    {"sort", 's', "KEY[,KEY]", "the first order, as for query"},
    {"view", 0, "files|changes|duplicates|usage", "the first view"},
    {"group-by", 0, "KEY[,KEY]", "open on usage, with these groups"},
    {"preview", 0, "auto|yes|no", "auto shows it from 140 columns on"},
    {"mouse", 0, "yes|no", "no leaves the mouse to the terminal"},
    {"history", 0, "yes|no", "remember queries, and which files were opened"},
    {"auto-refresh", 0, "yes|no", "refresh old snapshots, and what actions change"},
    {"opener", 0, "PROGRAM", "what opens files, if not xdg-open"},
    {"editor", 0, "PROGRAM", "what edits them, if not $VISUAL or $EDITOR"},
    {"pager", 0, "PROGRAM", "what pages them, if not $PAGER"},
    {"previewer", 0, "PROGRAM", "what prints a file's preview"},
    {"keys", 0, NULL, "print the keys, as the configuration has them"},
    {0},
};

static Status read_options(const Invocation *call, BrowserOptions *options, Error *error) {
    *options = (BrowserOptions){
        .config = call->config,
        .view = option_value(call, "view"),
        .preview = (PreviewChoice)option_choice(call, "preview", PREVIEW_IF_WIDE),
        .pick = option_given(call, "pick"),
        .match_path = option_given(call, "match-path"),
        .mouse = option_choice(call, "mouse", 0) == 0,
        .history = option_choice(call, "history", 0) == 0,
        .auto_refresh = option_choice(call, "auto-refresh", 0) == 0,
        .opener = option_value(call, "opener"),
        .editor = option_value(call, "editor"),
        .pager = option_value(call, "pager"),
        .previewer = option_value(call, "previewer"),
        .request_home = index_request_for_home,
        .keep_current = upkeep_install,
    };
    const char *sort = option_value(call, "sort");
    if (sort && query_parse_order(sort, &options->order, error) != STATUS_OK)
        return option_blame(call, "sort", error);
    GroupQuery groups = {0};
    const char *keys = option_value(call, "group-by");
    if (keys && group_keys_parse(keys, &groups, error) != STATUS_OK)
        return option_blame(call, "group-by", error);
    memcpy(options->grouping.keys, groups.keys, sizeof groups.keys);
    options->grouping.key_count = groups.key_count;
    if (keys && !option_find(call, "group-by")->setting)
        options->view = "usage";
    TRY(searching_options(call, &options->searcher, error));
    options->searcher.store = call->store;
    if (!options->pick && !isatty(STDOUT_FILENO))
        return error_set(error, STATUS_FAILED,
                         "the browser needs a terminal; use 'warpfind query' to print matches, or --pick to choose");
    return STATUS_OK;
}

static Status print_picked(Invocation *call, Text picked, Error *error) {
    if (option_given(call, "null"))
        return output_write(&call->output, picked, error);
    for (const char *path = picked.data; path < picked.data + picked.size; path += strlen(path) + 1) {
        output_append_path(&call->output, text_of(path));
        buffer_append_byte(&call->output.text, '\n');
    }
    return output_flush(&call->output, error);
}

static Status browse(Invocation *call, const BrowserOptions *options, Error *error) {
    BrowserOutcome outcome = {0};
    Status status = browser_run(options, &outcome, error);
    if (status == STATUS_OK && outcome.picked.size)
        status = print_picked(call, buffer_text(&outcome.picked), error);
    else if (outcome.signal || options->pick)
        call->exit_status = EXIT_BY_SIGNAL + (outcome.signal ? outcome.signal : SIGINT);
    buffer_free(&outcome.picked);
    if (!outcome.threads_remain)
        return status;
    // Neither main() nor the exit handlers of the CUDA runtime may free what those threads use.
    if (status != STATUS_OK)
        command_warn("%s", error->message);
    _exit(status == STATUS_OK ? call->exit_status : EXIT_ERROR);
}

// Before the browser takes the terminal, which ssh may need. It reads a store by itself, and says if that is damaged.
static Status open_peers(Invocation *call, BrowserOptions *options, Error *error) {
    TRY(sources_open_named(call, &call->view, error));
    if (!call->view && !files_hold_snapshot(call->store))
        TRY(sources_open_default(call, &call->view, error));
    options->peers = call->view;
    return STATUS_OK;
}

static Status run(Invocation *call, Error *error) {
    if (option_given(call, "keys"))
        return browser_append_keys(&call->output.text, call->config, error);
    BrowserOptions options;
    TRY(read_options(call, &options, error));
    Buffer query = {0};
    searching_append_terms(&query, call);
    options.query = buffer_string(&query);
    Status status = buffer_status(&query, error);
    if (status == STATUS_OK)
        status = open_peers(call, &options, error);
    if (status == STATUS_OK)
        status = browse(call, &options, error);
    buffer_free(&query);
    return status;
}

const Command command_browse = {
    .name = "browse",
    .usage = "[TERM...]",
    .summary = "Searches as you type. F1 lists the query language and the keys.",
    .examples = "warpfind browse kind:video\n"
                "vim \"$(wf --pick)\"\n",
    .options = {own_options, options_terms, options_sources, options_engine, options_store},
    .max_operands = OPERANDS_ANY,
    .run = run,
};
