#include "tests/reference/suite.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/best_value.h"
#include "index-format/path.h"
#include "query/query.h"
#include "search/search.h"
#include "tests/reference/naive.h"
#include "tests/reference/naive_groups.h"
#include "tests/reference/question.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

typedef struct {
    Searcher *searcher;
    bool on_gpu;
    bool brief;
    uint64_t rounds;
} Suite;

// One query on one world, with the reference's answer.
typedef struct {
    const World *world;
    Question question;
    char label[160];
    Buffer order;
    SortOrder keys; // without the closing path
    Plan *plan;
    uint32_t *expected;
    size_t count;
    Search *search;
    PathBuilder path;
} Case;

#define EXPECT(test, condition) ((condition) ? (void)0 : fail_case(test, __LINE__, #condition))

static _Noreturn void fail_case(Case *test, int line, const char *what) {
    print_error("%s, --sort '%s', query: %s\n", test->label, buffer_string(&test->order),
                buffer_string(&test->question.text));
    test_fail(__FILE__, line, what, "is false");
}

// The formula has its own tests. Here it is the engines' shortcuts that are checked, and how they find the visits.
static int64_t best_value(const Case *test, const ModelEntry *entry) {
    int64_t values[COLUMN_COUNT] = {
        [COLUMN_FLAGS] = entry->facts.value[COLUMN_FLAGS] | (entry->hidden ? ENTRY_HIDDEN : 0),
        [COLUMN_MODIFIED] = entry->facts.value[COLUMN_MODIFIED],
        [COLUMN_DEPTH] = entry->depth,
    };
    return best_of_path(test->plan, text_of(entry->path), (KeyedName){text_of(entry->name), text_of(entry->name_key)},
                        values);
}

static int64_t sort_value(const Case *test, SortField field, uint32_t index) {
    const ModelEntry *entry = &test->world->entries[index];
    if (field == SORT_RANK)
        return (test->question.edits ? test->question.edits[index] : 0) * 1000000 + naive_length(entry->name_key);
    if (field == SORT_BEST)
        return best_value(test, entry);
    if (field_is_column(field))
        return entry->facts.value[field - SORT_COLUMNS];
    const int64_t values[] = {entry->path_rank, entry->name_rank, entry->extension_rank};
    return values[field];
}

static int compare_expected(const void *a, const void *b, void *context) {
    const Case *test = context;
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    for (const SortKey *key = test->keys.keys; key < test->keys.keys + test->keys.count; key++) {
        int64_t left = sort_value(test, key->field, first);
        int64_t right = sort_value(test, key->field, second);
        if (left == right)
            continue;
        if (left == VALUE_UNKNOWN || right == VALUE_UNKNOWN)
            return left == VALUE_UNKNOWN ? 1 : -1;
        return (left < right) != key->descending ? -1 : 1;
    }
    return first < second ? -1 : first > second;
}

static void choose_order(Case *test, uint64_t *random) {
    static const struct {
        const char *name;
        SortField field;
    } keys[] = {{"path", SORT_PATH},           {"name", SORT_NAME},         {"ext", SORT_EXTENSION},
                {"size", SORT_SIZE},           {"modified", SORT_MODIFIED}, {"changed", SORT_CHANGED},
                {"created", SORT_CREATED},     {"rank", SORT_RANK},         {"accessed", SORT_ACCESSED},
                {"allocated", SORT_ALLOCATED}, {"entries", SORT_ENTRIES},   {"best", SORT_BEST},
                {"best", SORT_BEST},           {"best", SORT_BEST}};
    unsigned used = 0;
    for (uint32_t count = test_below(random, 4) ? 1 : 2 + test_below(random, 6); count; count--) {
        size_t chosen = test_below(random, COUNT_OF(keys));
        SortKey key = {(uint8_t)keys[chosen].field, (uint8_t)test_below(random, 2)};
        if (used >> key.field & 1 || used >> SORT_PATH & 1)
            continue;
        used |= 1U << key.field;
        buffer_printf(&test->order, "%s%s%s", test->keys.count ? "," : "", key.descending ? "-" : "",
                      keys[chosen].name);
        test->keys.keys[test->keys.count++] = key;
    }
}

