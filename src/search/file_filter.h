// The part of a query that needs the files themselves: content terms, and whether an entry still exists or matches.
#pragma once

#include "search/layer_texts.h"
#include "search/misses.h"
#include "search/search.h"

typedef struct FileFilter FileFilter;

// `plan` is the whole plan, with its content leaves if it has any. All but the options outlive the file filter.
Status file_filter_open(const Plan *plan, const LayerTexts *texts, const SearchOptions *options, Pool *pool,
                        FileFilter **filter, Error *error);

// Sets keep[i] for each candidate, a match of plan_without_content(), that truly matches. Works on all cores.
Status file_filter_run(FileFilter *filter, const Hit *candidates, size_t count, bool *keep, Error *error);

// So far.
FileMisses file_filter_misses(const FileFilter *filter);

// Takes NULL.
void file_filter_close(FileFilter *filter);
