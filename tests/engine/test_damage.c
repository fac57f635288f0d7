// Whatever a snapshot holds, even with valid checksums, the engine ends and gives ids that exist.
#include <stdlib.h>
#include <unistd.h>

#include "tests/engine/sample.h"
#include "tests/support/random_groups.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

static void check_page(Hits *hits, const Snapshot *snapshot, uint32_t offset) {
    enum { PAGE = 8 };
    Error error;
    uint32_t entries[PAGE];
    uint32_t count = (uint32_t)min_u64(PAGE, hits->count - offset);
    memset(entries, 0xff, sizeof entries);
    REQUIRE_OK(hits->engine->table->page(hits, offset, count, entries, &error));
    for (uint32_t i = 0; i < count; i++)
        REQUIRE(entries[i] < snapshot->header.entries);
}

static void use_hits(Hits *hits, const Snapshot *snapshot, uint64_t *random) {
    Error error;
    REQUIRE(hits->count <= snapshot->header.entries);
    check_page(hits, snapshot, 0);
    check_page(hits, snapshot, hits->count - (hits->count > 0));
    check_page(hits, snapshot, hits->count / 2);
    uint32_t before = 0;
    REQUIRE_OK(hits->engine->table->before(hits, &(Bound){{order_encode(100, false)}}, &before, &error));
    REQUIRE(before <= hits->count);
    Group *groups = NULL;
    size_t count = 0;
    GroupRequest request = random_groups_request(random);
    REQUIRE_OK(hits->engine->table->group(hits, &request, &groups, &count, &error));
    free(groups);
}

// Overwrites parts of a section with random bytes, small numbers, zeros or ones.
static void spoil(const Snapshot *snapshot, uint64_t *random) {
    SectionExtent extent =
        snapshot->sections[SECTION_NAME_BYTES + test_below(random, SECTION_COUNT - SECTION_NAME_BYTES)];
    static const uint32_t masks[] = {UINT32_MAX, 0xfff, 0, 0x7f7f7f7f};
    uint32_t mask = masks[test_below(random, COUNT_OF(masks))];
    uint32_t words[256];
    for (uint32_t parts = 1 + test_below(random, 20); parts && extent.size >= 4; parts--) {
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = (uint32_t)test_random(random) & mask;
        uint64_t at = test_below(random, extent.size / 4) * UINT64_C(4);
        size_t size = min_u64(extent.size - at, test_below(random, 2) ? 4 : sizeof words);
        REQUIRE(pwrite(snapshot_fd(snapshot), words, size, (off_t)(extent.offset + at)) == (ssize_t)size);
    }
}

static void any_contents_are_survived(void **state) {
    (void)state;
    Error error;
    uint64_t random = 21;
    Snapshot *snapshot = sample_snapshot((SampleShape){21, 5000, "/base/sample", 10});
    REQUIRE_OK(snapshot_verify(snapshot, NULL, &error)); // no page is checked twice
    size_t size = snapshot->header.file_size;
    char *whole = malloc(size);
    REQUIRE(whole);
    memcpy(whole, snapshot->map, size);
    Buffer query = {0};
    for (unsigned round = 0; round < test_rounds(700); round++) {
        query.size = 0;
        sample_query(&random, snapshot, &query);
        Plan *plan = sample_plan(buffer_string(&query), sample_sort(&random));
        Engine *engine = sample_engine(NULL, round);
        uint32_t hidden_count = round % 3;
        IdRange *hidden = sample_hidden(&random, snapshot, 50, &hidden_count);
        for (unsigned i = 0; i < round % 8; i++)
            spoil(snapshot, &random);
        Hits *hits = NULL;
        REQUIRE_OK(engine->table->run(engine, &(EngineJob){snapshot, plan, hidden, hidden_count}, &hits, &error));
        spoil(snapshot, &random);
        use_hits(hits, snapshot, &random);
        engine->table->release(hits);
        engine->table->close(engine);
        free(hidden);
        free(plan);
        REQUIRE(pwrite(snapshot_fd(snapshot), whole, size, 0) == (ssize_t)size);
    }
    buffer_free(&query);
    free(whole);
    snapshot_close(snapshot);
}

static void a_file_cut_short_midway_is_reported(void **state) {
    (void)state;
    static const char *const sorts[] = {"path", "name", "-ext", "size", "rank", "best"};
    Error error;
    uint64_t random = 22;
    for (unsigned i = 0; i < COUNT_OF(sorts); i++) {
        Snapshot *snapshot = sample_snapshot((SampleShape){22, 3000, "/", 10});
        Plan *plan = sample_plan("e", sorts[i]);
        Engine *engine = sample_engine(NULL, i);
        Hits *hits = NULL;
        REQUIRE_OK(engine->table->run(engine, &(EngineJob){snapshot, plan}, &hits, &error));
        REQUIRE(ftruncate(snapshot_fd(snapshot), SNAPSHOT_PAGE) == 0);
        use_hits(hits, snapshot, &random);
        assert_int_equal(snapshot_status(snapshot, &error), STATUS_DAMAGED);
        engine->table->release(hits);
        engine->table->close(engine);
        free(plan);
        snapshot_close(snapshot);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_contents_are_survived),
        cmocka_unit_test(a_file_cut_short_midway_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
