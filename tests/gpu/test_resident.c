// Snapshots on a real card: both ways there, forged ones, the memory limit, errors, and leaving.
#include <stdlib.h>

#include "engine/gpu/private.h"
#include "query/query.h"
#include "tests/gpu/engine_pair.h"
#include "tests/gpu/sample.h"
#include "tests/support/testing.h"

static const char mixed_query[] = "(lib|path:doc) size:>0";

static int set_up(void **state) {
    Engines engines = engines_open((GpuOptions){0});
    engines_close(&engines);
    *state = sample_snapshot((SampleShape){1, 60000, "/mnt/top", 4});
    return 0;
}

static int tear_down(void **state) {
    snapshot_close(*state);
    return 0;
}

static GpuInfo info_of(const Engines *engines) {
    GpuInfo info;
    gpu_engine_info(engines->gpu, &info);
    return info;
}

static void check_upload(const Snapshot *snapshot) {
    Error error;
    Engines engines = engines_open((GpuOptions){0});
    engine_pair_check_all(&engines, (EngineJob){snapshot}, mixed_query, "name");
    GpuEngine *gpu = (GpuEngine *)engines.gpu;
    size_t size = snapshot_section_size(snapshot, SECTION_NAME_BYTES);
    char *names = malloc(size);
    REQUIRE(names);
    REQUIRE_OK(gpu_fetch(gpu, names, gpu->residents->view.name_bytes, size, &error));
    assert_memory_equal(names, snapshot_section(snapshot, SECTION_NAME_BYTES, NULL), size);
    free(names);
    engines_close(&engines);
}

static void a_pinned_mapping_arrives_whole(void **state) {
    const Snapshot *snapshot = *state;
    Engines engines = engines_open((GpuOptions){0});
    const GpuRuntime *runtime = ((GpuEngine *)engines.gpu)->runtime;
    bool can_pin = runtime->pin(snapshot->map, SNAPSHOT_PAGE);
    if (can_pin)
        runtime->unpin(snapshot->map);
    engines_close(&engines);
    if (!can_pin)
        skip();
    setenv("WARPFIND_GPU_STAGING", "0", 1);
    check_upload(snapshot);
    unsetenv("WARPFIND_GPU_STAGING");
}

static void a_staged_mapping_arrives_whole(void **state) {
    check_upload(*state);
}

static void ids_out_of_bounds_are_damage_despite_good_checksums(void **state) {
    const Snapshot *sound = *state;
    const SnapshotHeader *header = &sound->header;
    const size_t size_block = offsetof(ColumnBlock, position);
    const struct {
        Section section;
        size_t offset;
        uint32_t value;
    } forgeries[] = {
        {SECTION_ENTRY_NAMES, 4 * (header->entries - 1), header->names},
        {SECTION_ENTRY_PARENTS, 4 * 5, header->folders},
        {SECTION_NAME_OFFSETS, 4 * 70, 0x7fffffff},
        {SECTION_NAME_OFFSETS, 4 * header->names, (uint32_t)snapshot_section_size(sound, SECTION_NAME_BYTES) + 1},
        {SECTION_NAME_BLOCKS, sizeof(NameBlock) + 4, 1},
        {SECTION_NAME_BLOCKS, offsetof(NameBlock, keys_before), header->keys + 1},
        {SECTION_KEY_OFFSETS, 8, 0},
        {SECTION_KEY_OFFSETS, 8 * header->keys + 4, 1},
        {SECTION_FOLDERS, 3 * sizeof(Folder) + offsetof(Folder, parent), 3},
        {SECTION_FOLDERS, offsetof(Folder, name), header->names},
        {SECTION_FOLDERS, offsetof(Folder, entry), header->entries},
        {column_blocks_section(COLUMN_FLAGS), size_block, UINT32_MAX},
        {column_blocks_section(COLUMN_EXTENSION), offsetof(ColumnBlock, width), 3},
    };
    Engines engines = engines_open((GpuOptions){0});
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        Error error;
        Snapshot *forged = sample_alter(sound, forgeries[i].section, forgeries[i].offset, &forgeries[i].value, 4, true);
        assert_int_equal(gpu_engine_load(engines.gpu, forged, &error), STATUS_DAMAGED);
        assert_false(gpu_engine_holds(engines.gpu, forged));
        assert_int_equal(info_of(&engines).memory_used, 0);
        snapshot_close(forged);
    }
    engine_pair_check_all(&engines, (EngineJob){sound}, mixed_query, NULL);
    engines_close(&engines);
}

