// Totals by group. Each thread reads the keys of a block of entries into arrays, and adds them up in a hash table of
// its own. The tables are joined at the end.
//
// With a folder among the keys there can be millions of groups, and such a table would miss the caches at every step.
// But a folder's entries are neighbours. So a chunk of entries is added up in a small table, a group whose folder lies
// within the chunk is then complete, and only the few others go on to the thread's table.
#include "engine/cpu/grouping.h"

#include <stdlib.h>

#include "engine/cpu/values.h"
#include "engine/group_list.h"
#include "index-format/entry.h"

enum { FIRST_SLOTS = 256, SLOTS_PER_GROUP = 4, CHUNK_BLOCKS = 16, ENTRY_NANOSECONDS = 10 };

// The groups lie in the order of their arrival, and `slots` finds them by open addressing.
typedef struct {
    Group *groups;
    uint32_t *slots; // an index in `groups` + 1, or 0
    size_t count;
    size_t slot_count; // a power of two
    unsigned shift;    // from a hash to a slot
} GroupTable;

typedef struct {
    _Alignas(64) GroupTable open; // each worker's has cache lines of its own
    GroupTable chunk;
    GroupList complete;
} GroupWorker;

typedef struct {
    const Matches *matches;
    const GroupRequest *request;
    uint32_t folder_axis; // the one with the smallest folders, or NO_ID
    GroupWorker *workers;
} Grouping;

static inline uint32_t *find_slot(const GroupTable *table, int64_t a, int64_t b, int64_t c) {
    uint64_t hash =
        (uint64_t)a * 0x9e3779b97f4a7c15 + (uint64_t)b * 0xc2b2ae3d27d4eb4f + (uint64_t)c * 0x165667b19e3779f9;
    for (size_t at = hash >> table->shift;; at = (at + 1) & (table->slot_count - 1)) {
        uint32_t *slot = &table->slots[at];
        if (!*slot)
            return slot;
        const int64_t *keys = table->groups[*slot - 1].keys;
        if (((keys[0] ^ a) | (keys[1] ^ b) | (keys[2] ^ c)) == 0)
            return slot;
    }
}

// Makes room for `more` groups.
static bool reserve(GroupTable *table, size_t more) {
    size_t size = max_u64(table->slot_count, FIRST_SLOTS);
    while (size < (table->count + more) * SLOTS_PER_GROUP)
        size *= 2;
    if (size == table->slot_count)
        return true;
    Group *groups = realloc(table->groups, size / SLOTS_PER_GROUP * sizeof *groups);
    if (!groups)
        return false;
    table->groups = groups;
    uint32_t *slots = calloc(size, sizeof *slots);
    if (!slots)
        return false;
    free(table->slots);
    *table = (GroupTable){groups, slots, table->count, size, (unsigned)__builtin_clzll(size) + 1};
    for (size_t i = 0; i < table->count; i++)
        *find_slot(table, groups[i].keys[0], groups[i].keys[1], groups[i].keys[2]) = (uint32_t)i + 1;
    return true;
}

// The table has room.
static inline void add(GroupTable *table, int64_t a, int64_t b, int64_t c, uint64_t count, uint64_t bytes) {
    uint32_t *slot = find_slot(table, a, b, c);
    if (*slot) {
        table->groups[*slot - 1].count += count;
        table->groups[*slot - 1].bytes += bytes;
    } else {
        table->groups[table->count++] = (Group){{a, b, c}, count, bytes};
        *slot = (uint32_t)table->count;
    }
}

static bool add_group(GroupTable *table, const Group *group) {
    if (!reserve(table, 1))
        return false;
    add(table, group->keys[0], group->keys[1], group->keys[2], group->count, group->bytes);
    return true;
}

// Drops the entries that groups do not count, and leaves the flags of the others.
static uint32_t keep_counted(const Snapshot *snapshot, GroupShape shape, uint32_t *entries, uint32_t count,
                             int64_t *flags) {
    values_read_column(snapshot, COLUMN_FLAGS, entries, count, flags);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t own = flags[i];
        entries[kept] = entries[i];
        flags[kept] = own;
        kept += group_counts(&shape, (uint32_t)own);
    }
    return kept;
}

