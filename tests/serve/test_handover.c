// Who holds the snapshot on the GPU while servers come and go. The GPU is played by the CPU engine: this file defines
// the functions of gpu.h, so the linker takes none from the library.
#include <stdlib.h>
#include <unistd.h>

#include "engine/cpu/cpu.h"
#include "engine/remote/remote.h"
#include "query/query.h"
#include "refresh/refresh.h"
#include "search/search.h"
#include "serve/serve.h"
#include "tests/support/testing.h"

enum { NO_ROOM = 1 }; // as a memory limit

// It holds the store's one snapshot, or none.
typedef struct {
    Engine base;
    Engine *cpu;
    bool has_room;
    bool holds;
} PretendGpu;

static Status pretend_run(Engine *engine, const EngineJob *job, Hits **hits, Error *error) {
    Engine *cpu = ((PretendGpu *)engine)->cpu;
    TRY(cpu->table->run(cpu, job, hits, error));
    (*hits)->on_gpu = true;
    return STATUS_OK;
}

static void pretend_close(Engine *engine) {
    Engine *cpu = ((PretendGpu *)engine)->cpu;
    cpu->table->close(cpu);
    free(engine);
}

Status gpu_engine_open(const GpuOptions *options, Pool *pool, Engine **engine, Error *error) {
    static const EngineTable table = {.run = pretend_run, .close = pretend_close};
    PretendGpu *gpu = malloc(sizeof *gpu);
    REQUIRE(gpu);
    *gpu = (PretendGpu){{&table}, .has_room = options->memory_limit != NO_ROOM};
    *engine = &gpu->base;
    return cpu_engine_open(pool, &gpu->cpu, error);
}

Status gpu_engine_load(Engine *engine, const Snapshot *snapshot, Error *error) {
    PretendGpu *gpu = (PretendGpu *)engine;
    (void)snapshot;
    __atomic_store_n(&gpu->holds, gpu->has_room, __ATOMIC_RELAXED);
    return gpu->has_room ? STATUS_OK : error_set(error, STATUS_UNAVAILABLE, "no room");
}

bool gpu_engine_holds(Engine *engine, const Snapshot *snapshot) {
    (void)snapshot;
    return __atomic_load_n(&((PretendGpu *)engine)->holds, __ATOMIC_RELAXED);
}

void gpu_engine_keep_only(Engine *engine, const Snapshot *const *snapshots, size_t count) {
    (void)snapshots;
    if (!count)
        __atomic_store_n(&((PretendGpu *)engine)->holds, false, __ATOMIC_RELAXED);
}

Status gpu_engine_load_text(Engine *engine, const struct StoredText *texts, Error *error) {
    (void)engine;
    (void)texts;
    return error_set(error, STATUS_UNAVAILABLE, "no room for text");
}

bool gpu_engine_holds_text(Engine *engine, const struct StoredText *texts) {
    (void)engine;
    (void)texts;
    return false;
}

void gpu_engine_keep_only_text(Engine *engine, struct StoredText *const *texts, size_t count) {
    (void)engine;
    (void)texts;
    (void)count;
}

Status gpu_engine_check(Engine *engine, Error *error) {
    (void)engine;
    (void)error;
    return STATUS_OK;
}

void gpu_engine_info(Engine *engine, GpuInfo *info) {
    (void)engine;
    *info = (GpuInfo){.name = "pretend"};
}

typedef struct {
    char *tree;
    char *store;
    StoreView *view;
    Server *server;
    pthread_t thread;
} Site;

static int open_site(void **state) {
    Error error;
    Site *site = *state = calloc(1, sizeof *site);
    REQUIRE(site);
    *site = (Site){test_folder_create(), test_folder_create()};
    RefreshReport report = {0};
    IndexRequest request = {(const char *[]){site->tree}, 1};
    REQUIRE_OK(refresh_index(&(RefreshOptions){site->store}, &request, &report, &error));
    refresh_report_free(&report);
    REQUIRE_OK(view_open(site->store, NULL, &site->view, &error));
    return 0;
}

static int close_site(void **state) {
    Site *site = *state;
    view_close(site->view);
    test_folder_remove(site->tree);
    test_folder_remove(site->store);
    free(site);
    return 0;
}

static void *serve(void *server) {
    Error ignored;
    server_run(server, &ignored);
    return NULL;
}

