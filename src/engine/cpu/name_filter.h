// A name leaf, decided for tiles of names.
#pragma once

#include "engine/cpu/workers.h"

typedef struct NameFilter NameFilter;

// Reads only signatures.
Status name_filter_open(const Workers *workers, uint32_t leaf, NameFilter **test, Error *error);

// Takes NULL.
void name_filter_close(NameFilter *test);

// Builds the tables that pay when about this many blocks will be filtered.
Status name_filter_prepare(NameFilter *test, uint32_t blocks, Error *error);

// Roughly the nanoseconds that a block takes.
uint32_t name_filter_cost(const NameFilter *test);

// The blocks of a tile in which a name may match.
uint64_t name_filter_reach(const NameFilter *test, uint32_t tile);

// Drops the names that do not match.
void name_filter_apply(const NameFilter *test, Worker *worker, Tile *tile);
