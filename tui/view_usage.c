// The totals of the matches by group, as `query --group-by` has them.
#include <stdio.h>
#include <time.h>

#include "base/file.h"
#include "base/format.h"
#include "base/quote.h"
#include "tui/list_view.h"

typedef struct {
    const ViewInput *input;
    Search *search;
    GroupQuery query;
    GroupReport report;
    bool has_report;
    bool is_reversed; // the list shows the report from its end
    Buffer home;
} Usage;

static bool is_whole_folder(const Usage *usage, const GroupRow *group, uint32_t key) {
    const GroupLabel *label = group->labels[key];
    return usage->query.keys[key].field == GROUP_FOLDER && label->text && label->number & GROUP_FOLDER_WHOLE;
}

// Goes down from the folder that the list is confined to, for as long as one folder holds all the matches.
static Status group_by_parting_folders(Usage *usage, Error *error) {
    const ViewInput *input = usage->input;
    Row folder = {0};
    if (input->scope->folder)
        TRY(lookup_row(input->snapshots, input->scope->folder, NO_ID, &folder, error));
    usage->query.keys[usage->query.key_count++] = (GroupKey){GROUP_FOLDER, (uint32_t)folder.value[COLUMN_DEPTH]};
    row_release(&folder);
    do {
        usage->query.keys[0].depth++;
        group_report_free(&usage->report);
        TRY(search_groups(usage->search, &usage->query, &usage->report, error));
    } while (usage->report.count == 1 && is_whole_folder(usage, usage->report.rows, 0));
    return STATUS_OK;
}

static Status group_if_complete(Usage *usage, Error *error) {
    if (!search_progress(usage->search).complete)
        return STATUS_OK;
    const Scope *scope = usage->input->scope;
    SortKey sort = grouping_sort(&scope->grouping);
    usage->is_reversed = sort.descending == (sort.field == SORT_NAME);
    usage->query = (GroupQuery){
        .key_count = scope->grouping.key_count,
        .order = sort.field == SORT_SIZE ? GROUP_BY_BYTES : GROUP_BY_COUNT,
        .usage = scope->toggles & TOGGLE_USAGE,
        .now = time(NULL),
        .limit = UINT64_MAX,
    };
    if (sort.field == SORT_NAME)
        usage->query.order = GROUP_BY_LABEL;
    memcpy(usage->query.keys, scope->grouping.keys, sizeof usage->query.keys);
    usage->has_report = true;
    if (!usage->query.key_count)
        return group_by_parting_folders(usage, error);
    return search_groups(usage->search, &usage->query, &usage->report, error);
}

static Status open_usage(void *state, const ViewInput *input, Buffer *warnings, Error *error) {
    Usage *usage = state;
    usage->input = input;
    if (file_append_home(&usage->home, error) != STATUS_OK)
        usage->home.size = 0;
    TRY(search_append_warnings(warnings, input->snapshots, input->plan, NULL, error));
    SearchOptions options = {.cancel = input->cancel};
    TRY(search_start(input->searcher, input->snapshots, input->plan, &options, &usage->search, error));
    search_take_remarks(usage->search, warnings);
    return group_if_complete(usage, error);
}

static void summarize(const void *state, Summary *summary) {
    const Usage *usage = state;
    const GroupReport *report = &usage->report;
    view_summarize_search(usage->search, usage->input->plan, summary);
    summary->rows = report->count;
    if (usage->has_report)
        snprintf(summary->headline, sizeof summary->headline, "%.8s in %s file%s, %s group%s",
                 format_size(report->total.bytes).text, format_count((uint64_t)report->total.count).text,
                 report->total.count == 1 ? "" : "s", format_count(report->count).text, report->count == 1 ? "" : "s");
}

static Status advance(void *state, Error *error) {
    Usage *usage = state;
    TRY(search_advance(usage->search, error));
    return group_if_complete(usage, error);
}

static const GroupRow *group_at(const Usage *usage, uint64_t position) {
    return &usage->report.rows[usage->is_reversed ? usage->report.count - 1 - position : position];
}