static Status run_once(const Engines *engines, const Snapshot *snapshot, const char *query, Error *error) {
    Plan *plan = NULL;
    Hits *hits = NULL;
    REQUIRE(query_compile(text_of(query), &(QueryOptions){0}, &plan, NULL, error) == STATUS_OK);
    Status status = engines->gpu->table->run(engines->gpu, &(EngineJob){snapshot, plan}, &hits, error);
    engines->gpu->table->release(hits);
    free(plan);
    return status;
}

static void a_forged_column_is_damage_when_a_query_first_reads_it(void **state) {
    Error error;
    Engines engines = engines_open((GpuOptions){0});
    Snapshot *forged = sample_alter(*state, column_blocks_section(COLUMN_SIZE), offsetof(ColumnBlock, position),
                                    &(uint32_t){UINT32_MAX}, 4, true);
    REQUIRE_OK(gpu_engine_load(engines.gpu, forged, &error));
    REQUIRE_OK(run_once(&engines, forged, "lib", &error));
    assert_int_equal(run_once(&engines, forged, "size:>1K", &error), STATUS_DAMAGED);
    engines_close(&engines);
    snapshot_close(forged);
}

static size_t column_size(const Snapshot *snapshot, Column column) {
    size_t size = 0;
    gpu_columns_place(snapshot, column, (GpuPart[2]){0}, NULL, &size);
    return size;
}

static void columns_come_when_needed_and_make_room_for_each_other(void **state) {
    Error error;
    const Snapshot *snapshot = *state;
    Engines engines = engines_open((GpuOptions){0});
    GpuEngine *gpu = (GpuEngine *)engines.gpu;
    engine_pair_check_all(&engines, (EngineJob){snapshot}, "lib", "name");
    const GpuLoadedColumn *columns = gpu->residents->columns;
    assert_null(columns[COLUMN_MODIFIED].block.memory);
    size_t larger = max_u64(column_size(snapshot, COLUMN_MODIFIED), column_size(snapshot, COLUMN_CHANGED));
    gpu->options.memory_limit = gpu_resident_size(snapshot) + larger + (16 << 10);
    REQUIRE_OK(run_once(&engines, snapshot, "modified:2020", &error));
    assert_non_null(columns[COLUMN_MODIFIED].block.memory);
    REQUIRE_OK(run_once(&engines, snapshot, "changed:2020", &error));
    assert_null(columns[COLUMN_MODIFIED].block.memory);
    assert_int_equal(run_once(&engines, snapshot, "modified:2020 changed:2020", &error), STATUS_UNAVAILABLE);
    gpu->options.memory_limit = 0;
    engine_pair_check_all(&engines, (EngineJob){snapshot}, "modified:2020 changed:2020", "size");
    engines_close(&engines);
}

static void the_memory_limit_holds(void **state) {
    Error error;
    const Snapshot *snapshot = *state;
    GpuOptions options = {.memory_limit = gpu_resident_size(snapshot) + gpu_resident_reserve(snapshot) +
                                          column_size(snapshot, COLUMN_SIZE)};
    Engines engines = engines_open(options);
    EnginePair pair;
    engine_pair_open(&pair, &engines, (EngineJob){snapshot}, "", "size");
    engine_pair_check_page(&pair, 0, 10);
    uint32_t *all = calloc(pair.gpu->count, sizeof *all);
    REQUIRE(all);
    assert_int_equal(engines.gpu->table->page(pair.gpu, 0, pair.gpu->count, all, &error), STATUS_UNAVAILABLE);
    assert_non_null(strstr(error.message, "too little GPU memory"));
    free(all);
    engine_pair_check_page(&pair, 0, 10);
    engine_pair_close(&pair);
    assert_in_range(info_of(&engines).memory_peak, 1, options.memory_limit);
    engines_close(&engines);
}

static void a_repeated_query_allocates_nothing(void **state) {
    Engines engines = engines_open((GpuOptions){0});
    engine_pair_check_all(&engines, (EngineJob){*state}, mixed_query, "size");
    GpuRuntime without_memory = *((GpuEngine *)engines.gpu)->runtime;
    without_memory.allocate = NULL;
    ((GpuEngine *)engines.gpu)->runtime = &without_memory;
    engine_pair_check_all(&engines, (EngineJob){*state}, mixed_query, "size");
    engines_close(&engines);
}

static void a_snapshot_leaves_with_its_last_hits(void **state) {
    Error error;
    Engines engines = engines_open((GpuOptions){0});
    EnginePair pair;
    engine_pair_open(&pair, &engines, (EngineJob){*state}, mixed_query, "-modified");
    gpu_engine_keep_only(engines.gpu, NULL, 0);
    Hits *again = NULL;
    assert_int_equal(engines.gpu->table->run(engines.gpu, &pair.job, &again, &error), STATUS_UNAVAILABLE);
    engine_pair_check_page(&pair, 0, 100);
    uint64_t used = info_of(&engines).memory_used;
    engine_pair_close(&pair);
    assert_int_equal(info_of(&engines).memory_used, used - gpu_resident_size(*state) -
                                                        column_size(*state, COLUMN_SIZE) -
                                                        column_size(*state, COLUMN_MODIFIED));
    engines_close(&engines);
}

