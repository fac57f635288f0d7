// The CPU engine's calls against the evaluator, on samples large enough to reach each of its ways.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "index-format/entry.h"
#include "tests/engine/sample.h"
#include "tests/support/random_groups.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

typedef struct {
    EngineJob job;
    Hits *hits;
    Answer answer;
    uint64_t *random;
    const char *label;
} Trial;

static void expect(const Trial *trial, bool condition, const char *what) {
    if (!condition)
        test_fail(__FILE__, __LINE__, trial->label, what);
}

static void check_page(const Trial *trial, uint32_t offset, uint32_t count) {
    Error error;
    offset = (uint32_t)min_u64(offset, trial->answer.count);
    count = (uint32_t)min_u64(count, trial->answer.count - offset);
    uint32_t *entries = malloc((count + 1) * sizeof *entries);
    REQUIRE(entries);
    REQUIRE_OK(trial->hits->engine->table->page(trial->hits, offset, count, entries, &error));
    expect(trial, !memcmp(entries, trial->answer.entries + offset, count * sizeof *entries), "a page differs");
    free(entries);
}

static void check_before(const Trial *trial) {
    Error error;
    Bound bound = trial->answer.keys[test_below(trial->random, trial->answer.count + 1)];
    uint64_t *key = &bound.keys[test_below(trial->random, trial->job.plan->order.count)];
    uint64_t changes[] = {*key, *key, *key + 1, *key - 1, 0, UINT64_MAX};
    *key = changes[test_below(trial->random, COUNT_OF(changes))];
    uint32_t expected = 0;
    while (expected < trial->answer.count && answer_compare(&trial->answer.keys[expected], &bound) < 0)
        expected++;
    uint32_t count = 0;
    REQUIRE_OK(trial->hits->engine->table->before(trial->hits, &bound, &count, &error));
    expect(trial, count == expected, "the number before a bound differs");
}

static int64_t group_key(const Snapshot *snapshot, const GroupRequest *request, GroupAxis axis, uint32_t entry) {
    int64_t value = column_value(snapshot, axis.column, entry);
    int64_t reached = value == VALUE_UNKNOWN ? value : 0;
    for (uint32_t i = axis.bounds.first; i < axis.bounds.end; i++)
        reached += request->bounds[i] <= value;
    const int64_t keys[AXIS_KIND_COUNT] = {
        [AXIS_VALUE] = value,
        [AXIS_CLASS] = reached,
        [AXIS_TYPE] = entry_type(snapshot, entry),
        [AXIS_EXTENSION] = column_value(snapshot, COLUMN_EXTENSION, entry_name(snapshot, entry)),
        [AXIS_FOLDER] = folder_above(snapshot, entry_parent(snapshot, entry), axis.depth),
    };
    return keys[axis.kind];
}

static int by_rank(const void *left, const void *right, void *shape) {
    const Group *a = left;
    const Group *b = right;
    bool by_count = ((const GroupShape *)shape)->order == GROUP_BY_COUNT;
    int order = by_count ? compare_u64(b->count, a->count) : compare_u64(b->bytes, a->bytes);
    return order ? order : random_groups_compare_keys(a, b);
}

static size_t expected_groups(const Trial *trial, GroupRequest *request, Group *groups) {
    const Snapshot *snapshot = trial->job.snapshot;
    size_t singles = 0;
    for (uint32_t i = 0; i < trial->answer.count; i++) {
        uint32_t entry = trial->answer.entries[i];
        int64_t size = column_value(snapshot, group_bytes_column(&request->shape), entry);
        groups[singles] = (Group){.count = 1, .bytes = size == VALUE_UNKNOWN ? 0 : size};
        for (uint32_t key = 0; key < request->shape.axis_count; key++)
            groups[singles].keys[key] = group_key(snapshot, request, request->shape.axes[key], entry);
        singles += group_counts(&request->shape, entry_flags(snapshot, entry));
    }
    qsort(groups, singles, sizeof *groups, random_groups_compare_keys);
    size_t count = 0;
    for (size_t i = 0; i < singles; i++) {
        if (count && random_groups_compare_keys(&groups[count - 1], &groups[i]) == 0) {
            groups[count - 1].count++;
            groups[count - 1].bytes += groups[i].bytes;
        } else {
            groups[count++] = groups[i];
        }
    }
    qsort_r(groups, count, sizeof *groups, by_rank, &request->shape);
    return min_u64(count, request->shape.limit);
}