static void check_page(Case *test, uint64_t offset, size_t limit) {
    Error error;
    Hit *hits = calloc(limit + 1, sizeof *hits);
    size_t count;
    REQUIRE(hits);
    REQUIRE_OK(search_page(test->search, offset, limit, hits, &count, &error));
    EXPECT(test, count == min_u64(limit, test->count - min_u64(offset, test->count)));
    for (size_t i = 0; i < count; i++) {
        const ModelEntry *entry = &test->world->entries[test->expected[offset + i]];
        Text path = path_build(&test->path, hits[i].snapshot, hits[i].entry);
        bool same =
            strcmp(path.data, entry->path) == 0 && hits[i].root == entry->root && hits[i].offline == entry->offline;
        if (!same)
            print_error("row %zu of the page at %zu, of %zu: %s in root %d, not %s in root %d\n", i, (size_t)offset,
                        test->count, path.data, hits[i].root, entry->path, entry->root);
        EXPECT(test, same);
        EXPECT(test, column_value(hits[i].snapshot, COLUMN_SIZE, hits[i].entry) == entry->facts.value[COLUMN_SIZE]);
    }
    uint64_t position;
    if (count) {
        REQUIRE_OK(search_position(test->search, &hits[count / 2], &position, &error));
        EXPECT(test, position == offset + count / 2);
    }
    free(hits);
}

// In a random order, since an engine may keep what one page made for the next.
static void check_pages(Case *test, uint64_t *random) {
    for (int page = 0; page < 3; page++) {
        size_t limit = 1 + test_below(random, test_below(random, 4) ? 120 : 3000);
        uint32_t place = test_below(random, 8);
        uint64_t offset =
            place < 2 ? 0
                      : (place < 4 ? test->count - min_u64(test->count, limit) : test_below(random, test->count + 2));
        check_page(test, offset, limit);
        if (place == 7)
            check_page(test, offset + limit, limit);
    }
    if (test_below(random, 6) == 0)
        check_page(test, 0, test->count + 1);
}

static void check_groups(Case *test, uint64_t *random) {
    Buffer keys = {0};
    const char *fault = naive_groups_check(test->search, test->world, test->expected, test->count, &keys, random);
    if (fault) {
        print_error("--group-by '%s'\n", buffer_string(&keys));
        fail_case(test, __LINE__, fault);
    }
    buffer_free(&keys);
}

static void check_query(const Suite *suite, Case *test, uint64_t *random) {
    const World *world = test->world;
    question_make(&test->question, world, random);
    choose_order(test, random);
    test->expected = calloc(world->count + 1, sizeof *test->expected);
    REQUIRE(test->expected);
    for (uint32_t i = 0; i < world->count; i++)
        if (test->question.matches[i])
            test->expected[test->count++] = i;
    Visits visits = {.count = test_below(random, 2) ? 0 : test_below(random, 60)};
    for (size_t i = 0; i < visits.count; i++)
        visits.files[i].path = (char *)world->entries[test_below(random, world->count)].path;

    Error error;
    SortOrder order;
    Plan *plan = NULL;
    REQUIRE_OK(query_parse_order(buffer_string(&test->order), &order, &error));
    if (query_compile(buffer_text(&test->question.text),
                      &(QueryOptions){.now = MODEL_NOW, .order = &order, .visits = &visits}, &plan, NULL,
                      &error) != STATUS_OK ||
        plan_validate(plan, plan->size, &error) != STATUS_OK ||
        search_start(suite->searcher, &world->view, plan, NULL, &test->search, &error) != STATUS_OK)
        fail_case(test, __LINE__, error.message);
    test->plan = plan;
    qsort_r(test->expected, test->count, sizeof *test->expected, compare_expected, test);
    SearchProgress progress = search_progress(test->search);
    if (progress.matches != test->count)
        print_error("%zu matches, not %zu\n", (size_t)progress.matches, test->count);
    EXPECT(test, progress.matches == test->count && progress.entries == world->count);
    check_pages(test, random);
    if (test_below(random, 4) == 0)
        check_groups(test, random);
    EXPECT(test, search_progress(test->search).on_gpu == suite->on_gpu);
    REQUIRE_OK(search_status(test->search, &error));
    search_close(test->search);
    free(plan);
    free(test->expected);
    path_free(&test->path);
    buffer_free(&test->order);
    question_free(&test->question);
}

