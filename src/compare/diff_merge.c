// Both snapshots list their entries in path order with their depths, so no path is ever built. Of the two entries next
// in turn, the deeper comes first, since its folder has already been passed on the other side. At one depth they are
// siblings, and their names decide.
//
// The older snapshot is cut into pieces, each of which finds its start in the newer by its first path. A few pieces at
// a time are merged on all cores, so memory does not grow with the number of changes read.
#include "compare/diff_merge.h"

#include <stdlib.h>

#include "compare/diff_names.h"
#include "index-format/path.h"

enum { PIECE_ENTRIES = 16 * COLUMN_BLOCK, PIECES_A_ROUND = 64 };

typedef struct {
    EntryPair *pairs;
    size_t count;
    size_t capacity;
    bool failed;
} DiffPiece;

struct DiffMerge {
    MergeJob job;
    uint32_t *places; // see diff_names.h
    size_t first_piece;
    size_t piece_count; // in this round
    DiffPiece pieces[PIECES_A_ROUND];
    size_t next_piece;
    size_t next_pair;
};

static const Column metadata_columns[] = {COLUMN_USER, COLUMN_GROUP, COLUMN_MODE};

// One block of a snapshot's entries, unpacked.
typedef struct {
    const Snapshot *snapshot;
    const uint32_t *name_places; // NULL for the newer snapshot
    uint32_t entry;
    uint32_t end;
    uint32_t block;
    bool has_metadata;
    uint64_t shape[COLUMN_BLOCK]; // depth, name and type; see shape_order()
    int64_t size[COLUMN_BLOCK];
    int64_t modified[COLUMN_BLOCK];
    int64_t metadata[COUNT_OF(metadata_columns)][COLUMN_BLOCK];
} Side;

enum { SHAPE_NAME_SHIFT = 3, SHAPE_DEPTH_SHIFT = SHAPE_NAME_SHIFT + 32 };

// Ascends in path order, for the two entries next in turn.
static uint64_t shape_order(uint64_t shape) {
    return shape >> SHAPE_NAME_SHIFT;
}

static bool shape_is_folder(uint64_t shape) {
    return (shape & ENTRY_TYPE_MASK) == TYPE_DIR;
}

static void unpack_names(Side *side) {
    const SnapshotHeader *header = &side->snapshot->header;
    uint32_t first = side->block * COLUMN_BLOCK;
    uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, header->entries - first);
    const uint32_t *names = entry_names(side->snapshot, first, count);
    const uint32_t *places = side->name_places;
    uint32_t name_count = header->names;
    for (uint32_t i = 0; names && i < count; i++) {
        uint32_t name = names[i];
        if (name >= name_count)
            snapshot_mark_damaged(side->snapshot);
        else
            side->shape[i] |= (uint64_t)(places ? places[name] : diff_name_place(name)) << SHAPE_NAME_SHIFT;
    }
}

// The place of the side's next entry in its arrays.
static uint32_t unpack(Side *side) {
    if (side->entry / COLUMN_BLOCK != side->block) {
        side->block = side->entry / COLUMN_BLOCK;
        uint32_t first = side->block * COLUMN_BLOCK;
        int64_t *depths = side->size;
        int64_t *flags = side->modified;
        column_read(side->snapshot, COLUMN_DEPTH, first, COLUMN_BLOCK, depths);
        column_read(side->snapshot, COLUMN_FLAGS, first, COLUMN_BLOCK, flags);
        for (uint32_t i = 0; i < COLUMN_BLOCK; i++)
            side->shape[i] = (~(uint64_t)depths[i] & MAX_DEPTH) << SHAPE_DEPTH_SHIFT | (flags[i] & ENTRY_TYPE_MASK);
        unpack_names(side);
        column_read(side->snapshot, COLUMN_SIZE, first, COLUMN_BLOCK, side->size);
        column_read(side->snapshot, COLUMN_MODIFIED, first, COLUMN_BLOCK, side->modified);
        for (size_t i = 0; side->has_metadata && i < COUNT_OF(metadata_columns); i++)
            column_read(side->snapshot, metadata_columns[i], first, COLUMN_BLOCK, side->metadata[i]);
    }
    return side->entry % COLUMN_BLOCK;
}

static bool is_same(const Side *older, uint32_t i, const Side *newer, uint32_t k) {
    for (size_t column = 0; older->has_metadata && column < COUNT_OF(metadata_columns); column++)
        if (older->metadata[column][i] != newer->metadata[column][k])
            return false;
    return older->shape[i] == newer->shape[k] &&
           ((older->size[i] == newer->size[k] && older->modified[i] == newer->modified[k]) ||
            shape_is_folder(older->shape[i]));
}

bool diff_merge_differs(const Snapshot *older, uint32_t old_entry, const Snapshot *newer, uint32_t new_entry,
                        bool metadata) {
    for (size_t i = 0; metadata && i < COUNT_OF(metadata_columns); i++)
        if (column_value(older, metadata_columns[i], old_entry) != column_value(newer, metadata_columns[i], new_entry))
            return true;
    EntryType type = entry_type(older, old_entry);
    if (type != entry_type(newer, new_entry))
        return true;
    return type != TYPE_DIR &&
           (column_value(older, COLUMN_SIZE, old_entry) != column_value(newer, COLUMN_SIZE, new_entry) ||
            column_value(older, COLUMN_MODIFIED, old_entry) != column_value(newer, COLUMN_MODIFIED, new_entry));
}