// An ancestor at the wanted depth answers for all entries up to its end, whose parents are then not read.
static void read_folders(const Snapshot *snapshot, uint32_t depth, const uint32_t *entries, uint32_t count,
                         int64_t *keys) {
    for (uint32_t i = 0; i < count;) {
        uint32_t folder = entry_parent(snapshot, entries[i]);
        uint32_t end = 0;
        if (depth < snapshot->header.max_depth && (folder = folder_above(snapshot, folder, depth)) != NO_ID) {
            Folder row = folder_get(snapshot, folder);
            end = row.depth == depth ? row.end : 0;
        }
        do
            keys[i++] = folder;
        while (i < count && entries[i] < end);
    }
}

// With a constant number of bounds the search is unrolled.
static inline __attribute__((always_inline)) void classify(const int64_t *restrict bounds, uint32_t bound_count,
                                                           int64_t *restrict values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        values[i] = group_class(bounds, bound_count, values[i]);
}

static void read_keys(const Snapshot *snapshot, const GroupRequest *request, const GroupAxis *axis,
                      const uint32_t *entries, uint32_t count, const int64_t *flags, int64_t *keys) {
    enum { AGE_BOUNDS = 7 };
    if (axis->kind == AXIS_EXTENSION) {
        values_read_extensions(snapshot, entries, count, keys);
    } else if (axis->kind == AXIS_FOLDER) {
        read_folders(snapshot, axis->depth, entries, count, keys);
    } else if (axis->kind == AXIS_TYPE) {
        for (uint32_t i = 0; i < count; i++)
            keys[i] = flags[i] & ENTRY_TYPE_MASK;
    } else {
        values_read_column(snapshot, axis->column, entries, count, keys);
    }
    uint32_t bound_count = axis->bounds.end - axis->bounds.first;
    if (axis->kind == AXIS_CLASS && bound_count == AGE_BOUNDS)
        classify(request->bounds + axis->bounds.first, AGE_BOUNDS, keys, count);
    else if (axis->kind == AXIS_CLASS)
        classify(request->bounds + axis->bounds.first, bound_count, keys, count);
}

static bool total_block(const Grouping *grouping, GroupTable *table, uint32_t index) {
    const Snapshot *snapshot = grouping->matches->workers.snapshot;
    const GroupShape *shape = &grouping->request->shape;
    const uint64_t *words = idset_block(&grouping->matches->entries, index);
    if (!words)
        return true;
    uint32_t entries[COLUMN_BLOCK];
    int64_t values[COLUMN_BLOCK]; // the flags, and then the sizes
    int64_t keys[GROUP_MAX_KEYS][COLUMN_BLOCK];
    uint32_t count = bits_list(words, BLOCK_WORDS, index * COLUMN_BLOCK, entries);
    count = keep_counted(snapshot, *shape, entries, count, values);
    for (uint32_t axis = 0; axis < GROUP_MAX_KEYS; axis++) {
        if (axis < shape->axis_count)
            read_keys(snapshot, grouping->request, &shape->axes[axis], entries, count, values, keys[axis]);
        else
            memset(keys[axis], 0, count * sizeof(int64_t));
    }
    values_read_column(snapshot, group_bytes_column(shape), entries, count, values);
    if (!reserve(table, count))
        return false;
    GroupTable own = *table; // which the stores to groups cannot change, so it stays in registers
    for (uint32_t i = 0; i < count; i++)
        add(&own, keys[0][i], keys[1][i], keys[2][i], 1, values[i] == VALUE_UNKNOWN ? 0 : (uint64_t)values[i]);
    table->count = own.count;
    return true;
}

static bool lies_within(const Snapshot *snapshot, int64_t folder, IdRange range) {
    if (folder == NO_ID)
        return false;
    Folder row = folder_get(snapshot, (uint32_t)folder);
    return row.entry >= range.first && row.end <= range.end;
}