static void start_server(Site *site, EngineChoice engine, uint64_t memory_limit) {
    Error error;
    REQUIRE_OK(
        server_create(&(SearcherOptions){engine, {.memory_limit = memory_limit}, site->store}, &site->server, &error));
    REQUIRE(thread_start(&site->thread, serve, site->server));
    for (ServerStatus status; remote_status(site->store, &status, &error) != STATUS_OK || status.loading;)
        usleep(1000);
}

static void stop_server(Site *site) {
    server_stop(site->server);
    pthread_join(site->thread, NULL);
    server_destroy(site->server);
}

static Searcher *open_warm(const Site *site, EngineChoice engine) {
    Error error;
    Searcher *searcher;
    REQUIRE_OK(searcher_open(&(SearcherOptions){engine, .store = site->store}, &searcher, &error));
    REQUIRE_OK(searcher_warm(searcher, site->view, &error));
    return searcher;
}

// Does what the browser does after a search, and says whether the searcher's own GPU then has the snapshot.
static bool follow_server(const Site *site, Searcher *searcher) {
    Error error;
    if (searcher_should_move(searcher))
        REQUIRE_OK(searcher_warm(searcher, site->view, &error));
    assert_false(searcher_should_move(searcher));
    return searcher_gpu(searcher, site->view).resident;
}

static bool searches_on_gpu(const Site *site, Searcher *searcher) {
    Error error;
    Plan *plan;
    Search *search;
    REQUIRE_OK(query_compile(text_of(""), &(QueryOptions){0}, &plan, NULL, &error));
    REQUIRE_OK(search_start(searcher, site->view, plan, NULL, &search, &error));
    SearchProgress progress = search_progress(search);
    assert_int_equal(progress.matches, 1);
    search_close(search);
    free(plan);
    return progress.on_gpu;
}

static void the_gpu_goes_to_a_server_that_has_room_and_comes_back(void **state) {
    static const struct {
        EngineChoice engine;
        uint64_t memory_limit;
        bool takes_over;
    } servers[] = {{ENGINE_AUTO, 0, true}, {ENGINE_AUTO, NO_ROOM, false}, {ENGINE_CPU, 0, false}};
    Site *site = *state;
    for (size_t i = 0; i < 2 * COUNT_OF(servers); i++) {
        // The snapshot is too small for ENGINE_AUTO to search it on a GPU.
        EngineChoice engine = i % 2 ? ENGINE_GPU : ENGINE_AUTO;
        Searcher *searcher = open_warm(site, engine);
        start_server(site, servers[i / 2].engine, servers[i / 2].memory_limit);
        assert_int_equal(follow_server(site, searcher), !servers[i / 2].takes_over);
        assert_int_equal(searches_on_gpu(site, searcher), engine == ENGINE_GPU);

        Searcher *later = open_warm(site, engine);
        assert_int_equal(follow_server(site, later), engine == ENGINE_GPU && !servers[i / 2].takes_over);
        assert_int_equal(searches_on_gpu(site, later), engine == ENGINE_GPU);

        stop_server(site);
        assert_true(follow_server(site, searcher) && follow_server(site, later));
        assert_int_equal(searches_on_gpu(site, searcher), engine == ENGINE_GPU);
        searcher_close(later);
        searcher_close(searcher);
    }
}

static void a_gpu_without_room_is_an_error_only_when_asked_for_at_the_start(void **state) {
    Site *site = *state;
    Error error;
    for (int i = 0; i < 4; i++) {
        bool asked_for = i & 1;
        bool at_start = i & 2;
        Searcher *searcher;
        SearcherOptions options = {asked_for ? ENGINE_GPU : ENGINE_AUTO, {.memory_limit = NO_ROOM}};
        REQUIRE_OK(searcher_open(&options, &searcher, &error));
        if (!at_start)
            REQUIRE_OK(searcher_warm(searcher, &(StoreView){0}, &error));
        assert_int_equal(searcher_warm(searcher, site->view, &error),
                         asked_for && at_start ? STATUS_UNAVAILABLE : STATUS_OK);
        assert_false(searches_on_gpu(site, searcher));
        searcher_close(searcher);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gpu_goes_to_a_server_that_has_room_and_comes_back),
        cmocka_unit_test(a_gpu_without_room_is_an_error_only_when_asked_for_at_the_start),
    };
    return cmocka_run_group_tests(tests, open_site, close_site);
}