static void check_groups(const Trial *trial) {
    Error error;
    GroupRequest request = random_groups_request(trial->random);
    Group *expected = calloc(trial->answer.count + 1, sizeof *expected);
    REQUIRE(expected);
    Group *groups = NULL;
    size_t count = 0;
    REQUIRE_OK(trial->hits->engine->table->group(trial->hits, &request, &groups, &count, &error));
    expect(trial, count == expected_groups(trial, &request, expected), "the number of groups differs");
    if (count) {
        qsort_r(groups, count, sizeof *groups, by_rank, &request.shape);
        expect(trial, !memcmp(groups, expected, count * sizeof *groups), "the groups differ");
    }
    free(groups);
    free(expected);
}

// The order of the calls matters: the ends are selected, at first without a list of the matches, and the rest is
// sorted.
static void check_job(Engine *engine, Trial *trial) {
    Error error;
    trial->answer = answer_make(&trial->job);
    REQUIRE_OK(engine->table->run(engine, &trial->job, &trial->hits, &error));
    uint32_t count = trial->answer.count;
    expect(trial, trial->hits->count == count, "the count differs");
    check_page(trial, 0, 1 + test_below(trial->random, 20));
    check_page(trial, count - (uint32_t)min_u64(count, test_below(trial->random, 50)), 30);
    check_before(trial);
    check_page(trial, test_below(trial->random, count / 10 + 1), 10);
    check_page(trial, count - test_below(trial->random, count / 10 + 1), 10);
    check_page(trial, 0, count);
    check_before(trial);
    if (!test_below(trial->random, 3))
        check_groups(trial);
    REQUIRE_OK(snapshot_status(trial->job.snapshot, &error));
    engine->table->release(trial->hits);
    answer_free(&trial->answer);
}

static void check_query(const Snapshot *snapshot, Pool *pool, uint64_t *random, const char *query, const char *sort) {
    static const uint32_t range_counts[] = {0, 0, 2, 20, 2000};
    static const uint32_t range_sizes[] = {1, 70, 9000};
    uint32_t hidden_count = range_counts[test_below(random, COUNT_OF(range_counts))];
    IdRange *hidden = sample_hidden(random, snapshot, range_sizes[test_below(random, 3)], &hidden_count);
    Engine *engine = sample_engine(pool, test_below(random, 6));
    Plan *plan = sample_plan(query, sort);
    Buffer label = {0};
    buffer_printf(&label, "%s, by %s, with %u hidden ranges, at %s", query, sort, hidden_count,
                  getenv("WARPFIND_SIMD"));
    Trial trial = {{snapshot, plan, hidden, hidden_count, test_below(random, 2), NULL}, .random = random};
    trial.label = buffer_string(&label);
    check_job(engine, &trial);
    engine->table->close(engine);
    buffer_free(&label);
    free(plan);
    free(hidden);
}

static void check_shape(SampleShape shape, unsigned rounds) {
    Snapshot *snapshot = sample_snapshot(shape);
    Pool *pool = pool_create(3);
    uint64_t random = shape.seed;
    Buffer query = {0};
    for (unsigned round = 0; round < test_rounds(rounds); round++) {
        query.size = 0;
        if (round)
            sample_query(&random, snapshot, &query);
        // Everything, in an order whose first key is all ties, gives every thread a shortlist.
        check_query(snapshot, pool, &random, buffer_string(&query), round ? sample_sort(&random) : "created,-size");
    }
    buffer_free(&query);
    pool_destroy(pool);
    snapshot_close(snapshot);
}

