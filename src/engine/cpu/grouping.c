// Each thread has a table of its own, and the tables are then added up. Small keys index an array. The others, which
// are folders, rare users and the unknown, mostly come in runs, and each run goes to a hash table.
#include "engine/cpu/grouping.h"

#include <stdlib.h>

#include "engine/cpu/values.h"
#include "index-format/entry.h"

enum { FIRST_SLOTS = 256, SMALL_KEYS = 1 << 15, ENTRY_NANOSECONDS = 10 };

// Open addressing, at most half full. A slot is free if its count is 0.
typedef struct {
    _Alignas(64) Group *slots; // each worker's has a cache line of its own
    size_t size;
    size_t used;
    Group *small; // by key, which it does not hold
} GroupTable;

// Neighbouring keys, such as the folders of one block, share cache lines.
static Group *find_slot(const GroupTable *table, int64_t key) {
    enum { NEIGHBOURS = 16 };
    size_t at = ((uint64_t)key / NEIGHBOURS * 0x9e3779b97f4a7c15 >> 32) * NEIGHBOURS + (uint64_t)key % NEIGHBOURS;
    for (;; at += NEIGHBOURS + 1) {
        Group *slot = &table->slots[at & (table->size - 1)];
        if (!slot->count || slot->key == key)
            return slot;
    }
}

static bool grow(GroupTable *table) {
    GroupTable grown = {NULL, table->size ? table->size * 4 : FIRST_SLOTS, table->used, table->small};
    grown.slots = calloc(grown.size, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < table->size; i++)
        if (table->slots[i].count)
            *find_slot(&grown, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = grown;
    return true;
}

static bool add(GroupTable *table, Group group) {
    if (!group.count)
        return true;
    if (table->used >= table->size / 2 && !grow(table))
        return false;
    Group *slot = find_slot(table, group.key);
    table->used += !slot->count;
    *slot = (Group){group.key, slot->count + group.count, slot->bytes + group.bytes};
    return true;
}

typedef struct {
    const Matches *matches;
    const GroupRequest *request;
    GroupTable *tables; // by worker
    uint64_t small_keys;
} Grouping;

// Drops the folders, and leaves the types of the others in `types`.
static uint32_t drop_folders(const Snapshot *snapshot, uint32_t *entries, uint32_t count, int64_t *types) {
    values_read_column(snapshot, COLUMN_FLAGS, entries, count, types);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        entries[kept] = entries[i];
        types[kept] = types[i] & ENTRY_TYPE_MASK;
        kept += types[kept] != TYPE_DIR;
    }
    return kept;
}

// group_year() without branches, which times in no order would mispredict.
static int64_t find_year(const GroupRequest *request, int64_t time) {
    uint32_t year = 0;
    for (uint32_t left = request->year_count; left; left /= 2)
        year += (left - left / 2) & -(uint32_t)(request->year_starts[year + (left - 1) / 2] <= time);
    return time == VALUE_UNKNOWN ? VALUE_UNKNOWN : (int64_t)year;
}

static void read_keys(const Snapshot *snapshot, const GroupRequest *request, const uint32_t *entries, uint32_t count,
                      int64_t *keys) {
    if (request->field == GROUP_EXTENSION) {
        values_read_extensions(snapshot, entries, count, keys);
    } else if (request->field == GROUP_FOLDER) {
        for (uint32_t i = 0; i < count; i++)
            keys[i] = entry_parent(snapshot, entries[i]);
    } else if (request->field == GROUP_USER) {
        values_read_column(snapshot, COLUMN_USER, entries, count, keys);
    } else if (request->field == GROUP_YEAR) {
        values_read_column(snapshot, COLUMN_MODIFIED, entries, count, keys);
        for (uint32_t i = 0; i < count; i++)
            keys[i] = find_year(request, keys[i]);
    }
}

static bool add_all(GroupTable *table, uint64_t small_keys, const int64_t *keys, const int64_t *sizes, uint32_t count) {
    if (!table->small && !(table->small = calloc(small_keys + 1, sizeof *table->small)))
        return false;
    Group run = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bytes = sizes[i] == VALUE_UNKNOWN ? 0 : (uint64_t)sizes[i];
        if ((uint64_t)keys[i] < small_keys) {
            table->small[keys[i]].count++;
            table->small[keys[i]].bytes += bytes;
        } else if (keys[i] == run.key) {
            run = (Group){run.key, run.count + 1, run.bytes + bytes};
        } else if (add(table, run)) {
            run = (Group){keys[i], 1, bytes};
        } else {
            return false;
        }
    }
    return add(table, run);
}

