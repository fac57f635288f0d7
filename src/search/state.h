// The inside of a Search. Internal to src/search/.
#pragma once

#include "search/file_filter.h"
#include "search/merge.h"
#include "search/remote/remote_search.h"
#include "search/row_passages.h"

struct Search {
    const StoreView *view;
    LayerTexts texts;     // if the plan has text: terms
    RemoteSearch *remote; // for a view of peers, and then the merge is unused
    Merge merge;
    Hit *fetched; // for search_rows()
    size_t fetched_capacity;
    RowPassages passages; // for search_lines()
    // The rest is for a filtered search, whose merge holds the candidates.
    FileFilter *filter;
    Plan *narrowing;
    Hit *found;
    size_t found_count;
    size_t found_capacity;
    uint64_t examined;
    size_t batch; // how many to examine next
};
