// A literal to look for in the keys of names: first in the signatures, then in the blocks that they leave.
#pragma once

#include "engine/cpu/workers.h"

enum { NEEDLE_ROWS = 12 }; // more trigrams than this hardly narrow the blocks

typedef struct {
    ProbeSet probes; // none if every key has the literal
    bool exact;      // else the literal is too long, and the probes find more than it
    bool ascii;      // else only a name with a key of its own can have it
    bool cased;      // it is for needle_filter() alone
    uint32_t row_count;
    const uint64_t *rows[NEEDLE_ROWS];
} Needle;

// `literal` is part of a key. A NUL at its start or end stands for that of the key.
void needle_make(Needle *needle, const Snapshot *snapshot, Text literal);

// For an ASCII literal that is to be in a name's stored bytes, in this very case.
void needle_make_cased(Needle *needle, const Snapshot *snapshot, Text literal);

// The blocks of a tile of names that may hold the literal.
static inline uint64_t needle_reach(const Needle *needle, uint32_t tile) {
    uint64_t reach = UINT64_MAX;
    for (uint32_t i = 0; i < needle->row_count && reach; i++)
        reach &= needle->rows[i][tile];
    return reach;
}

// The number of such blocks in all tiles.
uint32_t needle_count_blocks(const Needle *needle, const Snapshot *snapshot);

// The names of one NAME_BLOCK, and the keys of those that have their own, as the kernels take them.
typedef struct {
    uint64_t keyed;
    Text names; // empty unless it was asked for
    Text keys;  // likewise
} BlockText;

// Reads the stored names if `stored` has any name that is ASCII, and the keys if `keyed` has any that is not.
BlockText block_text_read(const Snapshot *snapshot, uint32_t block, uint64_t stored, uint64_t keyed);

// Those of the `wanted` names whose key has the literal. `text` holds the wanted names.
uint64_t needle_find(const Needle *needle, const Kernels *kernels, const BlockText *text, uint64_t wanted);

// Drops the names of a tile that lack the literal.
void needle_filter(const Needle *needle, const Workers *workers, Tile *tile);