static void total_block(void *context, Worker *worker, uint32_t index) {
    const Grouping *grouping = context;
    const Snapshot *snapshot = worker->workers->snapshot;
    const uint64_t *words = idset_block(&grouping->matches->entries, index);
    if (!words)
        return;
    uint32_t entries[COLUMN_BLOCK];
    int64_t keys[COLUMN_BLOCK];
    int64_t sizes[COLUMN_BLOCK];
    uint32_t count =
        drop_folders(snapshot, entries, bits_list(words, BLOCK_WORDS, index * COLUMN_BLOCK, entries), keys);
    read_keys(snapshot, grouping->request, entries, count, keys);
    values_read_column(snapshot, COLUMN_SIZE, entries, count, sizes);
    if (!add_all(&grouping->tables[worker->index], grouping->small_keys, keys, sizes, count))
        worker_fail_memory(worker);
}

// Moves the first `limit` groups, in order, to the start of the table, and returns how many there are. Whenever twice
// the limit have gathered, the worse half goes, and what is worse than all that stay is passed over from then on.
static size_t take_first(GroupTable *table, size_t limit) {
    size_t count = 0;
    bool limited = false;
    for (size_t i = 0; limit && i < table->size; i++) {
        if (!table->slots[i].count || (limited && group_compare(&table->slots[i], &table->slots[limit - 1]) > 0))
            continue;
        table->slots[count++] = table->slots[i];
        if (count / 2 == limit) {
            qsort(table->slots, count, sizeof *table->slots, group_compare);
            count = limit;
            limited = true;
        }
    }
    qsort(table->slots, count, sizeof *table->slots, group_compare);
    return min_u64(count, limit);
}

static Status total(Matches *matches, Grouping *grouping, Error *error) {
    GroupTable *sum = grouping->tables;
    if (!grow(sum))
        return error_no_memory(error);
    TRY(matches_list(matches, error));
    TRY(workers_sweep(&matches->workers, matches->entries.tiles * TILE_BLOCKS,
                      (uint64_t)matches->count * ENTRY_NANOSECONDS, total_block, grouping, error));
    bool added = true;
    for (const GroupTable *table = sum; table < sum + matches->workers.width; table++) {
        for (size_t key = 0; added && table->small && key < grouping->small_keys; key++)
            added = add(sum, (Group){(int64_t)key, table->small[key].count, table->small[key].bytes});
        for (size_t i = 0; added && table != sum && i < table->size; i++)
            added = add(sum, table->slots[i]);
    }
    return added ? STATUS_OK : error_no_memory(error);
}

static uint64_t count_small_keys(const Matches *matches, const GroupRequest *request) {
    const uint64_t keys[GROUP_FIELD_COUNT] = {
        [GROUP_EXTENSION] = matches->workers.snapshot->header.extensions,
        [GROUP_TYPE] = TYPE_COUNT,
        [GROUP_USER] = SMALL_KEYS,
        [GROUP_YEAR] = request->year_count + UINT64_C(1),
    };
    return min_u64(min_u64(keys[request->field], SMALL_KEYS), matches->count);
}

Status grouping_total(Matches *matches, const GroupRequest *request, Group **groups, size_t *count, Error *error) {
    size_t size = matches->workers.width * sizeof(GroupTable);
    Grouping grouping = {matches, request, aligned_alloc(_Alignof(GroupTable), size),
                         count_small_keys(matches, request)};
    *groups = NULL;
    *count = 0;
    if (!grouping.tables)
        return error_no_memory(error);
    memset(grouping.tables, 0, size);
    Status status = total(matches, &grouping, error);
    if (status == STATUS_OK) {
        *count = take_first(grouping.tables, request->limit);
        Group *shrunk = realloc(grouping.tables->slots, (*count + 1) * sizeof *shrunk);
        *groups = shrunk ? shrunk : grouping.tables->slots;
        grouping.tables->slots = NULL;
    }
    for (unsigned i = 0; i < matches->workers.width; i++) {
        free(grouping.tables[i].slots);
        free(grouping.tables[i].small);
    }
    free(grouping.tables);
    return status;
}
