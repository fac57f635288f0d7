#include "search/searcher.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/cpu/cpu.h"
#include "engine/remote/remote.h"
#include "search/layer_texts.h"
#include "search/route.h"
#include "text/cache.h"

// Below this many entries the CPU engine is the faster over a mix of queries. docs/performance.md has the measurement.
// A search of stored text counts an entry for each TEXT_AN_ENTRY bytes of it.
enum { GPU_MIN_ENTRIES = 50000, TEXT_AN_ENTRY = 16 };

// Who has the snapshots on the GPU, where there is one.
typedef enum { KEEPER_UNDECIDED, KEEPER_SELF, KEEPER_SERVER } Keeper;

struct Searcher {
    SearcherOptions options;
    char *store;
    Pool *pool;
    TextCache texts;
    Engine *cpu;
    Engine *remote; // or NULL
    Engine *gpu;    // NULL until it is warm; read and written atomically
    bool is_lost;   // likewise; `gpu_problem` then says why
    pthread_mutex_t warming;
    Keeper keeper;        // as the last searcher_warm() chose; under `warming`
    pthread_mutex_t lock; // of the two errors
    Error gpu_problem;    // why there is no GPU
    Error last_report;
};

Status searcher_open(const SearcherOptions *options, Searcher **result, Error *error) {
    Searcher *searcher = calloc(1, sizeof *searcher);
    if (!searcher)
        return error_no_memory(error);
    searcher->options = *options;
    searcher->pool = pool_create(0);
    searcher->texts = TEXT_CACHE_EMPTY;
    pthread_mutex_init(&searcher->warming, NULL);
    pthread_mutex_init(&searcher->lock, NULL);
    Status status = cpu_engine_open(searcher->pool, &searcher->cpu, error);
    if (status == STATUS_OK && options->store && options->engine != ENGINE_CPU) {
        searcher->store = strdup(options->store);
        status = searcher->store
                     ? remote_engine_open(searcher->store, options->engine == ENGINE_GPU, &searcher->remote, error)
                     : error_no_memory(error);
    }
    if (status == STATUS_OK)
        *result = searcher;
    else
        searcher_close(searcher);
    return status;
}

void searcher_close(Searcher *searcher) {
    if (!searcher)
        return;
    Engine *engines[] = {searcher->remote, searcher->gpu, searcher->cpu};
    for (size_t i = 0; i < COUNT_OF(engines); i++)
        if (engines[i])
            engines[i]->table->close(engines[i]);
    text_cache_free(&searcher->texts);
    pool_destroy(searcher->pool);
    pthread_mutex_destroy(&searcher->warming);
    pthread_mutex_destroy(&searcher->lock);
    free(searcher->store);
    free(searcher);
}

void searcher_choose(Searcher *searcher, EngineChoice engine) {
    searcher->options.engine = engine;
}

Pool *searcher_pool(Searcher *searcher) {
    return searcher->pool;
}

TextCache *searcher_text_cache(Searcher *searcher) {
    return &searcher->texts;
}

bool searcher_prefers_gpu(const Searcher *searcher) {
    return searcher->options.engine == ENGINE_GPU;
}

static Engine *working_gpu(Searcher *searcher) {
    return __atomic_load_n(&searcher->is_lost, __ATOMIC_ACQUIRE) ? NULL
                                                                 : __atomic_load_n(&searcher->gpu, __ATOMIC_ACQUIRE);
}

static void check_gpu(Searcher *searcher) {
    Engine *gpu = working_gpu(searcher);
    Error reason;
    if (!gpu || gpu_engine_check(gpu, &reason) == STATUS_OK)
        return;
    pthread_mutex_lock(&searcher->lock);
    searcher->gpu_problem = reason;
    bool is_news = !__atomic_exchange_n(&searcher->is_lost, true, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&searcher->lock);
    if (is_news && searcher->options.lost)
        searcher->options.lost(searcher->options.context);
}

Engine *searcher_engine(Searcher *searcher, const Route *route) {
    if (route->stage == ROUTE_CPU)
        return searcher->cpu;
    if (searcher->options.engine == ENGINE_CPU)
        return NULL;
    Engine *gpu = working_gpu(searcher);
    const EngineJob *job = &route->job;
    uint64_t work = job->snapshot->header.entries + (job->texts ? job->texts->size / TEXT_AN_ENTRY : 0);
    bool wanted = route->prefer_gpu || searcher_prefers_gpu(searcher) || work >= GPU_MIN_ENTRIES;
    bool on_own_gpu = wanted && gpu && gpu_engine_holds(gpu, job->snapshot) &&
                      (!job->texts || gpu_engine_holds_text(gpu, job->texts));
    // A process that has the snapshot on its own GPU does not ask a server, which may have it on none.
    if (route->stage == ROUTE_SERVER)
        return on_own_gpu ? NULL : searcher->remote;
    return on_own_gpu ? gpu : NULL;
}

void searcher_report(Searcher *searcher, const Error *reason) {
    check_gpu(searcher);
    pthread_mutex_lock(&searcher->lock);
    bool fresh = strcmp(searcher->last_report.message, reason->message) != 0;
    searcher->last_report = *reason;
    pthread_mutex_unlock(&searcher->lock);
    if (!fresh || !searcher->options.notify)
        return;
    Error line;
    error_set(&line, STATUS_UNAVAILABLE, "searching on the CPU: %s", reason->message);
    searcher->options.notify(searcher->options.context, line.message);
}

