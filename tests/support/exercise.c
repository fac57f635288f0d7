#include "tests/support/exercise.h"

#include <stdlib.h>

#include "index-format/path.h"
#include "query/query.h"
#include "search/search.h"
#include "store/layers.h"
#include "tests/support/testing.h"

static void read_entries(const Snapshot *snapshot, PathStyle style) {
    Error error;
    PathBuilder path = {.style = style};
    for (uint32_t entry = 0; entry < snapshot->header.entries; entry += 1 + entry / 16) {
        PathPlace place;
        REQUIRE_OK(path_locate(snapshot, path_build(&path, snapshot, entry), &place, &error));
        REQUIRE(place.entry <= snapshot->header.entries && place.beneath.end <= snapshot->header.entries);
        REQUIRE(entry_end(snapshot, entry) > entry && entry_type(snapshot, entry) < TYPE_COUNT);
        entry_facts(snapshot, entry);
    }
    path_free(&path);
}

static void search_once(Searcher *searcher, const StoreView *view, const Plan *plan, GroupField field) {
    Error error;
    Search *search;
    if (search_start(searcher, view, plan, NULL, &search, &error) != STATUS_OK)
        return;
    Hit hits[20];
    size_t count = 0;
    uint64_t position;
    GroupQuery query = {{{field, MAX_DEPTH}, {GROUP_FOLDER, 1}}, 1 + field % 2, .limit = 5};
    GroupReport report;
    if (search_page(search, search_progress(search).matches / 2, COUNT_OF(hits), hits, &count, &error) == STATUS_OK &&
        count)
        search_position(search, hits, &position, &error);
    if (search_groups(search, &query, &report, &error) == STATUS_OK)
        group_report_free(&report);
    search_close(search);
}

void exercise_snapshot(Snapshot *snapshot, Snapshot *other, unsigned turn) {
    static const char *const queries[] = {"",
                                          "a",
                                          "cafe",
                                          "strasse size:>9",
                                          "re:^.*[0-9]$",
                                          "*.tar.*",
                                          "fuzzy:strase",
                                          "ext:gz1,txt7",
                                          "top/img",
                                          "path:re:f.*/l",
                                          "in:/r/top is:hidden",
                                          "parent:/r/top | modified:>1990"};
    static const char *const orders[] = {"path", "-name", "ext", "size", "rank,-path", "-modified", "-path"};
    Error error;
    bool sound = snapshot_verify(snapshot, NULL, &error) == STATUS_OK;
    read_entries(snapshot, turn % 3);
    SortOrder order;
    Plan *plan;
    Searcher *searcher;
    REQUIRE_OK(query_parse_order(orders[turn % COUNT_OF(orders)], &order, &error));
    REQUIRE_OK(query_compile(text_of(queries[turn % COUNT_OF(queries)]), &(QueryOptions){.order = &order}, &plan, NULL,
                             &error));
    REQUIRE_OK(searcher_open(&(SearcherOptions){.engine = ENGINE_CPU}, &searcher, &error));
    StoreRoot roots[] = {{.snapshot = snapshot}, {.snapshot = other, .overlay = snapshot, .offline = true}};
    StoreView view = {roots, 1 + turn / 128 % 2};
    if (layers_make(&view, &error) == STATUS_OK)
        search_once(searcher, &view, plan, turn % GROUP_FIELD_COUNT);
    layers_free(&view);
    searcher_close(searcher);
    free(plan);
    if (sound)
        REQUIRE_OK(snapshot_status(snapshot, &error));
}