// From the folder that the list is confined to, or else from the home folder, where it lies beneath that.
static void append_folder(Buffer *out, Usage *usage, const char *path) {
    const char *within = usage->input->scope->folder;
    const char *base = within ? within : buffer_string(&usage->home);
    if (strlen(base) > 1 && file_is_within(path, base)) {
        path += strlen(base);
        if (within && path[0])
            path++;
        else
            buffer_append_string(out, within ? "." : "~");
    }
    if (path[0])
        quote_append(out, text_of(path));
}

static void append_label(Buffer *out, Usage *usage, const GroupRow *group) {
    for (uint32_t key = 0; key < usage->query.key_count; key++) {
        const char *text = group->labels[key]->text;
        buffer_append_string(out, key ? " · " : "");
        if (!text || !text[0]) {
            buffer_append_string(out, text ? "(none)" : "(unknown)");
        } else if (usage->query.keys[key].field != GROUP_FOLDER) {
            quote_append(out, text_of(text));
        } else {
            append_folder(out, usage, text);
            buffer_append_string(out, is_whole_folder(usage, group, key) ? "/" : " (directly in it)");
        }
    }
}

// False if the language has none for one of the labels.
static bool append_terms(Buffer *out, const Usage *usage, const GroupRow *group) {
    for (uint32_t key = 0; key < usage->query.key_count; key++) {
        if (!group_keys_append_terms(out, usage->query.keys[key], group->labels[key]))
            return false;
        buffer_append_byte(out, ' ');
    }
    return true;
}

static Status make_line(Usage *usage, const GroupRow *group, Arena *memory, GroupLine *line, Error *error) {
    Buffer text = {0};
    append_label(&text, usage, group);
    *line = (GroupLine){.label = arena_copy(memory, buffer_text(&text)), .count = group->count, .bytes = group->bytes};
    text.size = 0;
    bool has_terms = append_terms(&text, usage, group);
    bool is_folder = usage->query.key_count == 1 && is_whole_folder(usage, group, 0);
    line->terms = arena_copy(memory, has_terms ? buffer_text(&text) : text_of(""));
    line->folder = arena_copy(memory, text_of(is_folder ? group->labels[0]->text : ""));
    bool failed = text.failed || !line->label || !line->terms || !line->folder;
    buffer_free(&text);
    return failed ? error_no_memory(error) : STATUS_OK;
}

static Status fill(void *state, Page *page, size_t count, Error *error) {
    Usage *usage = state;
    page->total = usage->report.total;
    for (const GroupRow *group = usage->report.rows; group < usage->report.rows + usage->report.count; group++) {
        page->largest.count = (int64_t)max_u64(page->largest.count, group->count);
        page->largest.bytes = (int64_t)max_u64(page->largest.bytes, group->bytes);
    }
    if (!(page->groups = arena_allocate(&page->memory, (count + 1) * sizeof *page->groups)))
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++, page->group_count++)
        TRY(make_line(usage, group_at(usage, page->offset + i), &page->memory, &page->groups[i], error));
    return STATUS_OK;
}

static Status locate(void *state, const Row *row, Text label, uint64_t *position, Error *error) {
    Usage *usage = state;
    (void)row;
    Buffer text = {0};
    for (*position = usage->report.count - 1; *position > 0; --*position) {
        text.size = 0;
        append_label(&text, usage, group_at(usage, *position));
        if (text_equal(buffer_text(&text), label))
            break;
    }
    Status status = buffer_status(&text, error);
    buffer_free(&text);
    return status;
}

static void close_usage(void *state) {
    Usage *usage = state;
    search_close(usage->search);
    group_report_free(&usage->report);
    buffer_free(&usage->home);
}

const ListView view_usage = {
    .title = "Usage",
    .nothing = "No file matches",
    .extra_title = "Files",
    .shows_groups = true,
    .state_size = sizeof(Usage),
    .open = open_usage,
    .summarize = summarize,
    .advance = advance,
    .fill = fill,
    .locate = locate,
    .close = close_usage,
};