static Status open_gpu(Searcher *searcher, Error *error) {
    pthread_mutex_lock(&searcher->lock);
    *error = searcher->gpu_problem;
    pthread_mutex_unlock(&searcher->lock);
    if (error->status != STATUS_OK || searcher->gpu)
        return error->status;
    Engine *gpu = NULL;
    Status status = gpu_engine_open(&searcher->options.gpu, searcher->pool, &gpu, error);
    if (status == STATUS_OK) {
        __atomic_store_n(&searcher->gpu, gpu, __ATOMIC_RELEASE);
    } else if (status == STATUS_UNAVAILABLE) {
        pthread_mutex_lock(&searcher->lock);
        searcher->gpu_problem = *error;
        pthread_mutex_unlock(&searcher->lock);
    }
    return status;
}

// A snapshot that the GPU refuses stays on the CPU. With `insists`, it is an error if that befalls all of them.
static Status load_snapshots(Searcher *searcher, const Snapshot *const *snapshots, size_t count, bool insists,
                             Error *error) {
    gpu_engine_keep_only(searcher->gpu, snapshots, count);
    size_t refused = 0;
    Error reason;
    for (size_t i = 0; i < count; i++) {
        Status status = gpu_engine_load(searcher->gpu, snapshots[i], error);
        if (status != STATUS_UNAVAILABLE)
            TRY(status);
        else if (!refused++)
            reason = *error;
    }
    if (refused && refused == count && insists)
        return STATUS_UNAVAILABLE;
    if (refused)
        searcher_report(searcher, &reason);
    return STATUS_OK;
}

// Text that is damaged or does not fit stays with the CPU, and is no reason to do without the names.
static void load_texts(Searcher *searcher, const StoreView *view) {
    LayerTexts texts;
    Error error;
    Status status = layer_texts_open(&texts, searcher, view, &error);
    gpu_engine_keep_only_text(searcher->gpu, texts.by_layer, texts.by_layer ? view->layer_count : 0);
    for (size_t i = 0; status == STATUS_OK && texts.by_layer && i < view->layer_count; i++)
        if (texts.by_layer[i] && gpu_engine_holds(searcher->gpu, view->layers[i].snapshot))
            status = gpu_engine_load_text(searcher->gpu, texts.by_layer[i], &error);
    layer_texts_close(&texts);
    if (status != STATUS_OK) {
        error_set(&error, status, "not all text is on the GPU: %s", error.message);
        searcher_report(searcher, &error);
    }
}

static Status load_view(Searcher *searcher, const StoreView *view, Error *error) {
    TRY(open_gpu(searcher, error));
    size_t count = view->layer_count;
    const Snapshot **snapshots = calloc(count + 1, sizeof *snapshots);
    if (!snapshots)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        snapshots[i] = view->layers[i].snapshot;
    // A server or a browser that has started must not end because a later snapshot is too large.
    bool insists = searcher_prefers_gpu(searcher) && searcher->keeper == KEEPER_UNDECIDED;
    Status status = load_snapshots(searcher, snapshots, count, insists, error);
    free((void *)snapshots);
    if (status == STATUS_OK && !searcher->options.names_only)
        load_texts(searcher, view);
    return status;
}

static Keeper choose_keeper(const Searcher *searcher) {
    ServerStatus server;
    Error ignored;
    if (!searcher->remote || remote_status(searcher->store, &server, &ignored) != STATUS_OK)
        return KEEPER_SELF;
    bool holds_all = server.has_gpu && server.resident == server.snapshots;
    // A GPU in use is given up only for another. It may be this process's memory that the server lacks.
    if (searcher->keeper == KEEPER_SELF && searcher->gpu && !__atomic_load_n(&searcher->is_lost, __ATOMIC_ACQUIRE))
        return holds_all ? KEEPER_SERVER : KEEPER_SELF;
    bool suffices = holds_all || (server.has_gpu && server.loading) || !searcher_prefers_gpu(searcher);
    return suffices ? KEEPER_SERVER : KEEPER_SELF;
}

Status searcher_warm(Searcher *searcher, const StoreView *view, Error *error) {
    text_cache_keep_only(&searcher->texts, view);
    if (searcher->options.engine == ENGINE_CPU)
        return STATUS_OK;
    pthread_mutex_lock(&searcher->warming);
    Keeper keeper = choose_keeper(searcher);
    Status status = keeper == KEEPER_SELF ? load_view(searcher, view, error) : STATUS_OK;
    if (keeper == KEEPER_SERVER && searcher->gpu) {
        gpu_engine_keep_only(searcher->gpu, NULL, 0);
        gpu_engine_keep_only_text(searcher->gpu, NULL, 0);
    }
    searcher->keeper = keeper;
    pthread_mutex_unlock(&searcher->warming);
    if (status != STATUS_UNAVAILABLE)
        return status;
    if (!searcher_prefers_gpu(searcher))
        return STATUS_OK;
    return error_set(error, STATUS_UNAVAILABLE, "cannot use the GPU: %s; --engine auto searches without one",
                     error->message);
}

bool searcher_should_move(Searcher *searcher) {
    pthread_mutex_lock(&searcher->warming);
    bool moves = searcher->keeper != KEEPER_UNDECIDED && choose_keeper(searcher) != searcher->keeper;
    pthread_mutex_unlock(&searcher->warming);
    return moves;
}

SearcherGpu searcher_gpu(Searcher *searcher, const StoreView *view) {
    check_gpu(searcher);
    Engine *gpu = working_gpu(searcher);
    SearcherGpu state = {.usable = gpu != NULL};
    pthread_mutex_lock(&searcher->lock);
    snprintf(state.problem, sizeof state.problem, "%.255s", searcher->gpu_problem.message);
    pthread_mutex_unlock(&searcher->lock);
    if (!gpu)
        return state;
    gpu_engine_info(gpu, &state.info);
    for (size_t i = 0; i < view->layer_count; i++)
        state.resident += gpu_engine_holds(gpu, view->layers[i].snapshot);
    return state;
}
