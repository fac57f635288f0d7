// Opening the CUDA module and the engine, and what every call on it does.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "engine/gpu/private.h"
#include "engine/gpu/probe.h"

// The module is never closed: the driver leaves threads and exit handlers behind that point into it.
static Status open_module_file(const char *path, const GpuModule **module, Error *error) {
    if (access(path, F_OK) != 0)
        return error_set(error, STATUS_UNAVAILABLE, "no GPU module: %s is missing; build warpfind with a CUDA toolkit",
                         quoted(path).text);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, GPU_MODULE_ENTRY) : NULL;
    if (!symbol) {
        const char *reason = dlerror();
        return error_set(error, STATUS_UNAVAILABLE, "the GPU module does not load: %s; install warpfind again",
                         quoted(reason ? reason : path).text);
    }
    GpuModuleEntry *entry = NULL;
    memcpy(&entry, &symbol, sizeof entry);
    const GpuModule *found = entry();
    if (found->version != GPU_MODULE_VERSION || strcmp(found->release, WARPFIND_VERSION) != 0)
        return error_set(error, STATUS_UNAVAILABLE, "the GPU module %s is of another release; install warpfind again",
                         quoted(path).text);
    *module = found;
    return STATUS_OK;
}

// NULL on failure, which is always STATUS_UNAVAILABLE.
static const GpuModule *open_module(Error *error) {
    char *path = NULL;
    const GpuModule *module = NULL;
    if (file_companion(GPU_MODULE_FILE, &path, error) == STATUS_OK)
        open_module_file(path, &module, error);
    else
        error_set(error, STATUS_UNAVAILABLE, "no GPU module: %s", error->message);
    free(path);
    return module;
}

static Status find_card(const GpuModule *module, const GpuOptions *options, GpuCard *card, Error *error) {
    char reason[512];
    if (!module->runtime->find_card(card, reason, sizeof reason))
        return error_set(error, STATUS_UNAVAILABLE, "%s", reason);
    if (options->transfer == TRANSFER_UNIFIED && !card->shares_managed_memory)
        return error_set(error, STATUS_UNAVAILABLE,
                         "--transfer unified needs concurrent access to managed memory, which %s lacks here; use "
                         "--transfer pinned",
                         card->name);
    return STATUS_OK;
}

Status gpu_probe(const GpuOptions *options, const Snapshot *const *snapshots, size_t count, GpuProbe *probe,
                 Error *error) {
    *probe = (GpuProbe){0};
    uint64_t reserve = 0;
    for (size_t i = 0; i < count; i++) {
        probe->memory_needed += gpu_resident_size(snapshots[i]);
        reserve = max_u64(reserve, gpu_resident_reserve(snapshots[i]));
    }
    probe->memory_needed += reserve;
    const GpuModule *module = open_module(error);
    if (!module)
        return STATUS_UNAVAILABLE;
    GpuCard card = {0};
    Status status = find_card(module, options, &card, error);
    snprintf(probe->name, sizeof probe->name, "%s", card.name);
    probe->memory_total = card.memory_total;
    uint64_t room = options->memory_limit ? min_u64(options->memory_limit, card.memory_total) : card.memory_total;
    if (status == STATUS_OK && probe->memory_needed > room)
        return gpu_memory_refuse(probe->memory_needed, room, error);
    return status;
}

static void close_engine(Engine *engine) {
    GpuEngine *gpu = (GpuEngine *)engine;
    gpu_engine_keep_only(engine, NULL, 0);
    gpu_engine_keep_only_text(engine, NULL, 0);
    gpu_memory_trim(gpu);
    gpu->runtime->close_stream(gpu->stream);
    gpu->runtime->close_stream(gpu->load_stream);
    pthread_mutex_destroy(&gpu->loading);
    pthread_mutex_destroy(&gpu->working);
    pthread_mutex_destroy(&gpu->accounts_lock);
    free(gpu);
}

static const EngineTable table = {
    .run = gpu_run,
    .page = gpu_page,
    .before = gpu_before,
    .group = gpu_group,
    .release = gpu_release,
    .close = close_engine,
};

