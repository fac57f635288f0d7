#include "cuda/runtime.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DEVICE = 0,           // every thread's default; CUDA_VISIBLE_DEVICES chooses the card
    LEAST_CAPABILITY = 75 // the folder kernel waits within a warp, and CUDA 13 builds for nothing older
};

// A failed call also stays behind as the thread's last error, where CUB would find it and take it for its own.
static const char *describe(cudaError_t code) {
    if (code == cudaSuccess)
        return NULL;
    (void)cudaGetLastError();
    return cudaGetErrorString(code);
}

static bool find_driver(char *reason, size_t reason_size) {
    int version = 0;
    if (describe(cudaDriverGetVersion(&version)) || version == 0)
        snprintf(reason, reason_size, "no NVIDIA driver is installed");
    else if (version / 1000 < CUDART_VERSION / 1000)
        snprintf(reason, reason_size, "the NVIDIA driver is too old: it runs CUDA %d.%d, and this build needs CUDA %d",
                 version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
    else
        return true;
    return false;
}

static bool find_card(GpuCard *card, char *reason, size_t reason_size) {
    if (!find_driver(reason, reason_size))
        return false;
    struct cudaDeviceProp properties;
    cudaError_t code = cudaGetDeviceProperties(&properties, DEVICE);
    const char *failure = describe(code);
    if (code == cudaErrorNoDevice || code == cudaErrorInvalidDevice)
        snprintf(reason, reason_size, "no NVIDIA card was found");
    else if (code == cudaErrorInsufficientDriver)
        snprintf(reason, reason_size, "the NVIDIA driver is too old for CUDA %d", CUDART_VERSION / 1000);
    else if (failure)
        snprintf(reason, reason_size, "the NVIDIA driver does not start: %s", failure);
    if (failure)
        return false;
    snprintf(card->name, sizeof card->name, "%s", properties.name);
    card->memory_total = properties.totalGlobalMem;
    card->shares_managed_memory = properties.concurrentManagedAccess;
    if (properties.major * 10 + properties.minor >= LEAST_CAPABILITY)
        return true;
    snprintf(reason, reason_size, "the card is too old: %s has compute capability %d.%d, and 7.5 is needed", card->name,
             properties.major, properties.minor);
    return false;
}

static const char *open_stream(GpuStream **stream) {
    *stream = NULL;
    GpuStream *made = calloc(1, sizeof *made);
    if (!made)
        return cudaGetErrorString(cudaErrorMemoryAllocation);
    cudaError_t code = cudaDeviceGetAttribute(&made->processors, cudaDevAttrMultiProcessorCount, DEVICE);
    if (code == cudaSuccess)
        code = cudaStreamCreateWithFlags(&made->stream, cudaStreamNonBlocking);
    if (code == cudaSuccess)
        *stream = made;
    else
        free(made);
    return describe(code);
}

static void close_stream(GpuStream *stream) {
    if (stream)
        describe(cudaStreamDestroy(stream->stream));
    free(stream);
}

static const char *finish(GpuStream *stream) {
    cudaError_t waited = cudaStreamSynchronize(stream->stream);
    cudaError_t first = stream->error == cudaSuccess ? waited : stream->error;
    stream->error = cudaSuccess;
    return describe(first);
}

static uint64_t memory_free(void) {
    size_t unused = 0;
    size_t total = 0;
    return describe(cudaMemGetInfo(&unused, &total)) ? 0 : unused;
}

static const char *allocate(GpuMemoryKind kind, size_t size, void **memory) {
    if (kind == GPU_MEMORY_MANAGED)
        return describe(cudaMallocManaged(memory, size, cudaMemAttachGlobal));
    return describe(kind == GPU_MEMORY_PINNED ? cudaMallocHost(memory, size) : cudaMalloc(memory, size));
}

static void release(GpuMemoryKind kind, void *memory) {
    describe(kind == GPU_MEMORY_PINNED ? cudaFreeHost(memory) : cudaFree(memory));
}

static bool pin(const void *pages, size_t size) {
    return !describe(cudaHostRegister((void *)pages, size, cudaHostRegisterReadOnly));
}

static void unpin(const void *pages) {
    describe(cudaHostUnregister((void *)pages));
}

static void fill(GpuStream *stream, void *device, int byte, size_t size) {
    if (stream->error == cudaSuccess && size)
        stream->error = cudaMemsetAsync(device, byte, size, stream->stream);
}

static void upload(GpuStream *stream, void *device, const void *host, size_t size) {
    if (stream->error == cudaSuccess && size)
        stream->error = cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream->stream);
}

static void download(GpuStream *stream, void *host, const void *device, size_t size) {
    if (stream->error == cudaSuccess && size)
        stream->error = cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, stream->stream);
}

static void prefetch(GpuStream *stream, const void *managed, size_t size) {
#if CUDART_VERSION >= 13000
    struct cudaMemLocation card = {.type = cudaMemLocationTypeDevice, .id = DEVICE};
#else
    int card = DEVICE;
#endif
    if (stream->error == cudaSuccess)
        stream->error = cudaMemAdvise(managed, size, cudaMemAdviseSetReadMostly, card);
    if (stream->error != cudaSuccess)
        return;
#if CUDART_VERSION >= 13000
    stream->error = cudaMemPrefetchAsync(managed, size, card, 0, stream->stream);
#else
    stream->error = cudaMemPrefetchAsync(managed, size, card, stream->stream);
#endif
}

const GpuRuntime gpu_runtime = {
    .find_card = find_card,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .finish = finish,
    .memory_free = memory_free,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .fill = fill,
    .upload = upload,
    .download = download,
    .prefetch = prefetch,
};
