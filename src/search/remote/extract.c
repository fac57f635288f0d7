// Each root's rows become an overlay with no base, since an overlay keeps the totals that it is given. The folders
// above the rows are filled in from their paths, with nothing known of them but their type. No hit stands for one of
// those.
#include "search/remote/extract.h"

#include <stdlib.h>

#include "archive/archive.h"
#include "builder/memory_snapshot.h"

typedef struct {
    size_t end; // of its path
    uint32_t node;
} ExtractLevel;

typedef struct {
    BuilderInput *input;
    Text last; // the path of the last row
    ExtractLevel *levels;
    size_t level_count;
    size_t level_capacity;
} ExtractTree;

static Status unusable(Error *error) {
    return error_set(error, STATUS_FAILED, "the shared server sent rows that do not form a tree");
}

// By root, and then with each folder directly before all that is in it.
static int compare_rows(const void *left, const void *right) {
    const Row *a = *(const Row *const *)left;
    const Row *b = *(const Row *const *)right;
    if (a->root != b->root)
        return compare_u64(a->root, b->root);
    size_t at = 0;
    while (a->path.data[at] && a->path.data[at] == b->path.data[at])
        at++;
    uint8_t bytes[] = {(uint8_t)a->path.data[at], (uint8_t)b->path.data[at]};
    return compare_u64(bytes[0] == '/' ? 1 : bytes[0] * 2U, bytes[1] == '/' ? 1 : bytes[1] * 2U);
}

// The size of the path that lies so many levels above the row: 0 for "/".
static size_t size_above(const Row *row, int64_t levels) {
    size_t size = row->path.size > 1 ? row->path.size : 0;
    for (; levels > 0 && size; levels--)
        size = (size_t)((const char *)memrchr(row->path.data, '/', size) - row->path.data);
    return size;
}

static size_t root_size(const Row *row) {
    return size_above(row, row->value[COLUMN_DEPTH]);
}

Text extract_archive_path(const Row *member) {
    return (Text){member->path.data, size_above(member, member->member_depth)};
}

static EntryFacts facts_up_to(const Row *row, size_t end) {
    bool is_archive = end && row->member_depth && end == size_above(row, row->member_depth);
    EntryFacts facts = facts_unknown(is_archive ? TYPE_FILE : TYPE_DIR);
    if (end == row->path.size || row->path.size == 1)
        memcpy(facts.value, row->value, sizeof facts.value);
    else if (is_archive)
        facts.value[COLUMN_FLAGS] |= ENTRY_ARCHIVE;
    facts.value[COLUMN_FLAGS] &= UINT16_MAX;
    if ((facts.value[COLUMN_FLAGS] & (ENTRY_TYPE_MASK | ENTRY_EMPTY)) == TYPE_DIR)
        facts.value[COLUMN_FLAGS] |= BUILDER_OCCUPIED;
    return facts;
}

// Adds the component of the row's path that ends at `end`.
static Status add_level(ExtractTree *tree, const Row *row, size_t end, Error *error) {
    if (!ARRAY_RESERVE(tree->levels, tree->level_capacity, tree->level_count + 1))
        return error_no_memory(error);
    const char *start = end ? (const char *)memrchr(row->path.data, '/', end) + 1 : row->path.data;
    Text name = {start, (size_t)(row->path.data + end - start)};
    if (!name.size && end)
        return unusable(error);
    EntryFacts facts = facts_up_to(row, end);
    uint32_t parent = tree->level_count ? tree->levels[tree->level_count - 1].node : NO_ID;
    ExtractLevel *level = &tree->levels[tree->level_count++];
    level->end = end;
    return builder_add(tree->input, parent, name, &facts, &level->node, error);
}

static bool lies_beneath(Text path, Text other, size_t size) {
    return path.size > size && path.data[size] == '/' && memcmp(path.data, other.data, size) == 0;
}

static Status add_row(ExtractTree *tree, const Row *row, Error *error) {
    while (tree->level_count && !lies_beneath(row->path, tree->last, tree->levels[tree->level_count - 1].end))
        tree->level_count--;
    if (!tree->level_count && tree->last.data)
        return unusable(error);
    if (!tree->level_count)
        TRY(add_level(tree, row, root_size(row), error));
    tree->last = row->path;
    for (size_t end; row->path.size > 1 && (end = tree->levels[tree->level_count - 1].end) < row->path.size;)
        TRY(add_level(tree, row, end + 1 + strcspn(row->path.data + end + 1, "/"), error));
    return STATUS_OK;
}

static Status build(const Row *const *rows, size_t count, Snapshot **snapshot, Error *error) {
    Builder *builder = NULL;
    TRY(builder_create(BUILDER_KEEP_TOTALS, &builder, error));
    ExtractTree tree = {builder_input(builder)};
    char *root = strndup(rows[0]->path.data, max_u64(root_size(rows[0]), 1));
    Buffer metadata = {0};
    Status status = tree.input && root ? STATUS_OK : error_no_memory(error);
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        if (!i || !text_equal(rows[i]->path, rows[i - 1]->path))
            status = add_row(&tree, rows[i], error);
        if (rows[i]->charset && !metadata.size)
            writer_add_metadata(&metadata, ARCHIVE_CHARSET_KEY, rows[i]->charset);
    }
    static const SnapshotId no_base;
    SnapshotLabel label = {root, .base = &no_base, .metadata = buffer_text(&metadata)};
    if (status == STATUS_OK)
        status = metadata.failed ? error_no_memory(error) : memory_snapshot_finish(builder, &label, snapshot, error);
    builder_destroy(builder);
    buffer_free(&metadata);
    free(tree.levels);
    free(root);
    return status;
}

static Status extract_sorted(const Row *rows, const Row *const *sorted, size_t count, RowExtract *extract,
                             Error *error) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->root == sorted[first]->root)
            end++;
        Snapshot **snapshot = &extract->snapshots[extract->snapshot_count++];
        TRY(build(sorted + first, end - first, snapshot, error));
        for (const Row *const *row = sorted + first; row < sorted + end; row++) {
            PathPlace place;
            TRY(path_locate(*snapshot, (*row)->path, &place, error));
            if (!place.found)
                return unusable(error);
            extract->hits[*row - rows] = (Hit){*snapshot, place.entry, (*row)->root, (*row)->offline};
        }
    }
    return STATUS_OK;
}

Status extract_make(const Row *rows, size_t count, RowExtract *extract, Error *error) {
    *extract = (RowExtract){calloc(count + 1, sizeof(Hit)), (Snapshot **)calloc(count + 1, sizeof(Snapshot *))};
    for (size_t i = 0; i < count; i++)
        if (rows[i].path.data[0] != '/' || rows[i].imported)
            return unusable(error);
    const Row **sorted = (const Row **)calloc(count + 1, sizeof *sorted);
    if (!sorted || !extract->hits || !extract->snapshots) {
        free((void *)sorted);
        return error_no_memory(error);
    }
    for (size_t i = 0; i < count; i++)
        sorted[i] = &rows[i];
    qsort((void *)sorted, count, sizeof *sorted, compare_rows);
    Status status = extract_sorted(rows, sorted, count, extract, error);
    free((void *)sorted);
    return status;
}

void extract_free(RowExtract *extract) {
    for (size_t i = 0; i < extract->snapshot_count; i++)
        snapshot_close(extract->snapshots[i]);
    free((void *)extract->snapshots);
    free(extract->hits);
    *extract = (RowExtract){0};
}
