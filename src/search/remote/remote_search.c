// A host gets the outline of the whole plan, and reads its own files. A shared server gets one with no term that reads
// a file. Its rows are then candidates, which this process looks at, batch by batch, as the user.
//
// While anyone is still reading files, the matches are gathered in order and kept. Otherwise pages come from the peers.
#include "search/remote/remote_search.h"

#include <stdlib.h>

#include "base/clock.h"
#include "query/outline.h"
#include "query/query.h"
#include "search/file_filter.h"
#include "search/remote/extract.h"
#include "search/remote/peers.h"
#include "search/remote/remote_merge.h"

enum { FIRST_BATCH = 256, QUICK_BATCH_MS = 100 };

struct RemoteSearch {
    RemoteMerge merge;
    const StoreView *view;
    const Plan *plan;
    SearchOptions options;
    Pool *pool;
    bool filters; // this process reads the files
    RowList found;
    RowList fetched;
    size_t batch;
    FileMisses misses;
};

static Status append_query(Buffer *query, const RemoteSearch *search, Error *error) {
    Plan *narrowing = NULL;
    if (search->filters && plan_has_content(search->plan))
        TRY(plan_without_content(search->plan, &narrowing, error));
    unsigned asked = (search->options.existing ? PACKET_EXISTING : 0) | (search->options.recheck ? PACKET_RECHECK : 0);
    wire_put_number(query, search->filters ? 0 : asked);
    Status status = outline_append(query, narrowing ? narrowing : search->plan, error);
    free(narrowing);
    return status;
}

Status remote_search_start(Pool *pool, const StoreView *view, const Plan *plan, const SearchOptions *options,
                           RemoteSearch **result, Error *error) {
    RemoteSearch *search = *result = calloc(1, sizeof *search);
    if (!search)
        return error_no_memory(error);
    bool filters = !peers_are_hosts(view) && search_reads_files(plan, options);
    bool paths_only = options->paths_only && !filters && !peers_are_hosts(view);
    *search = (RemoteSearch){
        {view->peers, plan, options->cancel, paths_only}, view, plan, *options, pool, filters, .batch = FIRST_BATCH};
    Buffer query = {0};
    Status status = append_query(&query, search, error);
    if (status == STATUS_OK)
        status = remote_merge_open(&search->merge, buffer_text(&query), error);
    buffer_free(&query);
    return status;
}

void remote_search_close(RemoteSearch *search) {
    if (!search)
        return;
    remote_merge_close(&search->merge);
    rows_free(&search->found);
    rows_free(&search->fetched);
    free(search);
}

static bool gathers(const RemoteSearch *search) {
    return search->filters || !remote_merge_progress(&search->merge).complete;
}

SearchProgress remote_search_progress(const RemoteSearch *search) {
    SearchProgress progress = remote_merge_progress(&search->merge);
    if (search->filters) {
        progress.filtered = true;
        progress.examined = search->merge.next;
        progress.complete = progress.examined >= progress.matches;
        progress.unreadable = search->misses.unreadable;
        progress.documents = search->misses.documents;
        progress.lacks_pdftotext = search->misses.lacks_pdftotext;
    }
    if (gathers(search))
        progress.matches = search->found.count;
    return progress;
}

void remote_search_take_remarks(RemoteSearch *search, Buffer *out) {
    buffer_append_text(out, buffer_text(&search->merge.remarks));
    search->merge.remarks.size = 0;
}

// A recheck of a member compares its archive with the disk, so the archives' own rows are added after the candidates.
static Status add_archives(const RemoteSearch *search, RowList *rows, Error *error) {
    Buffer last = {0};
    Status status = STATUS_OK;
    for (size_t i = 0, count = rows->count; i < count && status == STATUS_OK; i++) {
        if (!rows->rows[i].member_depth || text_equal(extract_archive_path(&rows->rows[i]), buffer_text(&last)))
            continue;
        Row archive = {0};
        last.size = 0;
        buffer_append_text(&last, extract_archive_path(&rows->rows[i]));
        status = remote_lookup_row(search->view, NULL, buffer_string(&last), &archive, error);
        if (status == STATUS_OK && archive.path.data)
            status = rows_add(rows, &archive, error);
        row_release(&archive);
    }
    status = status == STATUS_OK ? buffer_status(&last, error) : status;
    buffer_free(&last);
    return status;
}

