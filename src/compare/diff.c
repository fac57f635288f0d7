// Each root is compared by itself. One root may sort inside another, so their changes are merged by path.
#include "compare/diff.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/format.h"
#include "base/quote.h"
#include "compare/diff_root.h"
#include "index-format/path.h"
#include "query/query.h"
#include "store/history.h"
#include "store/upgrade.h"

typedef struct {
    const StoreRoot *root;
    RootDiff *diff;
    Change head;
    bool has_head;
    PathBuilder paths;
    Text path; // of the head; NULL until it is needed
} DiffStream;

struct Diff {
    DiffStream *streams;
    size_t count;
    int64_t since;
    Buffer scratch[2];
};

// NULL if the root has nothing to be compared with.
static Status choose_earlier(const char *store, const StoreRoot *root, const DiffOptions *options, Buffer *warnings,
                             Snapshot **earlier, Error *error) {
    if (!options->has_since)
        TRY(history_open_previous(store, root, earlier, error));
    if (*earlier)
        return STATUS_OK;
    // A root that was crawled only once may still have live changes.
    TRY(history_open_since(store, root, options->has_since ? options->since : INT64_MAX, earlier, error));
    int64_t crawled = (*earlier)->header.crawled;
    if (options->has_since && crawled <= options->since)
        return STATUS_OK;
    if (!root->overlay && memcmp(&(*earlier)->header.id, &root->snapshot->header.id, sizeof(SnapshotId)) == 0) {
        snapshot_close(*earlier);
        *earlier = NULL;
        buffer_printf(warnings, "%s has no earlier snapshot to compare with\n",
                      quoted(root_title(root->snapshot)).text);
    } else if (options->has_since) {
        buffer_printf(warnings, "%s has no snapshot that old; comparing with its oldest, of %s\n",
                      quoted(root_title(root->snapshot)).text, format_time(crawled).text);
    }
    return STATUS_OK;
}

static Status open_stream(Diff *diff, const StoreView *view, size_t index, const Snapshot *earlier,
                          const DiffOptions *options, Error *error) {
    Snapshot *upgraded = NULL;
    if (upgrade_needed(earlier))
        TRY(history_explain(earlier->file, upgrade_in_memory(earlier, NULL, options->pool, &upgraded, error), error));
    DiffStream *stream = &diff->streams[diff->count];
    *stream = (DiffStream){&view->roots[index], .paths.style = PATH_STORED};
    Status status = diff_root_open(view, index, upgraded ? upgraded : earlier, options, &stream->diff, error);
    snapshot_close(upgraded);
    diff->count += status == STATUS_OK;
    if (earlier->header.crawled < diff->since)
        diff->since = earlier->header.crawled;
    return status;
}

static Status leave_out_nested(const Diff *diff, Error *error) {
    for (const DiffStream *inner = diff->streams; inner < diff->streams + diff->count; inner++) {
        for (const DiffStream *outer = diff->streams; outer < inner && inner->root->snapshot->root; outer++) {
            bool answers = false;
            TRY(view_answers_for(inner->root, outer->root, &answers, error));
            if (answers)
                TRY(diff_root_leave_out(outer->diff, inner->root->snapshot->root, error));
        }
    }
    return STATUS_OK;
}

// An import does only if it keeps its history.
static Status takes_part(const Snapshot *snapshot, bool *wanted, Error *error) {
    RootRecord record = {0};
    Status status = snapshot->root ? STATUS_OK : root_read(snapshot, &record, error);
    *wanted = snapshot->root || record.options.keep > 0;
    root_free(&record);
    return status;
}

static Status open_streams(Diff *diff, const char *store, const StoreView *view, const DiffOptions *options,
                           Buffer *warnings, Error *error) {
    diff->streams = calloc(view->count + 1, sizeof *diff->streams);
    if (!diff->streams)
        return error_no_memory(error);
    for (size_t i = 0; i < view->count; i++) {
        bool wanted = false;
        TRY(takes_part(view->roots[i].snapshot, &wanted, error));
        if (!wanted)
            continue;
        Snapshot *earlier = NULL;
        Status status = choose_earlier(store, &view->roots[i], options, warnings, &earlier, error);
        if (status == STATUS_OK && earlier)
            status = open_stream(diff, view, i, earlier, options, error);
        snapshot_close(earlier);
        TRY(status);
    }
    if (diff->count == 0)
        return error_set(error, STATUS_NOT_FOUND,
                         "there is no earlier snapshot to compare with; each `warpfind refresh` keeps one, except of "
                         "roots indexed with --keep 0, and so does `warpfind import --keep DAYS`");
    return leave_out_nested(diff, error);
}