static void tiny_samples(void **state) {
    (void)state;
    static const uint32_t sizes[] = {0, 1, 2, 65, 1025};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_shape((SampleShape){i, sizes[i], i % 2 ? "/" : NULL, 20}, 60);
}

static void a_root_below_a_prefix(void **state) {
    (void)state;
    check_shape((SampleShape){11, 26000, "/Basé/sample", 3}, 120);
}

static void an_import_of_foreign_names(void **state) {
    (void)state;
    check_shape((SampleShape){12, 9000, NULL, 90}, 120);
}

static void a_sample_that_takes_several_threads(void **state) {
    (void)state;
    check_shape((SampleShape){13, 200000, "/", 1}, 15);
}

// Random queries seldom come upon these.
static void each_shortcut(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"e", "path"}, // a first page without a list
        {"-", "path"},
        {"e", "-size"}, // selection without a list
        {"a", "name"},  // selection by name
        {"e", "ext"},   // folders apart from names
        {"e", "-ext"},
        {"a", "best"}, // so many matches that the search changes from names to entries
        {"i", "best"},
        {"path:a path:e", "best"},
        {"fuzzy:li", "rank"},                   // a word that is its own literal
        {"fuzzy:mainlibtsetdoclibsrc", "rank"}, // a word too long for an automaton
        {"fuzzy:testlibdocsrcmaintestlibdocsrcmain", "rank"},
        {"ssl17 (a|e) !(x lib)", "-rank"},
        {"size:77 ( re:a.*e | *0* ) !fuzzy:tset", "name"},
        {"depth:1 (e (type:dir (size:>5 a)))", "path"}, // runs of one operator on the right
        {"path:ssl17 path:e", "path"},                  // a path term that looks up names
        {"size:77 ssl !path:lib", "path"},
        {"re:li.*test.*x", "path"},             // clauses in another order
        {"path:re:^/[^/]*/[a-l].*/e", "-path"}, // folders that are settled either way
    };
    Snapshot *snapshot = sample_snapshot((SampleShape){15, 20000, "/", 2});
    uint64_t random = 15;
    for (unsigned round = 0; round < test_rounds(2); round++)
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            check_query(snapshot, NULL, &random, rows[i][0], rows[i][1]);
    snapshot_close(snapshot);
}

// A text longer than its probes is found by its start, and must then be compared whole.
static void a_long_text_and_a_near_miss(void **state) {
    (void)state;
    Snapshot *snapshot = sample_snapshot((SampleShape){16, 3000, "/", 0});
    uint64_t random = 16;
    uint32_t name = 0;
    while (name < snapshot->header.names && name_text(snapshot, name).size < 300)
        name++;
    REQUIRE(name < snapshot->header.names);
    for (int miss = 0; miss < 4; miss++) {
        char query[320];
        snprintf(query, sizeof query, "%s\"%.290s%s\"", miss / 2 ? "path:" : "", name_text(snapshot, name).data,
                 miss % 2 ? "?" : "");
        check_query(snapshot, NULL, &random, query, "path");
    }
    snapshot_close(snapshot);
}

