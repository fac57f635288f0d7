// The GPU engine against the CPU engine, with cases aimed at each kernel and at the sizes where the host changes its
// method. WARPFIND_TEST_BRIEF leaves out the largest snapshot, for runs under compute-sanitizer.
#include <stdlib.h>

#include "tests/gpu/engine_pair.h"
#include "tests/gpu/sample.h"
#include "tests/support/testing.h"

typedef struct {
    Engines engines;
    Snapshot *root;
    Snapshot *import;
} Fixture;

static const char *const queries[] = {
    "",
    "e",
    "aa",
    "lib",
    "qwertzqwertz",
    "libssl",
    "@",
    "`a",
    "configreadfile",
    "absent",
    "cafe",
    "STRASSE",
    "ов",
    "\xe9",
    "case:LIB",
    "case:Café",
    "exact:src",
    "*.tar.*",
    "lib*.so.?",
    "stra?e*",
    "[[:digit:]é]*",
    "ext:c,h,jpg",
    "ext:tar.gz",
    "ext:absent",
    "kind:image",
    "fuzzy:confgi",
    "fuzzy:libsslconfig",
    "fuzzy:日本a",
    // Small automata, a large one, and some that leave names to PCRE2.
    "re:^lib.*\\.so(\\.[0-9]+)+$",
    "re:(read|test)[_-]?(file|doc)",
    "re:a.{8}$",
    "re:(..)\\1",
    "re:lib(?!ssl)",
    "re:^\\w+$",
    "re:\\p{Han}",
    // Look-ahead, automata that explode, and several terms in one pass.
    "re:^(?!lib).*\\.c$",
    "re:^(?=.*e)(?=.*[0-9]).{9,}$",
    "re:e.{13}s",
    "re:^[a-l].{2,16}s\\w{11}$",
    "re:a.{40}e|i.{15}b",
    "case:re:e.{0,20}s.{20}a",
    "mp3|ssl|conf|doc|cafe|ов|src|readme",
    "lib ssl !conf",
    "(lib|re:(..)\\1) !*.c fuzzy:confgi",
    "/libssl",
    "config/",
    "path:qwertz !path:test/doc",
    "path:lib|path:cafe|!path:src",
    "!path:lib !path:doc path:re:e/.*s",
    "path:re:^(?!.*lib).*e$",
    // Paths.
    "src/lib",
    "/top/",
    "mnt/top/src",
    "path:ssl",
    "path:cafe",
    "path:case:Café",
    "src*/*.c",
    "/mnt/**/lib*",
    "path:re:^[^/]",
    "path:re:a.*e.*0f$",
    "path:re:(\\w+)/\\1",
    "path:lib path:test",
    // Columns and ranges.
    "size:0",
    "size:1..100",
    "size:>30K",
    "size:>1G",
    "!size:<1M",
    "modified:2020-09",
    "changed:<1970",
    "created:>2000",
    "accessed:>2000",
    "allocated:>4K",
    "entries:>3",
    "links:1 inode:>5",
    "type:link,fifo",
    "perm:644",
    "perm:-4000",
    "perm:/022",
    "user:0",
    "group:0",
    "depth:<=2",
    "depth:>100",
    "is:hidden",
    "is:empty",
    "is:exec",
    "is:offline",
    "in:/mnt/top/src",
    "parent:/mnt/top",
    "parent:/mnt",
    "parent:/",
    // Programs, in which one operand spares the other's reads.
    "lib size:>10K",
    "qwertz !e",
    "ssl|size:0",
    "e|!type:file",
    "(lib|doc) !(ext:c|size:<1K) depth:>2",
    "!(a (e|(lib (ssl|(doc !test)))))",
};

static const char *const orders[] = {
    "path",
    "-path",
    "name",
    "-name",
    "ext",
    "-ext",
    "size",
    "-size",
    "modified",
    "changed",
    "-created",
    "accessed",
    "-entries,allocated",
    "rank",
    "-rank",
    "best",
    "ext,-best",
    "ext,-size",
    "-size,-path",
    "created,size",
    "ext,-rank,created,-changed,modified,size,name,-path",
};

static int set_up(void **state) {
    Fixture *fixture = calloc(1, sizeof *fixture);
    REQUIRE(fixture);
    // The larger one passes a strip's span of 262,144 entries.
    uint32_t entries = getenv("WARPFIND_TEST_BRIEF") ? 30000 : 400000;
    fixture->engines = engines_open((GpuOptions){0});
    fixture->root = sample_snapshot((SampleShape){1, entries, "/mnt/top", 4, .chain = 700});
    fixture->import = sample_snapshot((SampleShape){2, 6000, NULL, 4});
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    engines_close(&fixture->engines);
    snapshot_close(fixture->root);
    snapshot_close(fixture->import);
    free(fixture);
    return 0;
}

static void every_kind_of_leaf_matches_alike(void **state) {
    const Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        engine_pair_check_all(&fixture->engines, (EngineJob){fixture->root}, queries[i], "path");
        engine_pair_check_all(&fixture->engines, (EngineJob){fixture->import, .offline = true}, queries[i], NULL);
    }
}

