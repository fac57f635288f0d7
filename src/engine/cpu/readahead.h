// Asks the disk for all the pages that a pass will read, so that a cold snapshot does not cost one wait for each. Where
// a sample of them is in the page cache, these functions do nothing more. They never fail, and never change a result.
#pragma once

#include "engine/cpu/idset.h"
#include "index-format/snapshot.h"

// `words` has a word for each tile, as `present` of an IdSet, or is NULL for all. The section has something for each
// name or each entry: the name bytes, offsets or blocks, SECTION_NAME_STARTS, SECTION_BY_NAME, the entries' names or
// parents, or a column's codes.
void readahead_words(const Snapshot *snapshot, Section section, const uint64_t *words, uint32_t tiles);

// Ranges of one size.
void readahead_ranges(const Snapshot *snapshot, Section section, const uint64_t *offsets, size_t count, uint64_t size);

// What printing the paths of these entries reads.
void readahead_paths(const Snapshot *snapshot, const uint32_t *entries, uint32_t count);

// What entry_end() reads for the `count` members of a set, and `with_paths`, what their paths do.
void readahead_subtrees(const Snapshot *snapshot, const IdSet *entries, uint32_t count, bool with_paths);