// A copy of a snapshot, in a sparse mapping of `size` bytes, whose names start `shift` bytes into their heap.
static Snapshot with_shifted_names(const Snapshot *snapshot, uint64_t shift, size_t size) {
    int fd = memfd_create("shifted", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && ftruncate(fd, (off_t)size) == 0);
    char *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    REQUIRE(map != MAP_FAILED);
    memcpy(map, snapshot->map, snapshot->header.file_size);
    Snapshot copy = *snapshot;
    copy.map = map;
    size_t checked_size = (size / SNAPSHOT_PAGE / 64 + 1) * sizeof *copy.checked;
    copy.checked = malloc(checked_size);
    REQUIRE(copy.checked);
    memset(copy.checked, 0xff, checked_size);
    SectionExtent heap = snapshot->sections[SECTION_NAME_BYTES];
    memcpy(map + heap.offset + shift, snapshot->map + heap.offset, heap.size);
    copy.sections[SECTION_NAME_BYTES].size += shift;
    uint32_t *offsets = (uint32_t *)(map + copy.sections[SECTION_NAME_OFFSETS].offset);
    for (uint32_t name = 0; name <= copy.header.names; name++)
        offsets[name] += (uint32_t)shift;
    NameBlock *blocks = (NameBlock *)(map + copy.sections[SECTION_NAME_BLOCKS].offset);
    for (size_t block = 0; block <= groups_of(copy.header.names, NAME_BLOCK); block++)
        blocks[block].offset += shift;
    return copy;
}

static void names_on_both_sides_of_4_gib(void **state) {
    (void)state;
    Snapshot *snapshot = sample_snapshot((SampleShape){17, 9000, "/", 5});
    uint64_t shift = (UINT64_C(1) << 32) - snapshot_section_size(snapshot, SECTION_NAME_BYTES) / 2;
    size_t size = shift + snapshot->header.file_size;
    Snapshot shifted = with_shifted_names(snapshot, shift, size);
    for (uint32_t name = 0; name < snapshot->header.names; name++)
        assert_true(text_equal(name_text(&shifted, name), name_text(snapshot, name)));
    uint64_t random = 17;
    Buffer query = {0};
    for (unsigned round = 0; round < test_rounds(40); round++) {
        query.size = 0;
        sample_query(&random, snapshot, &query);
        check_query(&shifted, NULL, &random, buffer_string(&query), round % 4 ? sample_sort(&random) : "rank");
    }
    buffer_free(&query);
    munmap((void *)shifted.map, size);
    free(shifted.checked);
    snapshot_close(snapshot);
}

static void cancellation_stops_every_call(void **state) {
    (void)state;
    Error error;
    Snapshot *snapshot = sample_snapshot((SampleShape){14, 5000, "/", 0});
    Engine *engine = sample_engine(NULL, 1);
    Plan *plan = sample_plan("e", "size");
    Cancel cancel = {0};
    EngineJob job = {.snapshot = snapshot, .plan = plan, .cancel = &cancel};
    Hits *hits = NULL;
    Hits *none = NULL;
    REQUIRE_OK(engine->table->run(engine, &job, &hits, &error));
    cancel_request(&cancel);
    uint32_t number = 0;
    Group *groups = NULL;
    size_t count = 0;
    assert_int_equal(engine->table->run(engine, &job, &none, &error), STATUS_CANCELLED);
    assert_int_equal(engine->table->page(hits, 0, 1, &number, &error), STATUS_CANCELLED);
    assert_int_equal(engine->table->before(hits, &(Bound){0}, &number, &error), STATUS_CANCELLED);
    assert_int_equal(engine->table->group(hits, &(GroupRequest){0}, &groups, &count, &error), STATUS_CANCELLED);
    cancel_reset(&cancel);
    assert_int_equal(engine->table->page(hits, hits->count, 1, &number, &error), STATUS_BAD_INPUT);
    engine->table->release(hits);
    engine->table->close(engine);
    free(plan);
    snapshot_close(snapshot);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_samples),
        cmocka_unit_test(a_root_below_a_prefix),
        cmocka_unit_test(an_import_of_foreign_names),
        cmocka_unit_test(a_sample_that_takes_several_threads),
        cmocka_unit_test(each_shortcut),
        cmocka_unit_test(a_long_text_and_a_near_miss),
        cmocka_unit_test(names_on_both_sides_of_4_gib),
        cmocka_unit_test(cancellation_stops_every_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
