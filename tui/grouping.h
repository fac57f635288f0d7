// How the view Usage groups the matches.
#pragma once

#include "query/plan.h"
#include "search/group_keys.h"

// Zero-initialised, it is by folder.
typedef struct {
    // With none, the groups are the folders at the first level at which the matches part.
    GroupKey keys[GROUP_MAX_KEYS];
    uint32_t key_count;
    bool is_sorted; // by `sort`, and not in the order that suits the keys
    SortKey sort;   // SORT_NAME for the labels, SORT_SIZE for the bytes, SORT_ENTRIES for the counts
} Grouping;

// The one that the key for the next grouping leads to.
Grouping grouping_next(const Grouping *grouping);

// The order in force: classes and years by their labels, and other groups largest first.
SortKey grouping_sort(const Grouping *grouping);

// Appends the keys as --group-by takes them.
void grouping_append_name(Buffer *out, const Grouping *grouping);