static void sizes_at_the_edges_of_words_blocks_and_tiles(void **state) {
    static const char *const few[] = {"", "e", "!lib", "re:(..)\\1", "path:a", "size:>0"};
    const Fixture *fixture = *state;
    static const uint32_t sizes[] = {0, 1, 2, 31, 32, 33, 63, 64, 65, 1023, 1024, 1025, 2049};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Snapshot *snapshot =
            sample_snapshot((SampleShape){i, sizes[i], sizes[i] ? "/mnt/top" : NULL, 4, .chain = sizes[i]});
        assert_int_equal(snapshot->header.entries, sizes[i]);
        for (size_t query = 0; query < COUNT_OF(few); query++)
            engine_pair_check_all(&fixture->engines, (EngineJob){snapshot}, few[query], query % 2 ? "-name" : "path");
        snapshot_close(snapshot);
    }
}

static void hidden_ranges_never_match(void **state) {
    const Fixture *fixture = *state;
    uint64_t seed = 3;
    IdRange hidden[300];
    for (uint32_t spread = 4; spread <= 4000; spread *= 10) {
        uint32_t count = 0;
        for (uint32_t at = 0; count < COUNT_OF(hidden) && at < fixture->root->header.entries;
             at = hidden[count++].end) {
            uint32_t first = (uint32_t)min_u64(at + test_below(&seed, spread), fixture->root->header.entries - 1);
            uint64_t end = min_u64(first + 1 + test_below(&seed, spread), fixture->root->header.entries);
            hidden[count] = (IdRange){first, (uint32_t)end};
        }
        engine_pair_check_all(&fixture->engines, (EngineJob){fixture->root, NULL, hidden, count}, "!qwertz", "path");
    }
}

// In turn: a selection from each end, samples until they give way to one sort, and pages of that sort.
static void check_order(const Fixture *fixture, const char *query, const char *order, uint64_t *seed) {
    EnginePair pair;
    engine_pair_open(&pair, &fixture->engines, (EngineJob){fixture->root}, query, order);
    uint32_t total = pair.cpu->count;
    REQUIRE(total > 100);
    const IdRange pages[] = {{0, 100}, {total - 70, total}, {4000, 4096}, {total / 2, total / 2 + 1}, {4090, 4200}};
    for (size_t i = 0; i < COUNT_OF(pages) + 4; i++) {
        uint32_t first = i < COUNT_OF(pages) ? pages[i].first : test_below(seed, total);
        engine_pair_check_page(&pair, first, i < COUNT_OF(pages) ? pages[i].end - first : 50);
        Error error;
        uint32_t near = 0;
        REQUIRE_OK(pair.cpu->engine->table->page(pair.cpu, (uint32_t)min_u64(first, total - 1), 1, &near, &error));
        engine_pair_check_before(&pair, i % 3 == 2 ? test_below(seed, fixture->root->header.entries) : near);
    }
    engine_pair_check_page(&pair, 0, total);
    engine_pair_close(&pair);
}

static void pages_and_bounds_agree_in_every_order(void **state) {
    uint64_t seed = 4;
    size_t step = getenv("WARPFIND_TEST_BRIEF") ? 4 : 1;
    for (size_t i = 0; i < COUNT_OF(orders); i += step)
        check_order(*state, i % 3 ? "" : "e", orders[i], &seed);
    check_order(*state, "fuzzy:confg", "rank", &seed);
    check_order(*state, "libssl", "-size", &seed);
}

// As a search over several snapshots does it: the second bound makes a selection, in which the others lie.
static void bounds_close_in_on_a_page(void **state) {
    const Fixture *fixture = *state;
    EnginePair pair;
    engine_pair_open(&pair, &fixture->engines, (EngineJob){fixture->root}, "", "ext,-size");
    uint32_t middle = pair.cpu->count / 2;
    for (int distance = 200; distance; distance /= -3) {
        Error error;
        uint32_t entry = 0;
        REQUIRE_OK(pair.cpu->engine->table->page(pair.cpu, middle + distance, 1, &entry, &error));
        engine_pair_check_before(&pair, entry);
    }
    engine_pair_check_page(&pair, middle, 100);
    engine_pair_close(&pair);
}

static void groups_agree(void **state) {
    static const char *const few[] = {"", "qwertz", "absent", "type:dir"};
    const Fixture *fixture = *state;
    for (size_t i = 0; i < 2 * COUNT_OF(few); i++) {
        EnginePair pair;
        engine_pair_open(&pair, &fixture->engines, (EngineJob){i % 2 ? fixture->import : fixture->root}, few[i / 2],
                         NULL);
        for (uint64_t seed = 0; seed < 40; seed++)
            engine_pair_check_groups(&pair, i * 100 + seed);
        engine_pair_close(&pair);
    }
}

static void *ask_many(void *context) {
    const Fixture *fixture = context;
    Snapshot *own = sample_snapshot((SampleShape){5, 5000, "/mnt/top", 4});
    for (size_t i = 0; i < COUNT_OF(queries); i += 7)
        engine_pair_check_all(&fixture->engines, (EngineJob){i % 2 ? own : fixture->import}, queries[i], "-size");
    snapshot_close(own);
    return NULL;
}

static void threads_load_and_ask_at_once(void **state) {
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(thread_start(&threads[i], ask_many, *state));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_leaf_matches_alike),
        cmocka_unit_test(sizes_at_the_edges_of_words_blocks_and_tiles),
        cmocka_unit_test(hidden_ranges_never_match),
        cmocka_unit_test(pages_and_bounds_agree_in_every_order),
        cmocka_unit_test(bounds_close_in_on_a_page),
        cmocka_unit_test(groups_agree),
        cmocka_unit_test(threads_load_and_ask_at_once),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
