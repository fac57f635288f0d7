// Changes come in path order, so the folders that can still get more form one chain, each inside the one before.
#include <stdlib.h>

#include "base/file.h"
#include "compare/diff.h"
#include "index-format/path.h"

enum { BATCH = 512 };

typedef struct {
    FolderGrowth *folders;
    size_t count;
    size_t capacity;
    size_t *chain; // indexes of `folders`
    size_t chain_size;
    size_t chain_capacity;
    PathBuilder paths;
    Buffer parent;
} FolderTally;

// NULL without memory.
static FolderGrowth *folder_at(FolderTally *tally, const char *path) {
    for (; tally->chain_size > 0; tally->chain_size--) {
        FolderGrowth *last = &tally->folders[tally->chain[tally->chain_size - 1]];
        if (strcmp(last->path, path) == 0)
            return last;
        if (file_is_within(path, last->path))
            break;
    }
    if (!ARRAY_RESERVE(tally->folders, tally->capacity, tally->count + 1) ||
        !ARRAY_RESERVE(tally->chain, tally->chain_capacity, tally->chain_size + 1))
        return NULL;
    FolderGrowth *folder = &tally->folders[tally->count];
    *folder = (FolderGrowth){.path = strdup(path)};
    if (!folder->path)
        return NULL;
    tally->chain[tally->chain_size++] = tally->count++;
    return folder;
}

static Status add_change(FolderTally *tally, const Change *change, Error *error) {
    // The space that members take is their archive's.
    if (entry_flags(change->hit.snapshot, change->hit.entry) & ENTRY_MEMBER)
        return STATUS_OK;
    Text path = path_build(&tally->paths, change->hit.snapshot, change->hit.entry);
    TRY(path_status(&tally->paths, error));
    size_t name_start = min_u64(tally->paths.name_start, path.size);
    tally->parent.size = 0;
    buffer_append(&tally->parent, path.data, name_start - (name_start > 1));
    const char *parent = buffer_string(&tally->parent);
    FolderGrowth *folder = tally->parent.failed ? NULL : folder_at(tally, parent);
    if (!folder)
        return error_no_memory(error);
    if (__builtin_add_overflow(folder->size_delta, change->size_delta, &folder->size_delta))
        folder->size_delta = change->size_delta > 0 ? INT64_MAX : -INT64_MAX;
    folder->added += change->kind == CHANGE_ADDED;
    folder->removed += change->kind == CHANGE_REMOVED;
    folder->modified += change->kind == CHANGE_MODIFIED;
    return STATUS_OK;
}

static int compare_growth(const void *left, const void *right, void *scratch) {
    const FolderGrowth *a = left;
    const FolderGrowth *b = right;
    if (a->size_delta != b->size_delta)
        return a->size_delta > b->size_delta ? -1 : 1;
    return path_compare(text_of(a->path), text_of(b->path), scratch);
}

static Status tally_all(Diff *diff, FolderTally *tally, Error *error) {
    Change changes[BATCH];
    for (size_t count = BATCH; count == BATCH;) {
        TRY(diff_next(diff, BATCH, changes, &count, error));
        for (size_t i = 0; i < count; i++)
            TRY(add_change(tally, &changes[i], error));
    }
    Buffer scratch[2] = {{0}};
    if (tally->count > 1)
        qsort_r(tally->folders, tally->count, sizeof *tally->folders, compare_growth, scratch);
    bool failed = scratch[0].failed || scratch[1].failed;
    buffer_free(&scratch[0]);
    buffer_free(&scratch[1]);
    return failed ? error_no_memory(error) : diff_status(diff, error);
}

Status diff_by_folder(Diff *diff, FolderGrowth **folders, size_t *count, Error *error) {
    FolderTally tally = {.paths.style = PATH_STORED};
    Status status = tally_all(diff, &tally, error);
    if (status != STATUS_OK)
        diff_folders_free(tally.folders, tally.count);
    *folders = status == STATUS_OK ? tally.folders : NULL;
    *count = status == STATUS_OK ? tally.count : 0;
    free(tally.chain);
    path_free(&tally.paths);
    buffer_free(&tally.parent);
    return status;
}

void diff_folders_free(FolderGrowth *folders, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(folders[i].path);
    free(folders);
}
