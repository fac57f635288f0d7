// A shared root as each caller sees it, on both engines.
#include <stdio.h>
#include <stdlib.h>

#include "query/query.h"
#include "search/search.h"
#include "tests/support/shared_sample.h"
#include "tests/support/testing.h"

enum { ON_CPU, ON_GPU, ENGINE_COUNT };

typedef struct {
    SharedSample sample;
    Searcher *searchers[ENGINE_COUNT];
} Site;

static int compare_lines(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static Search *start(const Site *site, int engine, const StoreView *view, const Plan *plan) {
    Error error;
    Search *search = NULL;
    REQUIRE_OK(search_start(site->searchers[engine], view, plan, &(SearchOptions){0}, &search, &error));
    assert_int_equal(search_progress(search).on_gpu, engine == ON_GPU);
    return search;
}

static Plan *compile(const char *query, const char *keys) {
    Error error;
    SortOrder order;
    Plan *plan = NULL;
    REQUIRE_OK(query_parse_order(keys, &order, &error));
    REQUIRE_OK(query_compile(text_of(query), &(QueryOptions){MODEL_NOW, &order}, &plan, NULL, &error));
    return plan;
}

static void fetch(Search *search, uint64_t offset, size_t limit, RowList *list) {
    Error error;
    REQUIRE_OK(search_fetch(search, offset, limit, &limit, &error));
    REQUIRE_OK(search_rows(search, 0, limit, list, &error));
}

static void check_listing(const Site *site, int engine, const Caller *caller, const StoreView *view) {
    const RandomTree *tree = &site->sample.tree;
    const char **expected = (const char **)calloc(tree->count, sizeof *expected);
    REQUIRE(expected);
    size_t count = 0;
    for (const ModelEntry *entry = tree->entries; entry < tree->entries + tree->count; entry++)
        if (shared_sample_shows(&site->sample, entry, caller))
            expected[count++] = entry->path;
    assert_in_range(count, 2, tree->count - 1);
    qsort((void *)expected, count, sizeof *expected, compare_lines);
    Plan *plan = compile("", "path");
    Search *search = start(site, engine, view, plan);
    RowList list = {0};
    fetch(search, 0, tree->count, &list);
    assert_int_equal(list.count, count);
    for (size_t i = 0; i < count; i++)
        REQUIRE(
            bsearch((const void *)&list.rows[i].path.data, (void *)expected, count, sizeof *expected, compare_lines));
    rows_free(&list);
    search_close(search);
    free(plan);
    free((void *)expected);
}

static void append_answers(Buffer *out, Search *search, const char *keys) {
    Error error;
    RowList list = {0};
    uint64_t matches = search_progress(search).matches;
    for (uint64_t offset = 0; offset <= matches; offset += matches / 2 + 1) {
        fetch(search, offset, 200, &list);
        for (const Row *row = list.rows; row < list.rows + list.count; row++) {
            buffer_append_text(out, row->path);
            buffer_append(out, row->value, sizeof row->value);
        }
    }
    rows_free(&list);
    GroupQuery query = {.with_total = true, .now = MODEL_NOW, .limit = 50};
    GroupReport report = {0};
    REQUIRE_OK(group_keys_parse(keys, &query, &error));
    REQUIRE_OK(search_groups(search, &query, &report, &error));
    buffer_printf(out, "%zu %zu\n", (size_t)matches, (size_t)report.total.bytes);
    for (const GroupRow *row = report.rows; row < report.rows + report.count; row++)
        buffer_printf(out, "%zu %zu %s\n", (size_t)row->count, (size_t)row->bytes,
                      row->labels[0]->text ? row->labels[0]->text : "");
    group_report_free(&report);
}

static void compare_engines(const Site *site, const StoreView *view) {
    static const char *const cases[][3] = {
        {"", "-size,name", "folder:1"},
        {"lib | " SHARED_SAMPLE_SECRET, "name", "ext,user"},
        {"type:dir entries:>2", "-entries", "type"},
        {"path:src !*.c", "-path", "folder"},
        {"fuzzy:reprot", "rank", "year"},
        {"is:empty | size:>1M", "ext,-modified", "size,age"},
        {"re:^[lr].*\\d$", "best", "group"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Plan *plan = compile(cases[i][0], cases[i][1]);
        Buffer answers[ENGINE_COUNT] = {0};
        for (int engine = 0; engine < ENGINE_COUNT; engine++) {
            Search *search = start(site, engine, view, plan);
            append_answers(&answers[engine], search, cases[i][2]);
            search_close(search);
        }
        if (!text_equal(buffer_text(&answers[ON_CPU]), buffer_text(&answers[ON_GPU])))
            test_fail(__FILE__, __LINE__, "the engines differ for", cases[i][0]);
        buffer_free(&answers[ON_CPU]);
        buffer_free(&answers[ON_GPU]);
        free(plan);
    }
}

static void check_site(const Site *site) {
    for (uint32_t user = MODEL_FIRST_USER; user <= MODEL_FIRST_USER + SHARED_SAMPLE_USERS; user++) {
        Error error;
        Caller caller = {user, (uint32_t[]){MODEL_FIRST_USER + user % 2, user + 2}, 2};
        StoreView *view = NULL;
        REQUIRE_OK(caller_views_get(site->sample.views, site->sample.store, &caller, NULL, &view, &error));
        for (int engine = 0; engine < ENGINE_COUNT; engine++)
            check_listing(site, engine, &caller, view);
        compare_engines(site, view);
        view_close(view);
    }
}

static void each_caller_gets_what_they_can_reach_on_both_engines(void **state) {
    Site *site = *state;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        Error error;
        site->sample = shared_sample_open(seed, (uint32_t)(seed * seed * 8000));
        REQUIRE_OK(searcher_warm(site->searchers[ON_GPU], site->sample.store, &error));
        check_site(site);
        shared_sample_close(&site->sample);
    }
}

int main(void) {
    Error error;
    Site site = {.sample = shared_sample_open(1, 100)};
    REQUIRE_OK(searcher_open(&(SearcherOptions){ENGINE_CPU}, &site.searchers[ON_CPU], &error));
    REQUIRE_OK(searcher_open(&(SearcherOptions){ENGINE_GPU}, &site.searchers[ON_GPU], &error));
    bool has_gpu = searcher_warm(site.searchers[ON_GPU], site.sample.store, &error) == STATUS_OK;
    shared_sample_close(&site.sample);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(each_caller_gets_what_they_can_reach_on_both_engines, &site)};
    int result = has_gpu ? cmocka_run_group_tests(tests, NULL, NULL) : TEST_SKIPPED;
    if (!has_gpu)
        printf("skipped: %s\n", error.message);
    searcher_close(site.searchers[ON_CPU]);
    searcher_close(site.searchers[ON_GPU]);
    return result;
}
