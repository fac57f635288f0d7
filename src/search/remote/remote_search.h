// The calls of search.h and lookup.h on a view of peers. Internal to src/search/.
#pragma once

#include "search/search.h"

typedef struct RemoteSearch RemoteSearch;

// The caller closes the search after a failure too.
Status remote_search_start(Pool *pool, const StoreView *view, const Plan *plan, const SearchOptions *options,
                           RemoteSearch **result, Error *error);

// Takes NULL.
void remote_search_close(RemoteSearch *search);

SearchProgress remote_search_progress(const RemoteSearch *search);
void remote_search_take_remarks(RemoteSearch *search, Buffer *out);
Status remote_search_advance(RemoteSearch *search, Error *error);
Status remote_search_count(RemoteSearch *search, uint64_t *count, Error *error);
Status remote_search_fetch(RemoteSearch *search, uint64_t offset, size_t limit, size_t *count, Error *error);
Status remote_search_rows(const RemoteSearch *search, size_t first, size_t count, RowList *list, Error *error);
Status remote_search_before(RemoteSearch *search, const Row *pivot, uint64_t *position, Error *error);
Status remote_search_locate(RemoteSearch *search, const Row *row, uint64_t *position, Error *error);
Status remote_search_groups(RemoteSearch *search, const GroupQuery *query, GroupReport *report, Error *error);

// For a row of a host, which reads the file.
Status remote_search_lines(RemoteSearch *search, const Row *row, LineVisitor *visit, void *context, Error *error);

// For a row of a shared server. This process reads the file.
Status remote_lookup_lines(LineFinder *finder, const Row *row, LineVisitor *visit, void *context, Error *error);

// `host` is that of one of the view's rows, or NULL for any. Then, of a folder that several hosts have, it gives the
// first host's row with the sum of their totals.
Status remote_lookup_row(const StoreView *view, const char *host, const char *path, Row *row, Error *error);
