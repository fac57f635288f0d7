#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/format.h"
#include "cli/groups.h"
#include "cli/json.h"
#include "cli/no_match.h"
#include "cli/printer.h"
#include "cli/searching.h"
#include "cli/sources.h"
#include "text/document_format.h"

static const Option options[] = {
    {"sort", 's', "KEY[,KEY]", "name, ext, size, modified, ...; -KEY descends"},
    {"limit", 'n', "N", "print at most N matches"},
    {"count", 'c', NULL, "print the number of all matches"},
    {"long", 'l', NULL, "show mode, owner, size and time"},
    {"null", '0', NULL, "end each path with a NUL, for xargs -0"},
    {"json", 0, NULL, "print JSON Lines"},
    {"existing", 'e', NULL, "only what still exists"},
    {"recheck", 0, NULL, "only what still matches, by the disk's metadata"},
    {"at", 0, "WHEN", "search the snapshots of a date or an age"},
    {"fields", 0, "NAME[,NAME]", "what to print: path, size, user, accessed, ...", .repeatable = true},
    {"lines", 0, NULL, "print path:line:text for content: and text:"},
    {"offset", 0, "N", "skip the first N matches"},
    {"csv", 0, NULL, "print CSV, with a header"},
    {"efu", 0, NULL, "print a file list that Everything can open"},
    {"color", 0, "auto|always|never", "colour names and matches; auto, on a terminal"},
    {"explain", 0, NULL, "show how the query is read and run"},
    {"stats", 0, NULL, "print the engine, counts and time on stderr"},
    {0},
};

typedef struct {
    PrinterOptions style;
    uint64_t offset;
    uint64_t limit;
    bool sorted;
    SortOrder order;
    GroupQuery groups;
    RecordFields fields;
} QueryArguments;

static Status check_combination(const Invocation *call, Error *error) {
    static const char *const exclusive[][5] = {{"long", "json", "csv", "efu"},
                                               {"null", "json", "csv", "efu"},
                                               {"count", "group-by", "total", "lines"},
                                               {"count", "usage", "lines"},
                                               {"efu", "group-by", "total"},
                                               {"efu", "usage"},
                                               {"lines", "long", "csv", "efu"},
                                               {"fields", "long", "efu"},
                                               {"fields", "count", "group-by", "total"},
                                               {"fields", "usage"}};
    for (size_t i = 0; i < COUNT_OF(exclusive); i++)
        TRY(option_exclusive(call, exclusive[i], error));
    return STATUS_OK;
}

// A long listing as the configured default is for people, and leaves scripts their plain paths.
static PrintFormat format_of(const Invocation *call) {
    if (option_given(call, "json"))
        return PRINT_JSON;
    if (option_given(call, "csv"))
        return PRINT_CSV;
    if (option_given(call, "efu"))
        return PRINT_EFU;
    const GivenOption *long_listing = option_find(call, "long");
    if (option_given(call, "fields") && !option_given(call, "lines") && (!long_listing || long_listing->setting))
        return PRINT_TABBED;
    bool for_people = call->output.terminal && !option_given(call, "lines");
    return long_listing && (!long_listing->setting || for_people) ? PRINT_LONG : PRINT_PATHS;
}

static Status read_query_arguments(const Invocation *call, QueryArguments *asked, Error *error) {
    TRY(check_combination(call, error));
    *asked =
        (QueryArguments){.style = {format_of(call), option_given(call, "null"), .lines = option_given(call, "lines")},
                         .limit = UINT64_MAX};
    TRY(option_number(call, "offset", UINT64_MAX, &asked->offset, error));
    TRY(option_number(call, "limit", UINT64_MAX, &asked->limit, error));
    size_t position = 0;
    for (const char *names; (names = option_next(call, "fields", &position));)
        if (record_fields_parse(names, &asked->fields, error) != STATUS_OK)
            return option_blame(call, "fields", error);
    if (asked->style.format != PRINT_JSON)
        TRY(option_exclusive(call, (const char *const[]){"lines", "fields", NULL}, error));
    asked->style.fields = &asked->fields;
    const char *keys = option_value(call, "sort");
    asked->sorted = keys != NULL;
    if (keys && query_parse_order(keys, &asked->order, error) != STATUS_OK)
        return option_blame(call, "sort", error);
    return groups_read_options(call, asked->offset, asked->limit, &asked->groups, error);
}

static Status print_count(Output *output, Search *search, Error *error) {
    uint64_t count = 0;
    TRY(search_count(search, &count, error));
    format_append_number(&output->text, (int64_t)count);
    buffer_append_byte(&output->text, '\n');
    return search_status(search, error);
}

static Status print_groups(Invocation *call, Search *search, const QueryArguments *asked, Error *error) {
    GroupReport report;
    TRY(search_groups(search, &asked->groups, &report, error));
    Status status = groups_print(call, &(GroupListing){&asked->groups, &report, asked->offset}, error);
    group_report_free(&report);
    return status;
}

static Status print_hits(Output *output, Search *search, const QueryArguments *asked, Error *error) {
    Printer *printer = NULL;
    TRY(printer_open(output, &asked->style, &printer, error));
    uint64_t printed;
    Status status = printer_print(printer, search, asked->offset, asked->limit, &printed, error);
    printer_close(printer);
    return status;
}

