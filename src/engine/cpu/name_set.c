#include "engine/cpu/name_set.h"

#include "engine/cpu/column_filter.h"
#include "engine/cpu/readahead.h"

enum {
    LIGHT_SHARE = 16,       // setting a bit at random costs about as much as testing this many in order
    WORD_NANOSECONDS = 100, // for reading one word's part of a section, which is seldom near the last one's
};

typedef struct {
    const IdSet *names;
    IdSet *entries;
    uint64_t weight;
    uint64_t passed; // places
} Work;

// Steps through the places in SECTION_BY_NAME of some names of one block, 64 places at a time.
typedef struct {
    BlockPlaces block;
    uint64_t names; // those whose start is still to come, from the lowest bit on
    uint32_t first; // the place of the lowest bit of `places`
    uint64_t places;
    uint64_t carry; // 1 if the place before `first` is among them
} PlaceWalk;

static PlaceWalk walk_start(const Snapshot *snapshot, uint32_t block, uint64_t names) {
    BlockPlaces places = name_block_places(snapshot, block);
    return (PlaceWalk){places, names, places.places.first / 64 * 64 - 64};
}

// A name's places after its first are a run of ones in the complement of the starts, which a carry runs through.
static inline bool walk_next(PlaceWalk *walk, const Kernels *kernels) {
    IdRange range = walk->block.places;
    walk->first += 64;
    if (walk->first >= range.end || !(walk->names | walk->carry))
        return false;
    uint64_t valid = bits_below(range.end - walk->first) & ~bits_below(max_u64(range.first, walk->first) - walk->first);
    uint64_t starts = *walk->block.starts++ & valid;
    uint64_t chosen = kernels->deposit(walk->names, starts);
    uint32_t count = bits_count(starts);
    walk->names = count < 64 ? walk->names >> count : 0;
    walk->places = ((((~starts + (chosen << 1 | walk->carry)) ^ ~starts) & ~starts) | chosen) & valid;
    walk->carry = walk->places >> 63;
    return true;
}

// Blocks that overlap could take forever, so the places that have been passed are counted.
static bool count_places(Work *work, const Snapshot *snapshot, const PlaceWalk *walk, uint64_t *passed) {
    *passed += walk->block.places.end - walk->block.places.first;
    if (*passed + __atomic_load_n(&work->passed, __ATOMIC_RELAXED) <= snapshot->header.entries)
        return true;
    snapshot_mark_damaged(snapshot);
    return false;
}

static void weigh_tile(void *context, Worker *worker, uint32_t index) {
    Work *work = context;
    const Snapshot *snapshot = worker->workers->snapshot;
    uint64_t weight = 0;
    uint64_t passed = 0;
    EACH_BIT (word, work->names->present[index]) {
        uint32_t block = index * TILE_WORDS + (uint32_t)word;
        PlaceWalk walk = walk_start(snapshot, block, work->names->words[block]);
        if (!count_places(work, snapshot, &walk, &passed))
            break;
        while (walk_next(&walk, worker->workers->kernels))
            weight += bits_count(walk.places);
    }
    if (passed) {
        __atomic_fetch_add(&work->weight, weight, __ATOMIC_RELAXED);
        __atomic_fetch_add(&work->passed, passed, __ATOMIC_RELAXED);
    }
}

Status name_set_weigh(Workers *workers, IdSet *names, uint32_t *weight, Error *error) {
    Work work = {.names = names};
    readahead_words(workers->snapshot, SECTION_NAME_STARTS, names->present, names->tiles);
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

const uint32_t *name_set_entries(const Snapshot *snapshot, uint32_t name, uint32_t *count) {
    IdRange places = name_places(snapshot, name);
    uint32_t size = places.end - places.first;
    const uint32_t *entries = SNAPSHOT_ITEMS(snapshot, SECTION_BY_NAME, uint32_t, places.first, size);
    *count = entries ? size : 0;
    return entries;
}

static void scatter_places(const Snapshot *snapshot, const PlaceWalk *walk, IdSet *set) {
    uint32_t skipped = (uint32_t)__builtin_ctzll(walk->places);
    uint32_t count = 64 - (uint32_t)__builtin_clzll(walk->places) - skipped;
    const uint32_t *entries = SNAPSHOT_ITEMS(snapshot, SECTION_BY_NAME, uint32_t, walk->first + skipped, count);
    EACH_BIT (at, entries ? walk->places >> skipped : 0) {
        uint32_t entry = entries[at];
        if (entry < set->limit)
            idset_add(set, entry);
        else
            snapshot_mark_damaged(snapshot);
    }
}

static void scatter_tile(void *context, Worker *worker, uint32_t index) {
    Work *work = context;
    const Snapshot *snapshot = worker->workers->snapshot;
    uint64_t passed = 0;
    EACH_BIT (word, work->names->present[index]) {
        uint32_t block = index * TILE_WORDS + (uint32_t)word;
        PlaceWalk walk = walk_start(snapshot, block, work->names->words[block]);
        if (!count_places(work, snapshot, &walk, &passed))
            break;
        while (walk_next(&walk, worker->workers->kernels))
            if (walk.places)
                scatter_places(snapshot, &walk, work->entries);
    }
    if (passed)
        __atomic_fetch_add(&work->passed, passed, __ATOMIC_RELAXED);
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
