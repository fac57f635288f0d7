// Sets of name ids or entry ids, as bits. All passes work on them a tile at a time.
#pragma once

#include "base/bits.h"
#include "base/error.h"
#include "index-format/layout.h"

// A word of a set of names is one NAME_BLOCK, and a tile is one word of a signature row.
enum {
    TILE_WORDS = 64,
    TILE_IDS = TILE_WORDS * 64,
    BLOCK_WORDS = COLUMN_BLOCK / 64,
    TILE_BLOCKS = TILE_IDS / COLUMN_BLOCK,
};

static inline uint32_t bits_count_words(const uint64_t *words, size_t count) {
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += bits_count(words[i]);
    return total;
}

// Writes `first` plus the place of each set bit, ascending, and returns how many.
uint32_t bits_list(const uint64_t *words, size_t count, uint32_t first, uint32_t *ids);

// Sets the BLOCK_WORDS words of the `block`th COLUMN_BLOCK to all its ids that are below `limit`.
void block_fill(uint64_t *words, uint32_t block, uint32_t limit);

// Some of the TILE_IDS ids from `first`.
typedef struct {
    uint32_t first;
    uint64_t present; // a bit for each word that is not zero
    uint64_t words[TILE_WORDS];
} Tile;

static inline void tile_put(Tile *tile, uint64_t word, uint64_t bits) {
    tile->words[word] = bits;
    tile->present = (tile->present & ~(UINT64_C(1) << word)) | (uint64_t)(bits != 0) << word;
}

static inline void tile_drop(Tile *tile, uint64_t word, uint64_t bit) {
    tile_put(tile, word, tile->words[word] & ~(UINT64_C(1) << bit));
}

static inline uint32_t tile_id(const Tile *tile, uint64_t word, uint64_t bit) {
    return tile->first + (uint32_t)(word * 64 + bit);
}

// Whether any id of the tile's `block`th COLUMN_BLOCK is present.
static inline bool tile_has_block(const Tile *tile, uint32_t block) {
    return tile->present >> block * BLOCK_WORDS & bits_below(BLOCK_WORDS);
}

// The words of the `index`th tile that a range touches.
uint64_t tile_reach(uint32_t index, IdRange range);

// Makes the `index`th tile of all ids below `limit` in the words of `reach`.
void tile_fill(Tile *tile, uint32_t index, uint64_t reach, uint32_t limit);

// Sets `present` after a change of the words that only cleared bits.
void tile_refresh(Tile *tile);

void tile_subtract(Tile *tile, const Tile *other);

// The range may reach beyond the tile.
void tile_drop_range(Tile *tile, IdRange range);

// Zeroed memory costs nothing until it is touched, and readers go by `present`, so a small set is cheap at any limit.
typedef struct {
    uint32_t limit; // all ids are below it
    uint32_t tiles;
    uint64_t *present; // for each tile; NULL until the set is made
    uint64_t *words;
} IdSet;

Status idset_make(IdSet *set, uint32_t limit, Error *error);

// Takes a set that is not made.
void idset_free(IdSet *set);

static inline bool idset_has(const IdSet *set, uint32_t id) {
    return id < set->limit && set->words[id / 64] >> id % 64 & 1;
}

// Safe beside other threads that add. `id` is below the limit.
static inline void idset_add(IdSet *set, uint32_t id) {
    if (__atomic_fetch_or(&set->words[id / 64], UINT64_C(1) << id % 64, __ATOMIC_RELAXED) == 0)
        __atomic_fetch_or(&set->present[id / TILE_IDS], UINT64_C(1) << id / 64 % 64, __ATOMIC_RELAXED);
}

// For the one thread that has the range's tiles. The range is within the limit.
void idset_add_range(IdSet *set, IdRange range);

// The first member from `id` and before `end`, else `end`.
uint32_t idset_next(const IdSet *set, uint32_t id, uint32_t end);

void idset_load(const IdSet *set, uint32_t index, Tile *tile);
void idset_store(IdSet *set, const Tile *tile);

// Drops from the tile what is not in the set.
void idset_filter(const IdSet *set, Tile *tile);

uint32_t idset_count_tile(const IdSet *set, uint32_t index);
uint32_t idset_count(const IdSet *set);

// The number of words that are not zero.
uint32_t idset_count_words(const IdSet *set);

// Writes the members in a tile, ascending, and returns how many.
uint32_t idset_list(const IdSet *set, uint32_t index, uint32_t *ids);

// The words of the `block`th COLUMN_BLOCK, or NULL if all are zero.
static inline const uint64_t *idset_block(const IdSet *set, uint32_t block) {
    bool any = set->present[block / TILE_BLOCKS] >> block % TILE_BLOCKS * BLOCK_WORDS & bits_below(BLOCK_WORDS);
    return any ? set->words + (size_t)block * BLOCK_WORDS : NULL;
}
