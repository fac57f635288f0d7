#include "engine/cpu/name_set.h"

#include "engine/cpu/column_filter.h"
#include "engine/cpu/readahead.h"

enum {
    LIGHT_SHARE = 16,       // setting a bit at random costs about as much as testing this many in order
    WORD_NANOSECONDS = 200, // for reading one word's part of a section, which is seldom near the last one's
};

typedef struct {
    const IdSet *names;
    IdSet *entries;
    uint64_t weight;
} Work;

static void weigh_tile(void *context, Worker *worker, uint32_t index) {
    Work *work = context;
    uint64_t weight = 0;
    EACH_BIT (word, work->names->present[index]) {
        uint32_t first = index * TILE_IDS + (uint32_t)word * 64;
        uint64_t count = min_u64(64, work->names->limit - first) + 1;
        const uint32_t *starts = SNAPSHOT_ITEMS(worker->workers->snapshot, SECTION_NAME_FIRST, uint32_t, first, count);
        if (starts)
            weight += worker->workers->kernels->weigh(starts, work->names->words[first / 64]);
    }
    if (weight)
        __atomic_fetch_add(&work->weight, weight, __ATOMIC_RELAXED);
}

Status name_set_weigh(Workers *workers, IdSet *names, uint32_t *weight, Error *error) {
    Work work = {.names = names};
    readahead_words(workers->snapshot, SECTION_NAME_FIRST, names->present, names->tiles);
    TRY(workers_sweep(workers, names->tiles, (uint64_t)idset_count_words(names) * WORD_NANOSECONDS, weigh_tile, &work,
                      error));
    if (work.weight > workers->snapshot->header.entries) {
        snapshot_mark_damaged(workers->snapshot);
        for (uint32_t index = 0; index < names->tiles; index++)
            idset_store(names, &(Tile){.first = index * TILE_IDS});
        work.weight = 0;
    }
    *weight = (uint32_t)work.weight;
    return STATUS_OK;
}

bool name_set_is_light(const Workers *workers, uint32_t weight) {
    return weight <= workers->snapshot->header.entries / LIGHT_SHARE;
}

const uint32_t *name_set_entries(const Snapshot *snapshot, IdRange names, uint32_t *count) {
    uint32_t first = snapshot_u32(snapshot, SECTION_NAME_FIRST, names.first);
    uint32_t size = snapshot_u32(snapshot, SECTION_NAME_FIRST, names.end) - first;
    const uint32_t *entries = SNAPSHOT_ITEMS(snapshot, SECTION_BY_NAME, uint32_t, first, size);
    *count = entries ? size : 0;
    return entries;
}

static void scatter_tile(void *context, Worker *worker, uint32_t index) {
    Work *work = context;
    const Snapshot *snapshot = worker->workers->snapshot;
    uint64_t weight = 0;
    EACH_BIT (word, work->names->present[index]) {
        uint32_t first = index * TILE_IDS + (uint32_t)word * 64;
        uint64_t bits = work->names->words[first / 64];
        uint64_t lasts = bits & ~(bits >> 1);
        EACH_BIT (start, bits & ~(bits << 1)) {
            IdRange run = {first + (uint32_t)start, first + (uint32_t)__builtin_ctzll(lasts) + 1};
            lasts &= lasts - 1;
            uint32_t count = 0;
            const uint32_t *entries = name_set_entries(snapshot, run, &count);
            weight += count;
            if (weight + __atomic_load_n(&work->weight, __ATOMIC_RELAXED) > work->entries->limit) {
                snapshot_mark_damaged(snapshot); // runs that overlap could take forever
                return;
            }
            for (uint32_t i = 0; i < count; i++) {
                uint32_t entry = entries[i];
                if (entry < work->entries->limit)
                    idset_add(work->entries, entry);
                else
                    snapshot_mark_damaged(snapshot);
            }
        }
    }
    if (weight)
        __atomic_fetch_add(&work->weight, weight, __ATOMIC_RELAXED);
}

void name_set_filter(const Workers *workers, const IdSet *names, Tile *tile) {
    for (uint32_t block = 0; block < TILE_BLOCKS; block++) {
        if (!tile_has_block(tile, block))
            continue;
        uint64_t *words = tile->words + block * BLOCK_WORDS;
        const uint32_t *ids =
            column_ids_read(workers->snapshot, SECTION_ENTRY_NAMES, tile->first / COLUMN_BLOCK + block);
        if (ids && names->limit)
            workers->kernels->keep_named(ids, names, words);
        else
            memset(words, 0, BLOCK_WORDS * sizeof *words);
    }
    tile_refresh(tile);
}

static void gather_tile(void *context, Worker *worker, uint32_t index) {
    Work *work = context;
    Tile tile;
    tile_fill(&tile, index, UINT64_MAX, work->entries->limit);
    name_set_filter(worker->workers, work->names, &tile);
    idset_store(work->entries, &tile);
}

Status name_set_expand(Workers *workers, const IdSet *names, uint32_t weight, IdSet *entries, Error *error) {
    TRY(idset_make(entries, workers->snapshot->header.entries, error));
    Work work = {names, entries};
    if (!name_set_is_light(workers, weight)) {
        readahead_words(workers->snapshot, SECTION_ENTRY_NAMES, NULL, entries->tiles);
        return workers_sweep(workers, entries->tiles, entries->limit, gather_tile, &work, error);
    }
    readahead_words(workers->snapshot, SECTION_BY_NAME, names->present, names->tiles);
    uint64_t nanoseconds = (uint64_t)idset_count_words(names) * WORD_NANOSECONDS + (uint64_t)weight * LIGHT_SHARE;
    return workers_sweep(workers, names->tiles, nanoseconds, scatter_tile, &work, error);
}
