#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/format.h"
#include "cli/groups.h"
#include "cli/json.h"
#include "cli/record.h"
#include "cli/searching.h"
#include "compare/diff_groups.h"

static const Option options[] = {
    {"since", 0, "WHEN", "compare with the snapshot of a date or an age"},
    {"by-folder", 0, NULL, "rank folders by the growth of their children"},
    {"metadata", 0, NULL, "also report changes of owner, group and mode"},
    {"limit", 'n', "N", "print at most N lines"},
    {"count", 'c', NULL, "print the number of changes"},
    {"null", '0', NULL, "end each line with a NUL"},
    {"json", 0, NULL, "print JSON Lines"},
    {"csv", 0, NULL, "print groups as CSV"},
    {"color", 0, "auto|always|never", "colour the changes; auto, on a terminal"},
    {0},
};

enum { BATCH = 1024 };

typedef struct {
    Output *output;
    bool json;
    bool null;
    bool metadata;
    uint64_t limit;
    uint64_t found; // changes or folders, also those past the limit as far as they were read
    RowList list;
    GroupQuery groups;
} DiffListing;

static void append_path(const DiffListing *listing, Text path) {
    if (listing->null)
        buffer_append_text(&listing->output->text, path);
    else
        output_append_path(listing->output, path);
}

// The owner, group and mode that a modified entry had.
static Status append_earlier_metadata(DiffListing *listing, const Change *change, Error *error) {
    RecordFields fields = {0};
    TRY(record_fields_parse("mode,uid,gid", &fields, error));
    rows_clear(&listing->list);
    TRY(rows_append(&listing->list, &change->before, 1, error));
    json_open(&listing->output->text, "was", '{');
    record_append_json(&listing->output->text, listing->list.rows, &(RecordLayout){&fields});
    json_close(&listing->output->text, '}');
    return STATUS_OK;
}

static Status append_change(DiffListing *listing, const Change *change, Error *error) {
    rows_clear(&listing->list);
    listing->list.paths_only = !listing->json;
    TRY(rows_append(&listing->list, &change->hit, 1, error));
    Buffer *out = &listing->output->text;
    const char sign[] = {(char)change->kind, '\0'};
    if (listing->json) {
        json_open(out, NULL, '{');
        record_append_json(out, listing->list.rows, NULL);
        json_string(out, "change", sign);
        json_number(out, "size_delta", change->size_delta);
        if (listing->metadata && change->kind == CHANGE_MODIFIED)
            TRY(append_earlier_metadata(listing, change, error));
        json_close(out, '}');
    } else {
        const char *color = change->kind == CHANGE_ADDED ? "32" : change->kind == CHANGE_REMOVED ? "31" : "33";
        output_append_colored(listing->output, color, text_of(sign));
        buffer_append_byte(out, ' ');
        append_path(listing, listing->list.rows->path);
    }
    buffer_append_byte(out, listing->null ? '\0' : '\n');
    return STATUS_OK;
}

static Status print_changes(DiffListing *listing, Diff *diff, Error *error) {
    Change changes[BATCH];
    for (size_t count = BATCH; count == BATCH && listing->found < max_u64(listing->limit, 1);) {
        TRY(diff_next(diff, BATCH, changes, &count, error));
        for (size_t i = 0; i < count && listing->found++ < listing->limit; i++)
            TRY(append_change(listing, &changes[i], error));
        TRY(diff_status(diff, error));
        if (output_is_full(listing->output))
            TRY(output_flush(listing->output, error));
    }
    return STATUS_OK;
}

static Status print_count(DiffListing *listing, Diff *diff, Error *error) {
    Change changes[BATCH];
    for (size_t count = BATCH; count == BATCH; listing->found += count)
        TRY(diff_next(diff, BATCH, changes, &count, error));
    buffer_printf(&listing->output->text, "%" PRIu64 "\n", listing->found);
    return STATUS_OK;
}

static void append_folder(const DiffListing *listing, const FolderGrowth *folder) {
    Buffer *out = &listing->output->text;
    int64_t delta = folder->size_delta < -INT64_MAX ? -INT64_MAX : folder->size_delta;
    if (listing->json) {
        json_open(out, NULL, '{');
        json_path(out, "path", text_of(folder->path));
        json_number(out, "size_delta", delta);
        json_number(out, "added", (int64_t)folder->added);
        json_number(out, "removed", (int64_t)folder->removed);
        json_number(out, "modified", (int64_t)folder->modified);
        json_close(out, '}');
    } else if (listing->output->terminal && !listing->null) {
        Formatted size = format_size(delta < 0 ? -delta : delta);
        buffer_printf(out, "%*s%s  ", 6 - (int)strlen(size.text), delta < 0 ? "-" : delta > 0 ? "+" : "", size.text);
        append_path(listing, text_of(folder->path));
    } else {
        buffer_printf(out, "%" PRId64 "\t%s", delta, folder->path);
    }
    buffer_append_byte(out, listing->null ? '\0' : '\n');
}