static Status print_stats(const Search *search, double started, Error *error) {
    SearchProgress progress = search_progress(search);
    char milliseconds[32];
    snprintf(milliseconds, sizeof milliseconds, "%.3f", clock_ms() - started);
    Buffer line = {0};
    json_open(&line, NULL, '{');
    json_string(&line, "engine", progress.on_gpu ? "gpu" : "cpu");
    json_bool(&line, "server", progress.on_server);
    json_number(&line, "entries", (int64_t)progress.entries);
    json_number(&line, "matches", (int64_t)progress.matches);
    if (!progress.complete)
        json_bool(&line, "complete", false);
    json_literal(&line, "ms", milliseconds);
    json_close(&line, '}');
    buffer_append_byte(&line, '\n');
    Status status = buffer_status(&line, error);
    if (status == STATUS_OK)
        status = file_write_all(STDERR_FILENO, line.data, line.size, "standard error", error);
    buffer_free(&line);
    return status;
}

// An empty page does not say whether anything matched, so a filtered search may have to look further.
static Status conclude(Invocation *call, Search *search, const Plan *plan, Error *error) {
    SearchProgress progress = search_progress(search);
    for (; progress.matches == 0 && !progress.complete; progress = search_progress(search))
        TRY(search_advance(search, error));
    if (progress.matches == 0) {
        TRY(search_status(search, error));
        call->exit_status = EXIT_NO_MATCH;
    }
    TRY(output_flush(&call->output, error));
    if (progress.unreadable)
        command_warn("%s %s could not be read", format_count(progress.unreadable).text,
                     progress.unreadable == 1 ? "file" : "files");
    if (progress.lacks_pdftotext)
        command_warn(PDFTOTEXT_MISSING);
    if (progress.text_is_partial && !progress.matches)
        command_warn("the text of some files could not be read in full; `warpfind status` lists them");
    if (plan_has_text(plan) && !progress.matches && call->output.terminal)
        command_warn("text: passes over clutter, such as hidden and git-ignored files; content: reads those too");
    if (progress.documents)
        command_warn("content: cannot see the words of %s %s, such as PDFs and compressed files; text: can",
                     format_count(progress.documents).text, progress.documents == 1 ? "document" : "documents");
    return STATUS_OK;
}

static Status answer(Invocation *call, Search *search, const QueryArguments *asked, Error *error) {
    Output *output = &call->output;
    if (option_given(call, "explain")) {
        plan_explain(&output->text, asked->style.plan, search_progress(search).on_gpu);
        return STATUS_OK;
    }
    if (option_given(call, "count"))
        TRY(print_count(output, search, error));
    else if (groups_are_wanted(call))
        TRY(print_groups(call, search, asked, error));
    else
        TRY(print_hits(output, search, asked, error));
    return conclude(call, search, asked->style.plan, error);
}

// A plan that reads access times has had this warning.
static void warn_of_idle_groups(const GroupQuery *groups, const Plan *plan, const StoreView *view) {
    Buffer warnings = {0};
    for (uint32_t i = 0; i < groups->key_count && !warnings.size; i++) {
        if (groups->keys[i].field == GROUP_IDLE && !plan_reads_column(plan, COLUMN_ACCESSED))
            search_append_noatime_warnings(&warnings, view);
    }
    command_warn_lines(buffer_text(&warnings));
    buffer_free(&warnings);
}

static Status run(Invocation *call, Error *error) {
    double started = clock_ms();
    QueryArguments asked;
    TRY(read_query_arguments(call, &asked, error));
    Plan *plan = NULL;
    TRY(searching_compile(call, asked.sorted ? &asked.order : NULL, &plan, error));
    // As a default, --lines is for the queries that have lines.
    if (asked.style.lines && option_find(call, "lines")->setting)
        asked.style.lines = plan_has_content(plan);
    Searching searching = {0};
    SearchOptions search_options = {.existing = option_given(call, "existing"),
                                    .recheck = option_given(call, "recheck"),
                                    .paths_only =
                                        asked.style.format == PRINT_PATHS && !call->output.color && !asked.style.lines};
    Status status = asked.style.lines && !plan_has_content(plan)
                        ? error_set(error, STATUS_BAD_INPUT, "--lines needs a term such as content:TEXT")
                        : searching_start(call, plan, &search_options, &searching, error);
    if (status == STATUS_OK) {
        asked.style.plan = plan;
        asked.style.pool = searcher_pool(searching.searcher);
        warn_of_idle_groups(&asked.groups, plan, searching.view);
        status = answer(call, searching.search, &asked, error);
    }
    if (status == STATUS_OK && option_given(call, "stats"))
        status = print_stats(searching.search, started, error);
    if (status == STATUS_OK && call->exit_status == EXIT_NO_MATCH)
        no_match_explain(call, &searching, &search_options);
    searching_close(&searching);
    free(plan);
    return status;
}

const Command command_query = {
    .name = "query",
    .usage = "[TERM...]",
    .summary = "Prints the files that match. `wf` is short for it.",
    .examples = "wf invoice 'pdf|odt' in:~/Documents\n"
                "wf -l type:file 'size:>100M' modified:7d --sort -size -n 20\n"
                "wf -0 '*.log' 'modified:>1y' | xargs -0 du -ch\n",
    .options = {options, options_groups, options_terms, options_sources, options_engine, options_store},
    .max_operands = OPERANDS_ANY,
    .run = run,
};
