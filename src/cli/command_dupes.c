#include <stdio.h>
#include <stdlib.h>

#include "base/format.h"
#include "base/quote.h"
#include "cli/json.h"
#include "cli/printer.h"
#include "cli/progress.h"
#include "cli/record.h"
#include "cli/searching.h"
#include "compare/dupes.h"

static const Option options[] = {
    {"limit", 'n', "N", "print only the N groups that waste most"},
    {"count", 'c', NULL, "print the number of groups"},
    {"long", 'l', NULL, "show mode, owner, size and time"},
    {"null", '0', NULL, "end each path, and each group, with a NUL"},
    {"json", 0, NULL, "print a JSON line for each group"},
    {"quiet", 'q', NULL, "print no progress and no summary"},
    {0},
};

static void draw_progress(void *context, const DupesProgress *progress) {
    (void)context;
    char text[160];
    snprintf(text, sizeof text, "comparing: %s of %s files, %s read", format_count(progress->files_done).text,
             format_count(progress->files_total).text, format_size((int64_t)progress->bytes_read).text);
    progress_draw(text);
}

static void append_json(Buffer *out, const Row *rows, const DupeGroup *group) {
    json_open(out, NULL, '{');
    json_number(out, "size", (int64_t)group->size);
    json_number(out, "count", (int64_t)group->count);
    json_number(out, "wasted", (int64_t)min_u64(group->wasted, INT64_MAX));
    if (group->doubtful)
        json_bool(out, "doubtful", true);
    json_open(out, "files", '[');
    for (size_t i = 0; i < group->count; i++) {
        json_open(out, NULL, '{');
        record_append_json(out, &rows[i], NULL);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

// Writes nothing that was read from a damaged snapshot.
static Status flush_checked(Output *output, const StoreView *view, Error *error) {
    TRY(view_status(view, error));
    return output_flush(output, error);
}

static Status print_groups(Invocation *call, const StoreView *view, const Dupes *dupes, uint64_t limit, Error *error) {
    Output *output = &call->output;
    PrinterOptions style = {option_given(call, "long") ? PRINT_LONG : PRINT_PATHS, option_given(call, "null")};
    bool json = option_given(call, "json");
    Printer *printer = NULL;
    TRY(printer_open(output, &style, &printer, error));
    RowList list = {0};
    Status status = STATUS_OK;
    for (size_t i = 0, count = min_u64(dupes->count, limit); i < count && status == STATUS_OK; i++) {
        const DupeGroup *group = &dupes->groups[i];
        rows_clear(&list);
        if ((status = rows_append(&list, group->hits, group->count, error)) != STATUS_OK)
            break;
        if (json)
            append_json(&output->text, list.rows, group);
        else
            printer_append(printer, &list);
        buffer_append_byte(&output->text, style.null ? '\0' : '\n');
        if (output_is_full(output) || i + 1 == count)
            status = flush_checked(output, view, error);
    }
    rows_free(&list);
    printer_close(printer);
    return status;
}

static Status warn_of_doubtful_groups(const Dupes *dupes, Error *error) {
    const DupeGroup *first = NULL;
    uint64_t count = 0;
    for (const DupeGroup *group = dupes->groups; group < dupes->groups + dupes->count; group++)
        if (group->doubtful && count++ == 0)
            first = group;
    if (!first)
        return STATUS_OK;
    RowList list = {0};
    Status status = rows_append(&list, first->hits, 1, error);
    if (status == STATUS_OK)
        command_warn("%s %s may hold one file twice, seen through a network or FUSE mount, starting with that of %s; "
                     "check before you delete",
                     format_count(count).text, count == 1 ? "group" : "groups", quoted_text(list.rows->path).text);
    rows_free(&list);
    return status;
}

static void print_summary(const Dupes *dupes, bool quiet) {
    if (dupes->views && !quiet)
        command_warn("%s %s left out, as another mount's view of the same file", format_count(dupes->views).text,
                     dupes->views == 1 ? "path is" : "paths are");
    if (dupes->unreadable)
        command_warn("%s %s could not be read", format_count(dupes->unreadable).text,
                     dupes->unreadable == 1 ? "file" : "files");
    if (dupes->count && !quiet)
        command_warn("%s %s of duplicates; keeping one file of each would free %s bytes (%s)",
                     format_count(dupes->count).text, dupes->count == 1 ? "group" : "groups",
                     format_count(dupes->wasted).text, format_size((int64_t)min_u64(dupes->wasted, INT64_MAX)).text);
}

static Status answer(Invocation *call, const Searching *searching, const Plan *plan, uint64_t limit, Error *error) {
    bool quiet = option_given(call, "quiet");
    DupesOptions reporting = {.progress = !quiet && progress_can_draw() ? draw_progress : NULL};
    Dupes dupes;
    Status status = dupes_find(searching->searcher, searching->view, plan, &reporting, &dupes, error);
    if (reporting.progress)
        progress_draw("");
    TRY(status);
    if (option_given(call, "count")) {
        buffer_printf(&call->output.text, "%zu\n", dupes.count);
        status = output_flush(&call->output, error);
    } else {
        status = print_groups(call, searching->view, &dupes, limit, error);
    }
    if (status == STATUS_OK)
        status = warn_of_doubtful_groups(&dupes, error);
    if (status == STATUS_OK)
        print_summary(&dupes, quiet);
    call->exit_status = dupes.count ? EXIT_DONE : EXIT_NO_MATCH;
    dupes_free(&dupes);
    return status;
}

static Status run(Invocation *call, Error *error) {
    uint64_t limit = UINT64_MAX;
    TRY(option_exclusive(call, (const char *const[]){"long", "json", NULL}, error));
    TRY(option_exclusive(call, (const char *const[]){"null", "json", NULL}, error));
    TRY(option_number(call, "limit", UINT64_MAX, &limit, error));
    Plan *plan = NULL;
    TRY(searching_compile(call, NULL, &plan, error));
    Searching searching = {0};
    Status status = searching_prepare(call, plan, &searching, error);
    if (status == STATUS_OK)
        status = answer(call, &searching, plan, limit, error);
    searching_close(&searching);
    free(plan);
    return status;
}

const Command command_dupes = {
    .name = "dupes",
    .usage = "[TERM...]",
    .summary = "Prints groups of files with the same contents. It deletes nothing.",
    .examples = "warpfind dupes in:~/Pictures kind:image\n"
                "warpfind dupes -l -n 10 'size:>10M'\n",
    .options = {options, options_terms, options_engine, options_store},
    .max_operands = OPERANDS_ANY,
    .run = run,
};