static bool empty_chunk(const Grouping *grouping, GroupWorker *own, IdRange range) {
    int64_t folder = NO_ID;
    bool complete = false;
    for (size_t i = 0; i < own->chunk.count; i++) {
        const Group *group = &own->chunk.groups[i];
        if (group->keys[grouping->folder_axis] != folder) {
            folder = group->keys[grouping->folder_axis];
            complete = lies_within(grouping->matches->workers.snapshot, folder, range);
        }
        if (!(complete ? group_list_add(&own->complete, group) : add_group(&own->open, group)))
            return false;
    }
    if (own->chunk.count)
        memset(own->chunk.slots, 0, own->chunk.slot_count * sizeof *own->chunk.slots);
    own->chunk.count = 0;
    return true;
}

static void total_chunk(void *context, Worker *worker, uint32_t index) {
    const Grouping *grouping = context;
    GroupWorker *own = &grouping->workers[worker->index];
    bool by_folder = grouping->folder_axis != NO_ID;
    uint32_t first = index * CHUNK_BLOCKS;
    uint32_t end = (uint32_t)min_u64(first + CHUNK_BLOCKS, grouping->matches->entries.tiles * TILE_BLOCKS);
    bool added = true;
    for (uint32_t block = first; added && block < end; block++)
        added = total_block(grouping, by_folder ? &own->chunk : &own->open, block);
    if (!added || (by_folder && !empty_chunk(grouping, own, (IdRange){first * COLUMN_BLOCK, end * COLUMN_BLOCK})))
        worker_fail_memory(worker);
}

static bool list_all(GroupList *list, const Group *groups, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!group_list_add(list, &groups[i]))
            return false;
    return true;
}

// Moves all groups to the first worker's list.
static bool join_workers(GroupWorker *workers, unsigned width) {
    for (const GroupWorker *other = workers + 1; other < workers + width; other++) {
        for (size_t i = 0; i < other->open.count; i++)
            if (!add_group(&workers->open, &other->open.groups[i]))
                return false;
        if (!list_all(&workers->complete, other->complete.groups, other->complete.count))
            return false;
    }
    return list_all(&workers->complete, workers->open.groups, workers->open.count);
}

static uint32_t find_folder_axis(const GroupShape *shape) {
    uint32_t found = NO_ID;
    for (uint32_t i = 0; i < shape->axis_count; i++)
        if (shape->axes[i].kind == AXIS_FOLDER && (found == NO_ID || shape->axes[i].depth > shape->axes[found].depth))
            found = i;
    return found;
}

static Status total(Matches *matches, Grouping *grouping, Group **groups, size_t *count, Error *error) {
    TRY(matches_list(matches, error));
    TRY(workers_sweep(&matches->workers, (uint32_t)groups_of(matches->entries.tiles * TILE_BLOCKS, CHUNK_BLOCKS),
                      (uint64_t)matches->count * ENTRY_NANOSECONDS, total_chunk, grouping, error));
    if (!join_workers(grouping->workers, matches->workers.width))
        return error_no_memory(error);
    GroupList *list = &grouping->workers->complete;
    group_list_trim(list);
    *groups = list->groups;
    *count = list->count;
    list->groups = NULL;
    return STATUS_OK;
}

Status grouping_total(Matches *matches, const GroupRequest *request, Group **groups, size_t *count, Error *error) {
    unsigned width = matches->workers.width;
    Grouping grouping = {matches, request, find_folder_axis(&request->shape),
                         aligned_alloc(_Alignof(GroupWorker), width * sizeof(GroupWorker))};
    *groups = NULL;
    *count = 0;
    if (!grouping.workers)
        return error_no_memory(error);
    for (unsigned i = 0; i < width; i++)
        grouping.workers[i] = (GroupWorker){.complete.shape = &request->shape};
    Status status = total(matches, &grouping, groups, count, error);
    for (GroupWorker *worker = grouping.workers; worker < grouping.workers + width; worker++) {
        free(worker->open.groups);
        free(worker->open.slots);
        free(worker->chunk.groups);
        free(worker->chunk.slots);
        free(worker->complete.groups);
    }
    free(grouping.workers);
    return status;
}
