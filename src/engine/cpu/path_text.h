// A LEAF_PATH_TEXT, found through the names that one of its components must be part of.
#pragma once

#include "engine/cpu/path_filter.h"

// Roughly what path_text_find() takes, in nanoseconds. UINT64_MAX if no component can serve. Reads only signatures.
Status path_text_cost(const PathFilter *test, uint64_t *nanoseconds, Error *error);

// Makes a set that holds all entries that match and, if `exact`, no others. Where the test will be asked about so few
// entries, `seen`, that this is faster, it gives the test its `names` instead.
Status path_text_find(PathFilter *test, Workers *workers, uint32_t seen, IdSet *entries, bool *exact, Error *error);