static void check_world(const Suite *suite, WorldShape shape, uint32_t size, unsigned queries) {
    for (uint64_t round = 0; round < suite->rounds; round++) {
        uint64_t seed = round * 1000003 + size * 7 + shape;
        Error error;
        World world;
        world_make(&world, shape, size, seed);
        REQUIRE_OK(searcher_warm(suite->searcher, &world.view, &error));
        for (unsigned query = 0; query < (suite->brief ? queries / 8 + 1 : queries); query++) {
            Case test = {.world = &world, .path.style = PATH_STORED};
            snprintf(test.label, sizeof test.label, "shape %d, size %u, round %zu, query %u", shape, size,
                     (size_t)round, query);
            uint64_t random = seed << 20 | query;
            check_query(suite, &test, &random);
        }
        world_free(&world);
    }
}

static void sizes_around_every_block_and_tile_edge(void **state) {
    const Suite *suite = *state;
    for (uint32_t edge = 2; edge <= (suite->brief ? 1024 : 8192); edge *= suite->brief ? 8 : 2) {
        for (uint32_t size = edge - 1; size <= edge + 1; size++) {
            check_world(suite, WORLD_DISTINCT, size, edge <= 1024 ? 24 : 6);
            if (edge >= 1024 && edge <= 2048)
                check_world(suite, WORLD_SINGLE, size, 12);
        }
    }
}

static void nested_overlaid_and_interleaved_roots(void **state) {
    check_world(*state, WORLD_MIXED, 12, 100);
    check_world(*state, WORLD_MIXED, 100, 300);
    check_world(*state, WORLD_MIXED, 500, 200);
    check_world(*state, WORLD_MIXED, 3001, 100);
}

static void stores_large_enough_for_threads_and_selection(void **state) {
    const Suite *suite = *state;
    check_world(suite, WORLD_DISTINCT, suite->brief ? 20001 : 65537, 24);
    // One round of these takes too long for every run of the tests.
    Suite once = *suite;
    once.rounds = suite->rounds > 1;
    check_world(&once, WORLD_MIXED, 100000, 60);
    check_world(&once, WORLD_SINGLE, 600000, 40);
}

static void refuse_fallback(void *context, const char *message) {
    (void)context;
    test_fail(__FILE__, __LINE__, "the GPU gave up", message);
}

static int run(EngineChoice engine) {
    Suite suite = {
        .on_gpu = engine == ENGINE_GPU, .brief = getenv("WARPFIND_TEST_BRIEF") != NULL, .rounds = test_rounds(1)};
    setenv("TZ", "UTC", 1);
    Error error;
    REQUIRE_OK(searcher_open(&(SearcherOptions){.engine = engine, .notify = refuse_fallback}, &suite.searcher, &error));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(sizes_around_every_block_and_tile_edge, &suite),
        cmocka_unit_test_prestate(nested_overlaid_and_interleaved_roots, &suite),
        cmocka_unit_test_prestate(stores_large_enough_for_threads_and_selection, &suite),
    };
    int result = TEST_SKIPPED;
    if (searcher_warm(suite.searcher, &(StoreView){0}, &error) == STATUS_OK)
        result = cmocka_run_group_tests_name("reference", tests, NULL, NULL);
    else
        printf("skipped: %s\n", error.message);
    // A failed test leaves its search open.
    if (result == 0 || result == TEST_SKIPPED)
        searcher_close(suite.searcher);
    return result;
}

int suite_run_on_cpu(SimdLevel level) {
    if (level > simd_best()) {
        printf("skipped: this processor has no %s\n", simd_name(level));
        return TEST_SKIPPED;
    }
    setenv("WARPFIND_SIMD", simd_name(level), 1);
    return run(ENGINE_CPU);
}

int suite_run_on_gpu(void) {
    return run(ENGINE_GPU);
}
