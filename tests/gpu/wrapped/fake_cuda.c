#include "tests/gpu/wrapped/fake_cuda.h"

#include <stdlib.h>
#include <unistd.h>

#include "tests/support/testing.h"

typedef struct {
    void *to;
    const char *from;
    size_t size;
} Range;

enum { MOST_RANGES = 8 };

static FakeCuda fake;
static Range pinned[MOST_RANGES];
static Range queued[MOST_RANGES];
static size_t queued_count;
static Range managed;

FakeCuda *fake_cuda_reset(void) {
    buffer_free(&fake.log);
    fake = (FakeCuda){.driver_version = CUDART_VERSION, .capability = 90, .memory_free = (size_t)1 << 40};
    return &fake;
}

cudaError_t fake_cuda_call(const char *name) {
    buffer_printf(&fake.log, "%s ", name);
    if (++fake.calls != fake.failing_call)
        return cudaSuccess;
    fake.failed = name;
    return cudaErrorUnknown;
}

#define CALL_OR_FAIL(name)                                                                                             \
    if (fake_cuda_call(name) != cudaSuccess)                                                                           \
    return cudaErrorUnknown

static Range *pinned_at(const char *address) {
    for (size_t i = 0; i < MOST_RANGES; i++)
        if (pinned[i].size && address >= pinned[i].from && address < pinned[i].from + pinned[i].size)
            return &pinned[i];
    return NULL;
}

static void add_pinned(const char *from, size_t size) {
    REQUIRE(!pinned_at(from) && !pinned_at(from + size - 1));
    size_t free_place = 0;
    while (free_place < MOST_RANGES && pinned[free_place].size)
        free_place++;
    REQUIRE(free_place < MOST_RANGES);
    pinned[free_place] = (Range){.from = from, .size = size};
    fake.held++;
}

static void remove_pinned(const char *from) {
    Range *range = pinned_at(from);
    REQUIRE(range && range->from == from);
    for (size_t i = 0; i < queued_count; i++)
        REQUIRE(pinned_at(queued[i].from) != range);
    *range = (Range){0};
    fake.held--;
}

static cudaError_t allocate(void **memory, size_t size) {
    REQUIRE(posix_memalign(memory, 256, size) == 0);
    fake.held++;
    return cudaSuccess;
}

// CUDA's header abbreviates the names of the parameters.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetLastError(void) {
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorUnknown ? "planted failure" : "another failure";
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = fake.driver_version;
    return fake_cuda_call("version");
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    REQUIRE(device == 0);
    CALL_OR_FAIL("properties");
    *properties = (struct cudaDeviceProp){
        .name = "Stand-in", .major = fake.capability / 10, .minor = fake.capability % 10, .concurrentManagedAccess = 1};
    return fake.card_error;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    REQUIRE(attribute == cudaDevAttrMultiProcessorCount && device == 0);
    *value = 1;
    return fake_cuda_call("attribute");
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    REQUIRE(flags == cudaStreamNonBlocking);
    CALL_OR_FAIL("stream");
    *stream = (cudaStream_t)&fake;
    fake.held++;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    REQUIRE(stream);
    fake.held--;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    REQUIRE(stream);
    for (size_t i = 0; i < queued_count; i++)
        memcpy(queued[i].to, queued[i].from, queued[i].size);
    queued_count = 0;
    return fake_cuda_call("wait");
}

cudaError_t cudaMemGetInfo(size_t *unused, size_t *total) {
    *unused = *total = fake.memory_free;
    return fake_cuda_call("room");
}

cudaError_t cudaMalloc(void **memory, size_t size) {
    CALL_OR_FAIL("malloc");
    return allocate(memory, size);
}

cudaError_t cudaMallocManaged(void **memory, size_t size, unsigned flags) {
    REQUIRE(flags == cudaMemAttachGlobal && size <= fake.memory_free);
    CALL_OR_FAIL("managed");
    allocate(memory, size);
    managed = (Range){.from = *memory, .size = size};
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t size) {
    CALL_OR_FAIL("ring");
    *memory = malloc(size);
    REQUIRE(*memory);
    add_pinned(*memory, size);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    REQUIRE(queued_count == 0);
    free(memory);
    fake.held--;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
    remove_pinned(memory);
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pages, size_t size, unsigned flags) {
    REQUIRE(flags == cudaHostRegisterReadOnly && ((uintptr_t)pages | size) % (size_t)getpagesize() == 0);
    CALL_OR_FAIL("pin");
    if (fake.refuses_pinning)
        return cudaErrorNotSupported;
    add_pinned(pages, size);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pages) {
    remove_pinned(pages);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int byte, size_t size, cudaStream_t stream) {
    REQUIRE(stream);
    memset(memory, byte, size);
    return fake_cuda_call("fill");
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t stream) {
    REQUIRE(stream && queued_count < MOST_RANGES);
    REQUIRE(pinned_at(from) == pinned_at((const char *)from + size - 1));
    CALL_OR_FAIL(kind == cudaMemcpyHostToDevice ? "upload" : "download");
    if (pinned_at(from))
        queued[queued_count++] = (Range){to, from, size};
    else
        memcpy(to, from, size);
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
typedef struct cudaMemLocation Place;
#define IS_THE_CARD(place) ((place).type == cudaMemLocationTypeDevice && (place).id == 0)
#else
typedef int Place;
#define IS_THE_CARD(place) ((place) == 0)
#endif

cudaError_t cudaMemAdvise(const void *memory, size_t size, enum cudaMemoryAdvise advice, Place place) {
    REQUIRE(memory == managed.from && size == managed.size && advice == cudaMemAdviseSetReadMostly);
    REQUIRE(IS_THE_CARD(place));
    return fake_cuda_call("advise");
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *memory, size_t size, Place place, unsigned flags, cudaStream_t stream) {
    REQUIRE(flags == 0);
#else
cudaError_t cudaMemPrefetchAsync(const void *memory, size_t size, Place place, cudaStream_t stream) {
#endif
    REQUIRE(memory == managed.from && size == managed.size && IS_THE_CARD(place) && stream);
    return fake_cuda_call("prefetch");
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
