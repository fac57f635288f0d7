// The matches of the query.
#include <stdio.h>
#include <stdlib.h>

#include "base/format.h"
#include "text/document_format.h"
#include "tui/list_view.h"

// Matches fetched beyond each end of the screen. Engines take about as long for a few hundred as for a few.
enum { MARGIN = 128 };

// More than changes leave to be read where the text is stored.
enum { MANY_FILES = 1000 };

typedef struct {
    const Plan *plan;
    Search *search;
    size_t count; // of those fetched
    uint64_t offset;
} Files;

static Status open_files(void *state, const ViewInput *input, Buffer *warnings, Error *error) {
    Files *files = state;
    files->plan = input->plan;
    TRY(search_append_warnings(warnings, input->snapshots, input->plan, NULL, error));
    SearchOptions options = {.cancel = input->cancel};
    TRY(search_start(input->searcher, input->snapshots, input->plan, &options, &files->search, error));
    search_take_remarks(files->search, warnings);
    return STATUS_OK;
}

void view_summarize_search(const Search *search, const Plan *plan, Summary *summary) {
    SearchProgress progress = search_progress(search);
    static const char *const engines[2][2] = {{"CPU", "GPU"}, {"CPU server", "GPU server"}};
    *summary = (Summary){
        .rows = progress.matches,
        .complete = progress.complete,
        .may_widen = progress.complete && !progress.matches,
        .done = progress.candidates ? (double)progress.examined / (double)progress.candidates : 1,
        .engine = engines[progress.on_server][progress.on_gpu],
        .on_gpu = progress.on_gpu,
        .costly = progress.filtered,
    };
    snprintf(summary->headline, sizeof summary->headline, "%s%s of %s%s%s%s", format_count(progress.matches).text,
             progress.complete ? "" : "+", format_count(progress.entries).text, progress.unreadable ? ", " : "",
             progress.unreadable ? format_count(progress.unreadable).text : "",
             progress.unreadable ? " unreadable" : "");
    if (progress.is_partial)
        strncat(summary->headline, ", incomplete", sizeof summary->headline - strlen(summary->headline) - 1);
    if (progress.lacks_pdftotext)
        snprintf(summary->remark, sizeof summary->remark, PDFTOTEXT_MISSING);
    else if (progress.documents)
        snprintf(summary->remark, sizeof summary->remark, "content: cannot see the words of %s document%s; text: can",
                 format_count(progress.documents).text, progress.documents == 1 ? "" : "s");
    else if (plan_has_text(plan) && !progress.complete && progress.candidates > MANY_FILES)
        snprintf(summary->remark, sizeof summary->remark,
                 "after `warpfind index --text`, text: reads no files and answers at once");
    snprintf(summary->progress, sizeof summary->progress, "Reading files: %s of %s",
             format_count(progress.examined).text, format_count(progress.candidates).text);
}

static void summarize(const void *state, Summary *summary) {
    const Files *files = state;
    view_summarize_search(files->search, files->plan, summary);
}

static Status advance(void *state, Error *error) {
    Files *files = state;
    return search_advance(files->search, error);
}

static Status fetch(Files *files, uint64_t offset, size_t count, Error *error) {
    if (offset >= files->offset && offset + count <= files->offset + files->count)
        return STATUS_OK;
    files->count = 0;
    files->offset = offset - min_u64(offset, MARGIN);
    // Asking a filtered search for more than it has found would wait for files to be read.
    size_t wanted = min_u64(offset + count + MARGIN, search_progress(files->search).matches) - files->offset;
    return search_fetch(files->search, files->offset, wanted, &files->count, error);
}

static Status fill(void *state, Page *page, size_t count, Error *error) {
    Files *files = state;
    if (count)
        TRY(fetch(files, page->offset, count, error));
    return search_rows(files->search, page->offset - files->offset, count, &page->list, error);
}

static Status locate(void *state, const Row *row, Text path, uint64_t *position, Error *error) {
    Files *files = state;
    (void)path;
    return search_locate(files->search, row, position, error);
}

static void close_files(void *state) {
    Files *files = state;
    search_close(files->search);
}

const ListView view_files = {
    .title = "Files",
    .nothing = "Nothing matches",
    .sortable = true,
    .shows_tree = true,
    .state_size = sizeof(Files),
    .open = open_files,
    .summarize = summarize,
    .advance = advance,
    .fill = fill,
    .locate = locate,
    .close = close_files,
};