static Status keep_matches(RemoteSearch *search, RowList *candidates, Error *error) {
    size_t count = candidates->count;
    if (search->options.recheck)
        TRY(add_archives(search, candidates, error));
    static const LayerTexts no_texts;
    RowExtract extract;
    FileFilter *filter = NULL;
    bool keep[PACKET_MAX_ROWS];
    Status status = extract_make(candidates->rows, candidates->count, &extract, error);
    if (status != STATUS_OK)
        goto done;
    status = file_filter_open(search->plan, &no_texts, &search->options, search->pool, &filter, error);
    if (status != STATUS_OK)
        goto done;
    status = file_filter_run(filter, extract.hits, count, keep, error);
    FileMisses misses = file_filter_misses(filter);
    search->misses.unreadable += misses.unreadable;
    search->misses.documents += misses.documents;
    search->misses.lacks_pdftotext |= misses.lacks_pdftotext;
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = keep[i] ? rows_add(&search->found, &candidates->rows[i], error) : STATUS_OK;
done:
    file_filter_close(filter);
    extract_free(&extract);
    return status;
}

Status remote_search_advance(RemoteSearch *search, Error *error) {
    RemoteMerge *merge = &search->merge;
    if (remote_search_progress(search).complete)
        return STATUS_OK;
    if (!search->filters)
        return remote_merge_read(merge, merge->next, PACKET_MAX_ROWS, &search->found, error);
    double begun = clock_ms();
    RowList candidates = {0};
    Status status = remote_merge_read(merge, merge->next, search->batch, &candidates, error);
    if (status == STATUS_OK)
        status = keep_matches(search, &candidates, error);
    rows_free(&candidates);
    bool quick = clock_ms() - begun < QUICK_BATCH_MS;
    search->batch = quick ? min_u64(search->batch * 2, PACKET_MAX_ROWS) : max_u64(search->batch / 2, FIRST_BATCH);
    return status;
}

Status remote_search_count(RemoteSearch *search, uint64_t *count, Error *error) {
    while (!remote_search_progress(search).complete)
        TRY(search->filters ? remote_search_advance(search, error) : remote_merge_advance(&search->merge, error));
    *count = remote_search_progress(search).matches;
    return STATUS_OK;
}

static Status copy_rows(const RowList *from, uint64_t first, size_t count, RowList *to, Error *error) {
    rows_clear(to);
    for (uint64_t i = first; i < from->count && to->count < count; i++)
        TRY(rows_add(to, &from->rows[i], error));
    return STATUS_OK;
}

Status remote_search_fetch(RemoteSearch *search, uint64_t offset, size_t limit, size_t *count, Error *error) {
    *count = 0;
    rows_clear(&search->fetched);
    SearchProgress progress = remote_search_progress(search);
    while (limit && !progress.complete && (progress.matches < offset || progress.matches - offset < limit)) {
        TRY(remote_search_advance(search, error));
        progress = remote_search_progress(search);
    }
    if (gathers(search))
        TRY(copy_rows(&search->found, offset, limit, &search->fetched, error));
    else if (offset < progress.matches)
        TRY(remote_merge_read(&search->merge, offset, min_u64(limit, progress.matches - offset), &search->fetched,
                              error));
    *count = search->fetched.count;
    return STATUS_OK;
}

Status remote_search_rows(const RemoteSearch *search, size_t first, size_t count, RowList *list, Error *error) {
    return copy_rows(&search->fetched, first, count, list, error);
}

Status remote_search_before(RemoteSearch *search, const Row *pivot, uint64_t *position, Error *error) {
    if (!gathers(search))
        return remote_merge_before(&search->merge, pivot, position, error);
    *position = 0;
    for (uint64_t high = search->found.count; *position < high;) {
        uint64_t middle = *position + (high - *position) / 2;
        if (remote_merge_precedes(&search->merge, &search->found.rows[middle], pivot))
            *position = middle + 1;
        else
            high = middle;
    }
    return STATUS_OK;
}

