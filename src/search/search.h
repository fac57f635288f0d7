// One query over all layers of a view. One thread at a time uses a search.
#pragma once

#include "search/group_tally.h"
#include "search/list_warning.h"
#include "search/lookup.h"
#include "search/searcher.h"

typedef struct {
    bool existing;             // only what still exists
    const Cancel *cancel;      // stops any call on the search, after which it is only good for closing; may be NULL
    bool recheck;              // only what also matches by the metadata that the disk has now
    bool paths_only;           // every RowList will have it, so a shared server need not send more
    const ListedFinds *listed; // by layer, from the warnings of the same view and plan; may be NULL
} SearchOptions;

// Whether such a search is filtered, in a view with no stored text.
bool search_reads_files(const Plan *plan, const SearchOptions *options);

typedef struct Search Search;

// Runs the engines. The view, the plan and the Cancel must outlive the search. With ENGINE_GPU, snapshots that
// searcher_warm() has not yet made resident are searched on the CPU.
Status search_start(Searcher *searcher, const StoreView *view, const Plan *plan, const SearchOptions *options,
                    Search **result, Error *error);

// Takes NULL.
void search_close(Search *search);

// Makes up to `limit` matches from `offset` in the plan's order ready for search_rows(). Fewer means that there are no
// more. Fetching page after page is as fast as one long page.
Status search_fetch(Search *search, uint64_t offset, size_t limit, size_t *count, Error *error);

// Replaces the list's rows with `count` of the fetched matches, from the `first`th on. They are checked for damage.
// Any number of threads may call it at once, each with its own list.
Status search_rows(const Search *search, size_t first, size_t count, RowList *list, Error *error);

// As lookup_lines(), for a row of this search, and then the passages of its text: terms.
Status search_lines(Search *search, LineFinder *finder, const Row *row, LineVisitor *visit, void *context,
                    Error *error);

// As search_fetch(), for callers that go on to read the snapshots themselves. So not in a view of peers.
Status search_page(Search *search, uint64_t offset, size_t limit, Hit *hits, size_t *count, Error *error);

// The number of all matches. Instant, unless the search is filtered.
Status search_count(Search *search, uint64_t *count, Error *error);

// A search with content terms, `existing` or `recheck` is filtered: the engines give candidates, and files are then
// looked at in order, only as far as pages need. This looks at one more batch, for callers that show results as they
// come.
Status search_advance(Search *search, Error *error);

// Where `hit`, which may belong to another view or not match, stands or would stand among the matches found so far.
Status search_position(Search *search, const Hit *hit, uint64_t *position, Error *error);

// The same for a row: for its path as the view has it now, else for the row's own values.
Status search_locate(Search *search, const Row *row, uint64_t *position, Error *error);

// The same for a row's own values alone, as when it comes from another host. Its root settles ties.
Status search_before(Search *search, const Row *row, uint64_t *position, Error *error);

// Appends the lines that a shared server or the hosts have had for the user since the last call.
void search_take_remarks(Search *search, Buffer *out);

// STATUS_DAMAGED if any snapshot has shown damage. Call it after reading from hits and before showing what was read.
Status search_status(const Search *search, Error *error);

typedef struct {
    bool on_gpu;
    bool on_server;
    bool on_hosts;
    bool is_partial; // a host has failed, or a peer has left out a root. A remark says which
    bool filtered;
    bool complete;       // `matches` is final
    uint64_t entries;    // in the view, without those that are hidden
    uint64_t matches;    // so far
    uint64_t candidates; // what the engines matched
    uint64_t examined;   // of the candidates
    uint64_t unreadable; // files whose contents could not be read
    uint64_t documents;  // as in FileMisses
    bool lacks_pdftotext;
    bool text_is_partial; // the stored text lacks that of some file, which `status` names
} SearchProgress;

SearchProgress search_progress(const Search *search);

#define SEARCH_NOT_HELD "no snapshot holds"

// Appends a line for each in:, parent: or inlist: of the plan that names what no snapshot of the view holds.
// `kept` may be NULL.
Status search_append_warnings(Buffer *out, const StoreView *view, const Plan *plan, LayerLists *kept, Error *error);

// The part of that for a plan that reads access times: a line for each root whose mount keeps none.
void search_append_noatime_warnings(Buffer *out, const StoreView *view);

// The totals of the matches that are not folders. They are checked for damage.
Status search_groups(Search *search, const GroupQuery *query, GroupReport *report, Error *error);