static const GpuRuntime *real_runtime;
static int waits_to_failure;

static const char *finish_or_fail(GpuStream *stream) {
    const char *failure = real_runtime->finish(stream);
    return --waits_to_failure == 0 ? "planted failure" : failure;
}

static Status ask_everything(Engine *engine, const EngineJob *job, Error *error) {
    Hits *hits = NULL;
    Group *groups = NULL;
    size_t group_count = 0;
    uint32_t number = 0;
    TRY(engine->table->run(engine, job, &hits, error));
    Status status = engine->table->page(hits, hits->count / 2, 1, &number, error);
    if (status == STATUS_OK)
        status = engine->table->before(hits, &(Bound){{0}}, &number, error);
    if (status == STATUS_OK)
        status = engine->table->group(hits, &(GroupRequest){{{{AXIS_FOLDER, .depth = MAX_DEPTH}}, 1, .limit = 5}},
                                      &groups, &group_count, error);
    free(groups);
    engine->table->release(hits);
    return status;
}

static void an_error_at_any_wait_is_passed_on_and_leaves_the_engine_usable(void **state) {
    Error error;
    Engines engines = engines_open((GpuOptions){0});
    EnginePair pair;
    engine_pair_open(&pair, &engines, (EngineJob){*state}, "e|re:(..)\\1", "size");
    real_runtime = ((GpuEngine *)engines.gpu)->runtime;
    GpuRuntime failing = *real_runtime;
    failing.finish = finish_or_fail;
    ((GpuEngine *)engines.gpu)->runtime = &failing;
    for (int wait = 1; waits_to_failure <= 0; wait++) {
        waits_to_failure = wait;
        Status status = ask_everything(engines.gpu, &pair.job, &error);
        assert_int_equal(status, waits_to_failure <= 0 ? STATUS_UNAVAILABLE : STATUS_OK);
    }
    waits_to_failure = 0;
    engine_pair_check_page(&pair, 0, UINT32_MAX);
    engine_pair_close(&pair);
    engines_close(&engines);
}

static void a_job_that_is_all_pcre2s_may_be_declined(void **state) {
    Error error;
    Engines engines = engines_open((GpuOptions){0});
    for (int is_open = 0; is_open < 2; is_open++) {
        EnginePair pair;
        engine_pair_open(&pair, &engines, (EngineJob){*state}, is_open ? "re:(..)\\1" : "re:qwertz(?!x)", NULL);
        EngineJob job = pair.job;
        job.may_decline = true;
        Hits *hits = NULL;
        assert_int_equal(engines.gpu->table->run(engines.gpu, &job, &hits, &error),
                         is_open ? STATUS_UNAVAILABLE : STATUS_OK);
        engines.gpu->table->release(hits);
        engine_pair_close(&pair);
    }
    engines_close(&engines);
}

static void a_cancelled_job_stops(void **state) {
    Error error;
    Cancel cancel = {0};
    Engines engines = engines_open((GpuOptions){0});
    EnginePair pair;
    engine_pair_open(&pair, &engines, (EngineJob){*state, .cancel = &cancel}, mixed_query, "size");
    cancel_request(&cancel);
    uint32_t entry = 0;
    Hits *again = NULL;
    assert_int_equal(engines.gpu->table->page(pair.gpu, 0, 1, &entry, &error), STATUS_CANCELLED);
    assert_int_equal(engines.gpu->table->run(engines.gpu, &pair.job, &again, &error), STATUS_CANCELLED);
    engine_pair_close(&pair);
    engines_close(&engines);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pinned_mapping_arrives_whole),
        cmocka_unit_test(a_staged_mapping_arrives_whole),
        cmocka_unit_test(ids_out_of_bounds_are_damage_despite_good_checksums),
        cmocka_unit_test(a_forged_column_is_damage_when_a_query_first_reads_it),
        cmocka_unit_test(columns_come_when_needed_and_make_room_for_each_other),
        cmocka_unit_test(the_memory_limit_holds),
        cmocka_unit_test(a_repeated_query_allocates_nothing),
        cmocka_unit_test(a_snapshot_leaves_with_its_last_hits),
        cmocka_unit_test(an_error_at_any_wait_is_passed_on_and_leaves_the_engine_usable),
        cmocka_unit_test(a_job_that_is_all_pcre2s_may_be_declined),
        cmocka_unit_test(a_cancelled_job_stops),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
