// The engines that a process has, and the choice between them. Any number of threads may use one searcher.
#pragma once

#include "engine/gpu/gpu.h"
#include "store/view.h"

typedef enum { ENGINE_AUTO, ENGINE_CPU, ENGINE_GPU } EngineChoice;

typedef struct {
    EngineChoice engine;
    GpuOptions gpu;
    const char *store; // whose server to use while one runs, unless `engine` is ENGINE_CPU; NULL for none
    // Told, in one line, why the CPU engine takes over from the GPU. Called from any thread. May be NULL.
    void (*notify)(void *context, const char *message);
    void *context;
    bool names_only; // searcher_warm() leaves stored text off the GPU
    // Told once, likewise, that the GPU is lost for as long as the process lasts.
    void (*lost)(void *context);
} SearcherOptions;

typedef struct Searcher Searcher;

// Cheap: it starts no thread and does not touch the GPU.
Status searcher_open(const SearcherOptions *options, Searcher **result, Error *error);

// Takes NULL. Its searches must be closed, and no searcher_warm() running.
void searcher_close(Searcher *searcher);

// Brings the GPU up, makes the view's snapshots resident and frees all others, unless a server has them or the choice
// is ENGINE_CPU. It takes a while, during which searches go on without the GPU. Without it ENGINE_AUTO never uses this
// process's GPU. Only for ENGINE_GPU is an unusable GPU an error, and the first time also one that takes no snapshot.
Status searcher_warm(Searcher *searcher, const StoreView *view, Error *error);

// Whether a server has come or gone since searcher_warm(), which should then be called again. It asks the server.
bool searcher_should_move(Searcher *searcher);

// Changes the choice for later searches, and keeps what is resident. No other thread may be using the searcher.
void searcher_choose(Searcher *searcher, EngineChoice engine);

Pool *searcher_pool(Searcher *searcher);
struct TextCache *searcher_text_cache(Searcher *searcher);

typedef struct {
    bool usable;
    GpuInfo info;      // if it is
    char problem[256]; // why it is not, once searcher_warm() has tried
    uint32_t resident; // of the view's snapshots
} SearcherGpu;

// The state of this process's GPU.
SearcherGpu searcher_gpu(Searcher *searcher, const StoreView *view);