// A driver shows only at a kernel's launch that it has no code for the card, which must not be after an upload.
static const char *launch_trial(const GpuEngine *gpu) {
    enum { TRIAL_SIZE = 512 };
    void *memory = NULL;
    const char *failure = gpu->runtime->allocate(GPU_MEMORY_DEVICE, TRIAL_SIZE + sizeof(uint32_t), &memory);
    if (failure)
        return failure;
    gpu->runtime->fill(gpu->stream, memory, 0, TRIAL_SIZE + sizeof(uint32_t));
    gpu->kernels->read(gpu->stream, &(GpuRead){memory, TRIAL_SIZE, gpu_at(memory, TRIAL_SIZE)});
    failure = gpu->runtime->finish(gpu->stream);
    gpu->runtime->release(GPU_MEMORY_DEVICE, memory);
    return failure;
}

Status gpu_engine_open_module(const GpuModule *module, const GpuOptions *options, Pool *pool, Engine **engine,
                              Error *error) {
    *engine = NULL;
    GpuCard card = {0};
    TRY(find_card(module, options, &card, error));
    GpuEngine *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return error_no_memory(error);
    *gpu = (GpuEngine){
        .engine = {&table},
        .runtime = module->runtime,
        .kernels = module->kernels,
        .options = *options,
        .card = card,
        .pool = pool,
        .loading = PTHREAD_MUTEX_INITIALIZER,
        .working = PTHREAD_MUTEX_INITIALIZER,
        .accounts_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    const char *failure = gpu->runtime->open_stream(&gpu->stream);
    if (!failure)
        failure = gpu->runtime->open_stream(&gpu->load_stream);
    if (!failure)
        failure = launch_trial(gpu);
    if (failure) {
        close_engine(&gpu->engine);
        return error_set(error, STATUS_UNAVAILABLE, "the GPU does not start: %s", failure);
    }
    *engine = &gpu->engine;
    return STATUS_OK;
}

Status gpu_engine_open(const GpuOptions *options, Pool *pool, Engine **engine, Error *error) {
    *engine = NULL;
    const GpuModule *module = open_module(error);
    return module ? gpu_engine_open_module(module, options, pool, engine, error) : STATUS_UNAVAILABLE;
}

void gpu_engine_info(Engine *engine, GpuInfo *info) {
    GpuEngine *gpu = (GpuEngine *)engine;
    *info = (GpuInfo){.memory_total = gpu->card.memory_total, .memory_free = gpu->runtime->memory_free()};
    snprintf(info->name, sizeof info->name, "%s", gpu->card.name);
    pthread_mutex_lock(&gpu->accounts_lock);
    info->memory_used = gpu->memory_used;
    info->memory_peak = gpu->memory_peak;
    pthread_mutex_unlock(&gpu->accounts_lock);
}

// A sticky error fails every call, also on a stream that has done nothing.
Status gpu_engine_check(Engine *engine, Error *error) {
    const GpuRuntime *runtime = ((GpuEngine *)engine)->runtime;
    if (runtime->memory_free())
        return STATUS_OK;
    GpuStream *stream = NULL;
    const char *failure = runtime->open_stream(&stream);
    if (!failure)
        failure = runtime->finish(stream);
    runtime->close_stream(stream);
    return failure ? error_set(error, STATUS_UNAVAILABLE, "the GPU has failed, and needs a restart of this process: %s",
                               failure)
                   : STATUS_OK;
}

Status gpu_begin(GpuHits *hits, uint32_t columns, Error *error) {
    Status status = gpu_columns_hold(hits, columns, error);
    pthread_mutex_lock(&hits->gpu->working);
    TRY(status);
    return cancel_status(hits->job.cancel, error);
}

Status gpu_end(GpuEngine *gpu, Status status, Error *error) {
    if (status == STATUS_OK)
        status = gpu_finish(gpu, gpu->stream, error);
    else
        gpu->runtime->finish(gpu->stream);
    gpu->scratch_in_use = 0;
    pthread_mutex_unlock(&gpu->working);
    return status;
}

Status gpu_finish(const GpuEngine *gpu, GpuStream *stream, Error *error) {
    const char *failure = gpu->runtime->finish(stream);
    return failure ? error_set(error, STATUS_UNAVAILABLE, "the GPU failed: %s", failure) : STATUS_OK;
}

Status gpu_fetch(GpuEngine *gpu, void *host, const void *device, size_t size, Error *error) {
    gpu->runtime->download(gpu->stream, host, device, size);
    return gpu_finish(gpu, gpu->stream, error);
}