Status diff_open(const char *store, const StoreView *view, const DiffOptions *options, Buffer *warnings, Diff **diff,
                 Error *error) {
    *diff = NULL;
    if (options->plan && plan_has_content(options->plan))
        return error_set(error, STATUS_BAD_INPUT,
                         "content: cannot narrow a diff, as snapshots hold no contents; nor can text:");
    Diff *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(error);
    made->since = INT64_MAX;
    Buffer unwanted = {0};
    Status status = open_streams(made, store, view, options, warnings ? warnings : &unwanted, error);
    buffer_free(&unwanted);
    if (status == STATUS_OK)
        *diff = made;
    else
        diff_close(made);
    return status;
}

void diff_close(Diff *diff) {
    if (!diff)
        return;
    for (size_t i = 0; i < diff->count; i++) {
        diff_root_close(diff->streams[i].diff);
        path_free(&diff->streams[i].paths);
    }
    free(diff->streams);
    buffer_free(&diff->scratch[0]);
    buffer_free(&diff->scratch[1]);
    free(diff);
}

int64_t diff_since(const Diff *diff) {
    return diff->since;
}

Status diff_open_side(const char *store, const Diff *diff, bool earlier, StoreView **view, Error *error) {
    StoreRoot *roots = calloc(diff->count, sizeof *roots);
    if (!roots)
        return error_no_memory(error);
    for (size_t i = 0; i < diff->count; i++) {
        const DiffStream *stream = &diff->streams[i];
        roots[i] = *stream->root;
        if (earlier) {
            roots[i].snapshot = diff_root_earlier(stream->diff);
            roots[i].overlay = NULL;
        }
    }
    Status status = view_of_roots(store, roots, diff->count, view, error);
    free(roots);
    return status;
}

static Text head_path(DiffStream *stream) {
    if (!stream->path.data)
        stream->path = path_build(&stream->paths, stream->head.hit.snapshot, stream->head.hit.entry);
    return stream->path;
}

// The stream whose next change comes first, or NULL at the end. The roots are in path order, so one that starts
// outside the first unfinished root has nothing before any of that root's changes. Imports follow, one by one.
static Status find_first(Diff *diff, DiffStream **first, Error *error) {
    *first = NULL;
    const char *span = NULL;
    for (DiffStream *stream = diff->streams; stream < diff->streams + diff->count; stream++) {
        const char *root = stream->root->snapshot->root;
        if (*first && (!root || !file_is_within(root, span)))
            break;
        if (!stream->has_head) {
            TRY(diff_root_next(stream->diff, &stream->head, error));
            stream->has_head = true;
            stream->path = (Text){0};
        }
        if (!stream->head.hit.snapshot)
            continue;
        if (!*first) {
            span = root;
            *first = stream;
            continue;
        }
        int order = path_compare(head_path(stream), head_path(*first), diff->scratch);
        TRY(path_status(&stream->paths, error));
        TRY(path_status(&(*first)->paths, error));
        if (order < 0)
            *first = stream;
    }
    return diff->scratch[0].failed || diff->scratch[1].failed ? error_no_memory(error) : STATUS_OK;
}

Status diff_next(Diff *diff, size_t limit, Change *changes, size_t *count, Error *error) {
    for (*count = 0; *count < limit;) {
        DiffStream *first = NULL;
        TRY(find_first(diff, &first, error));
        if (!first)
            break;
        changes[(*count)++] = first->head;
        first->has_head = false;
    }
    return diff_status(diff, error);
}

Status diff_status(const Diff *diff, Error *error) {
    for (size_t i = 0; i < diff->count; i++)
        TRY(diff_root_status(diff->streams[i].diff, error));
    return STATUS_OK;
}
