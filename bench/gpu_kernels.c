// Times the GPU's name kernels one at a time over a snapshot's dictionary:
//
//     gpu_kernels SNAPSHOT TERM...
//
// The first line has the dictionary's bytes and the milliseconds in which the card merely reads them. Each term then
// has a line with its kernel's milliseconds when that reads every name, with the signatures left unused. It must find
// the same names as with them. Times are medians by the host's clock, launch and wait included.
#include "base/clock.h"
#include "bench/program.h"
#include "engine/gpu/private.h"
#include "query/query.h"

enum { RUNS = 21 };

typedef struct {
    GpuEngine *gpu;
    const Snapshot *snapshot;
    GpuRead read;
    GpuNameMatch match;
} Trial;

static double median_ms(void (*work)(Trial *), Trial *trial) {
    double times[RUNS];
    work(trial);
    for (size_t i = 0; i < RUNS; i++) {
        double start = clock_ms();
        work(trial);
        times[i] = clock_ms() - start;
    }
    return median_of(times, RUNS);
}

static void read_dictionary(Trial *trial) {
    Error error;
    trial->gpu->kernels->read(trial->gpu->stream, &trial->read);
    MUST(gpu_finish(trial->gpu, trial->gpu->stream, &error));
}

static void match_names(Trial *trial) {
    Error error;
    trial->gpu->kernels->match_names(trial->gpu->stream, &trial->match);
    MUST(gpu_finish(trial->gpu, trial->gpu->stream, &error));
}

static uint32_t count_names(Trial *trial) {
    Error error;
    GpuRanked ranked;
    uint32_t count = 0;
    match_names(trial);
    MUST(gpu_rank_bits(trial->gpu, trial->match.outcomes.yes, trial->snapshot->header.names, &ranked, &error));
    MUST(gpu_fetch(trial->gpu, &count, ranked.starts + ranked.tiles, sizeof count, &error));
    return count;
}

static double time_term(Trial *trial, const char *term, uint32_t *bitmap) {
    Error error;
    Plan *plan;
    Hits *hits;
    MUST(query_compile(text_of(term), &(QueryOptions){0}, &plan, NULL, &error));
    if (plan_leaf_count(plan) != 1 || plan_leaf(plan, 0)->kind > LEAF_FUZZY)
        stop("a term must be text, a glob, a regex or fuzzy, on the name");
    MUST(gpu_run(&trial->gpu->engine, &(EngineJob){trial->snapshot, plan}, &hits, &error));
    // The same program lies on the card, at the start of the Hits' block.
    GpuProgram program;
    MUST(gpu_program_make(plan, &program, &error));
    trial->match = gpu_pass_name_match(&program, program.passes, &trial->gpu->residents->view, ((GpuHits *)hits)->plan);
    gpu_program_free(&program);
    trial->match.outcomes.yes = bitmap;
    uint32_t names = count_names(trial);
    trial->match.row_count = 0;
    if (count_names(trial) != names)
        stop("the signatures change the answer");
    double milliseconds = median_ms(match_names, trial);
    gpu_release(hits);
    free(plan);
    return milliseconds;
}

int main(int count, char **arguments) {
    if (count < 2)
        stop("usage: gpu_kernels SNAPSHOT TERM...");
    Error error;
    Snapshot *snapshot;
    Engine *engine;
    GpuBlock block;
    Pool *pool = pool_create(0);
    MUST(snapshot_open(arguments[1], &snapshot, &error));
    MUST(gpu_engine_open(&(GpuOptions){0}, pool, &engine, &error));
    MUST(gpu_engine_load(engine, snapshot, &error));
    Trial trial = {.gpu = (GpuEngine *)engine, .snapshot = snapshot};
    MUST(gpu_memory_borrow(trial.gpu, gpu_bitmap_size(snapshot->header.names), &block, &error));
    const GpuSnapshot *view = &trial.gpu->residents->view;
    trial.read = (GpuRead){view->name_bytes, view->name_bytes_size, block.memory};
    printf("%zu\t%.4f\n", (size_t)view->name_bytes_size, median_ms(read_dictionary, &trial));
    for (int i = 2; i < count; i++)
        printf("%.4f\n", time_term(&trial, arguments[i], block.memory));
    gpu_memory_give_back(trial.gpu, &block);
    engine->table->close(engine);
    snapshot_close(snapshot);
    pool_destroy(pool);
    return 0;
}
