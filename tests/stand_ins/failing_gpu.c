// Stands in for the CUDA module: a card that holds snapshots and runs no query. It notes each upload in
// $GPU_FOLDER/log, and fails as these files in that folder say:
//   suspended   every later call of this process fails, as after a sticky error; the file is then removed
//   no-code     no kernel starts
//   no-upload   uploads fail, and nothing else
//   no-managed  it lacks concurrentManagedAccess
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/gpu/module.h"

struct GpuStream {
    const char *error;
};

typedef struct {
    char text[1024];
} Path;

static bool is_stuck;

static Path path_of(const char *name) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", getenv("GPU_FOLDER"), name);
    return path;
}

static bool has_fault(const char *name) {
    return access(path_of(name).text, F_OK) == 0;
}

static const char *sticky_error(void) {
    if (unlink(path_of("suspended").text) == 0)
        __atomic_store_n(&is_stuck, true, __ATOMIC_SEQ_CST);
    return __atomic_load_n(&is_stuck, __ATOMIC_SEQ_CST) ? "unknown error" : NULL;
}

static bool find_card(GpuCard *card, char *reason, size_t reason_size) {
    *card = (GpuCard){"Stand-in", 1 << 30, .shares_managed_memory = !has_fault("no-managed")};
    snprintf(reason, reason_size, "none");
    return true;
}

static const char *open_stream(GpuStream **stream) {
    *stream = sticky_error() ? NULL : calloc(1, sizeof **stream);
    return *stream ? NULL : "unknown error";
}

static void close_stream(GpuStream *stream) {
    free(stream);
}

static const char *finish(GpuStream *stream) {
    const char *error = stream->error;
    stream->error = NULL;
    return error ? error : sticky_error();
}

static uint64_t memory_free(void) {
    return sticky_error() ? 0 : 1 << 30;
}

static const char *allocate(GpuMemoryKind kind, size_t size, void **memory) {
    (void)kind;
    *memory = sticky_error() ? NULL : malloc(size);
    return *memory ? NULL : "unknown error";
}

static void release(GpuMemoryKind kind, void *memory) {
    (void)kind;
    free(memory);
}

static void fill(GpuStream *stream, void *device, int byte, size_t size) {
    (void)stream;
    memset(device, byte, size);
}

static void download(GpuStream *stream, void *to, const void *from, size_t size) {
    (void)stream;
    memcpy(to, from, size);
}

static void upload(GpuStream *stream, void *to, const void *from, size_t size) {
    FILE *log = fopen(path_of("log").text, "a");
    if (log) {
        fputs("upload\n", log);
        fclose(log);
    }
    memcpy(to, from, size);
    if (has_fault("no-upload"))
        stream->error = "invalid argument";
}

static void launch(GpuStream *stream) {
    if (has_fault("no-code"))
        stream->error = "the provided PTX was compiled with an unsupported toolchain";
}

static void check(GpuStream *stream, const GpuCheck *arguments) {
    (void)arguments;
    launch(stream);
}

static void read_all(GpuStream *stream, const GpuRead *arguments) {
    (void)arguments;
    launch(stream);
}

const GpuModule *warpfind_gpu_module(void);
const GpuModule *warpfind_gpu_module(void) {
    static const GpuRuntime runtime = {find_card, open_stream, close_stream, finish,           memory_free,
                                       allocate,  release,     .fill = fill, .upload = upload, .download = download};
    static const GpuKernels kernels = {.check = check, .read = read_all};
    static const GpuModule module = {GPU_MODULE_VERSION, WARPFIND_VERSION, &runtime, &kernels};
    return &module;
}