static Status print_folders(DiffListing *listing, Diff *diff, Error *error) {
    FolderGrowth *folders = NULL;
    size_t count = 0;
    Status status = diff_by_folder(diff, &folders, &count, error);
    listing->found = count;
    for (size_t i = 0; status == STATUS_OK && i < min_u64(count, listing->limit); i++) {
        append_folder(listing, &folders[i]);
        if (output_is_full(listing->output))
            status = output_flush(listing->output, error);
    }
    diff_folders_free(folders, count);
    return status;
}

static Status print_groups(Invocation *call, DiffListing *listing, const Diff *diff, const Plan *plan, Error *error) {
    Searcher *searcher = NULL;
    GroupReport report = {0};
    TRY(searcher_open(&(SearcherOptions){.engine = ENGINE_AUTO, .store = call->store}, &searcher, error));
    Status status = diff_groups(call->store, diff, searcher, plan, &listing->groups, &report, error);
    if (status == STATUS_OK)
        status = groups_print(call, &(GroupListing){&listing->groups, &report, .is_growth = true}, error);
    listing->found = listing->groups.key_count ? report.count : report.total.count || report.total.bytes;
    group_report_free(&report);
    searcher_close(searcher);
    return status;
}

static Status read_options(const Invocation *call, DiffListing *listing, DiffOptions *wanted, Error *error) {
    static const char *const exclusive[][5] = {
        {"null", "json", "csv"}, {"count", "by-folder", "group-by", "total"}, {"count", "by-folder", "usage"}};
    for (size_t i = 0; i < COUNT_OF(exclusive); i++)
        TRY(option_exclusive(call, exclusive[i], error));
    if (option_given(call, "csv") && !groups_are_wanted(call))
        return error_set(error, STATUS_BAD_INPUT, "--csv is for --group-by and --total; changes come as --json");
    listing->metadata = wanted->metadata = option_given(call, "metadata");
    listing->json = option_given(call, "json");
    listing->null = option_given(call, "null");
    TRY(option_number(call, "limit", UINT64_MAX, &listing->limit, error));
    TRY(groups_read_options(call, 0, listing->limit, &listing->groups, error));
    const char *since = option_value(call, "since");
    wanted->has_since = since != NULL;
    if (since && query_parse_moment(since, time(NULL), &wanted->since, error) != STATUS_OK)
        return option_blame(call, "since", error);
    return STATUS_OK;
}

static Status compare(Invocation *call, const StoreView *view, const DiffOptions *wanted, DiffListing *listing,
                      Error *error) {
    Buffer warnings = {0};
    Diff *diff = NULL;
    Status status = diff_open(call->store, view, wanted, &warnings, &diff, error);
    if (status == STATUS_OK)
        command_warn_lines(buffer_text(&warnings));
    buffer_free(&warnings);
    TRY(status);
    if (groups_are_wanted(call))
        status = print_groups(call, listing, diff, wanted->plan, error);
    else if (option_given(call, "by-folder"))
        status = print_folders(listing, diff, error);
    else if (option_given(call, "count"))
        status = print_count(listing, diff, error);
    else
        status = print_changes(listing, diff, error);
    diff_close(diff);
    call->exit_status = listing->found > 0 ? EXIT_DONE : EXIT_NO_MATCH;
    return status;
}

static Status run(Invocation *call, Error *error) {
    DiffListing listing = {.output = &call->output, .limit = UINT64_MAX};
    DiffOptions wanted = {0};
    TRY(read_options(call, &listing, &wanted, error));
    Plan *plan = NULL;
    if (call->operand_count > 0 || groups_are_wanted(call))
        TRY(searching_compile(call, NULL, &plan, error));
    wanted.plan = plan;
    wanted.pool = pool_create(0);
    StoreView *view = NULL;
    Status status = searching_open_view(call, &view, error);
    if (status == STATUS_OK)
        status = compare(call, view, &wanted, &listing, error);
    rows_free(&listing.list);
    view_close(view);
    pool_destroy(wanted.pool);
    free(plan);
    return status;
}

const Command command_diff = {
    .name = "diff",
    .usage = "[TERM...]",
    .summary = "Shows what changed since the previous snapshot.",
    .examples = "warpfind diff in:~/Documents\n"
                "warpfind diff --since yesterday --by-folder -n 10\n"
                "warpfind diff --since 7d --group-by user\n",
    .options = {options, options_groups, options_terms, options_store},
    .max_operands = OPERANDS_ANY,
    .run = run,
};