// Passes the unchanged entries, as far as both blocks go and before `new_limit`. False if there are none.
static bool skip_same(Side *older, Side *newer, uint32_t new_limit) {
    uint32_t i = unpack(older);
    uint32_t k = unpack(newer);
    uint32_t most =
        (uint32_t)min_u64(COLUMN_BLOCK - max_u64(i, k), min_u64(older->end - older->entry, new_limit - newer->entry));
    uint32_t same = 0;
    while (same < most && is_same(older, i + same, newer, k + same))
        same++;
    older->entry += same;
    newer->entry += same;
    return same > 0;
}

// The pair of the first path that either side has left.
static EntryPair take_pair(Side *older, Side *newer) {
    uint64_t old_order = older->entry < older->end ? shape_order(older->shape[unpack(older)]) : UINT64_MAX;
    uint64_t new_order = newer->entry < newer->end ? shape_order(newer->shape[unpack(newer)]) : UINT64_MAX;
    return (EntryPair){old_order <= new_order ? older->entry++ : NO_ID,
                       new_order <= old_order ? newer->entry++ : NO_ID};
}

static void merge_sides(const MergeJob *job, Side *older, Side *newer, DiffPiece *piece) {
    size_t range = 0;
    while (!piece->failed && (older->entry < older->end || newer->entry < newer->end)) {
        while (range < job->hidden_count && job->hidden[range].end <= newer->entry)
            range++;
        uint32_t next_hidden = range < job->hidden_count ? job->hidden[range].first : UINT32_MAX;
        uint32_t new_limit = (uint32_t)min_u64(next_hidden, newer->end);
        if (older->entry < older->end && newer->entry < new_limit && skip_same(older, newer, new_limit))
            continue;
        EntryPair pair = take_pair(older, newer);
        if (pair.newer >= next_hidden)
            pair.newer = NO_ID;
        if (pair.older == NO_ID && pair.newer == NO_ID)
            continue;
        piece->failed = !ARRAY_RESERVE(piece->pairs, piece->capacity, piece->count + 1);
        if (!piece->failed)
            piece->pairs[piece->count++] = pair;
    }
}

// The first entry of the newer snapshot that is not before `old_entry`.
static uint32_t locate(const MergeJob *job, uint64_t old_entry, DiffPiece *piece) {
    if (old_entry == 0 || old_entry >= job->older->header.entries)
        return old_entry == 0 ? 0 : job->newer->header.entries;
    PathBuilder paths = {.style = PATH_STORED};
    PathPlace place = {0};
    Error error;
    Status status = path_locate(job->newer, path_build(&paths, job->older, (uint32_t)old_entry), &place, &error);
    piece->failed |= status == STATUS_NO_MEMORY || path_status(&paths, &error) != STATUS_OK;
    path_free(&paths);
    return (uint32_t)min_u64(place.entry, job->newer->header.entries);
}

static void merge_piece(void *context, size_t index, unsigned worker) {
    (void)worker;
    DiffMerge *merge = context;
    const MergeJob *job = &merge->job;
    DiffPiece *piece = &merge->pieces[index];
    uint64_t first = (merge->first_piece + index) * PIECE_ENTRIES;
    uint64_t end = first + PIECE_ENTRIES;
    piece->count = 0;
    Side older = {job->older, merge->places, (uint32_t)first, (uint32_t)min_u64(end, job->older->header.entries),
                  NO_ID,      job->metadata};
    Side newer = {job->newer, NULL, locate(job, first, piece), locate(job, end, piece), NO_ID, job->metadata};
    merge_sides(job, &older, &newer, piece);
}

Status diff_merge_open(const MergeJob *job, DiffMerge **merge, Error *error) {
    *merge = calloc(1, sizeof **merge);
    if (!*merge)
        return error_no_memory(error);
    (*merge)->job = *job;
    return STATUS_OK;
}

// Leaves no pieces at the end.
static Status merge_round(DiffMerge *merge, Error *error) {
    const MergeJob *job = &merge->job;
    TRY(cancel_status(job->cancel, error));
    if (!merge->places)
        TRY(diff_names_map(job->older, job->newer, job->pool, &merge->places, error));
    size_t all = max_u64(groups_of(job->older->header.entries, PIECE_ENTRIES), 1);
    merge->first_piece += merge->piece_count;
    merge->piece_count = min_u64(all - merge->first_piece, PIECES_A_ROUND);
    merge->next_piece = 0;
    pool_run(job->pool, merge->piece_count, merge_piece, merge);
    for (size_t i = 0; i < merge->piece_count; i++) {
        if (merge->pieces[i].failed)
            return error_no_memory(error);
    }
    return STATUS_OK;
}

Status diff_merge_next(DiffMerge *merge, EntryPair *pair, Error *error) {
    *pair = (EntryPair){NO_ID, NO_ID};
    for (;; merge->next_piece++, merge->next_pair = 0) {
        if (merge->next_piece == merge->piece_count)
            TRY(merge_round(merge, error));
        if (merge->piece_count == 0)
            return STATUS_OK;
        const DiffPiece *piece = &merge->pieces[merge->next_piece];
        if (merge->next_pair < piece->count) {
            *pair = piece->pairs[merge->next_pair++];
            return STATUS_OK;
        }
    }
}

void diff_merge_close(DiffMerge *merge) {
    if (!merge)
        return;
    for (size_t i = 0; i < PIECES_A_ROUND; i++)
        free(merge->pieces[i].pairs);
    free(merge->places);
    free(merge);
}