Status remote_search_locate(RemoteSearch *search, const Row *row, uint64_t *position, Error *error) {
    Row now = {0};
    char *path = row_stored_path(row);
    Status status = path ? remote_lookup_row(search->view, row->host, path, &now, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = remote_search_before(search, now.path.data ? &now : row, position, error);
    row_release(&now);
    free(path);
    return status;
}

typedef struct {
    GroupTally *tally;
    uint32_t key_count;
    GroupRow total; // of the last reply
} RemoteGroups;

// The reply is read twice, so that a malformed one adds nothing.
static Status read_groups(RemoteMerge *merge, RemoteInput *input, WireReader *reply, void *context, Error *error) {
    (void)merge;
    RemoteGroups *groups = context;
    GroupLabel labels[GROUP_MAX_KEYS];
    remote_input_read_progress(input, reply);
    groups->total = packet_read_group(reply, 0, labels);
    WireReader again = *reply;
    while (reply->rest.size && !reply->failed)
        packet_read_group(reply, groups->key_count, labels);
    while (again.rest.size && !reply->failed) {
        GroupRow row = packet_read_group(&again, groups->key_count, labels);
        TRY(group_tally_add_row(groups->tally, &row, error));
    }
    return STATUS_OK;
}

// A group may be among the first of all without being among any host's first, so several hosts send all they have.
static Status add_peers_groups(RemoteMerge *merge, GroupQuery query, RemoteGroups *groups, Error *error) {
    query.limit = merge->peers->count > 1 ? UINT64_MAX : query.limit;
    pthread_mutex_lock(&merge->peers->lock);
    FOR_EACH_INPUT (input, merge) {
        packet_put_group_query(remote_input_request(merge, input), &query);
        remote_input_ask(merge, input, PACKET_GROUPS);
    }
    Status status = remote_inputs_collect(merge, read_groups, groups, error);
    pthread_mutex_unlock(&merge->peers->lock);
    return status;
}

static Status add_found(RemoteSearch *search, GroupTally *tally, RowExtract *extract, Error *error) {
    uint64_t count;
    TRY(remote_search_count(search, &count, error));
    TRY(extract_make(search->found.rows, count, extract, error));
    for (size_t i = 0; i < count; i++)
        TRY(group_tally_add_entry(tally, extract->hits[i].snapshot, extract->hits[i].entry, 1, error));
    return STATUS_OK;
}

Status remote_search_groups(RemoteSearch *search, const GroupQuery *query, GroupReport *report, Error *error) {
    RemoteGroups groups = {.key_count = query->key_count};
    RowExtract extract = {0};
    TRY(group_tally_open(query, &groups.tally, error));
    Status status = search->filters ? add_found(search, groups.tally, &extract, error)
                                    : add_peers_groups(&search->merge, *query, &groups, error);
    if (status == STATUS_OK)
        status = group_tally_finish(groups.tally, report, error);
    if (status == STATUS_OK && !search->filters && search->merge.peers->count == 1)
        report->total = groups.total;
    group_tally_close(groups.tally);
    extract_free(&extract);
    return status;
}

static Status copy_reply(RemoteMerge *merge, RemoteInput *input, WireReader *reply, void *context, Error *error) {
    (void)merge;
    (void)input;
    Text lines = reply->rest;
    while (reply->rest.size && !reply->failed)
        packet_read_line(reply);
    if (!reply->failed)
        buffer_append_text(context, lines);
    return buffer_status(context, error);
}

Status remote_search_lines(RemoteSearch *search, const Row *row, LineVisitor *visit, void *context, Error *error) {
    RemoteMerge *merge = &search->merge;
    Buffer lines = {0};
    pthread_mutex_lock(&merge->peers->lock);
    FOR_EACH_INPUT (input, merge) {
        packet_put_row(remote_input_request(merge, input), row, &input->peer->columns);
        if (input->peer->host == row->host)
            remote_input_ask(merge, input, PACKET_LINES);
    }
    Status status = remote_inputs_collect(merge, copy_reply, &lines, error);
    pthread_mutex_unlock(&merge->peers->lock);
    for (WireReader reader = {buffer_text(&lines)}; status == STATUS_OK && reader.rest.size;) {
        MatchingLine line = packet_read_line(&reader);
        if (!visit(context, &line))
            break;
    }
    buffer_free(&lines);
    return status;
}
