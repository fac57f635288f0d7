#include "serve/loader.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/format.h"
#include "text/cache.h"

struct Loader {
    SearcherOptions options;
    Searcher *searcher;
    LoaderHooks hooks;
    pthread_t thread;
    bool started;
    pthread_mutex_t lock; // of all that follows
    pthread_cond_t changed;
    StoreView *view; // NULL while the store cannot be opened
    Error trouble;   // why not
    Error failure;
    bool stale; // the thread has work
    bool loading;
    bool closing;
};

static void notify(const Loader *loader, const char *message) {
    if (loader->options.notify)
        loader->options.notify(loader->options.context, message);
}

// With the lock held. A store that cannot be opened leaves no view, so that nothing is answered from replaced
// snapshots.
static void reopen(Loader *loader) {
    Error error = {0};
    if (loader->view && view_is_current(loader->view) && view_status(loader->view, &error) == STATUS_OK)
        return;
    StoreView *view = NULL;
    bool opened = view_open_partial(loader->options.store, loader->view, &view, &error) == STATUS_OK;
    if (opened && view->problems.size)
        error_set(&error, STATUS_DAMAGED, "%.*s", (int)strcspn(view->problems.data, "\n"), view->problems.data);
    else if (opened)
        error = (Error){0};
    if (error.status != STATUS_OK && strcmp(error.message, loader->trouble.message) != 0)
        notify(loader, error.message);
    loader->trouble = error;
    view_close(loader->view);
    loader->view = opened ? view : NULL;
    loader->stale = true;
    pthread_cond_signal(&loader->changed);
}

static void announce(const Loader *loader, const StoreView *view) {
    uint64_t entries = 0;
    for (size_t i = 0; i < view->count; i++)
        entries += view->roots[i].snapshot->header.entries;
    SearcherGpu gpu = searcher_gpu(loader->searcher, view);
    char line[1024];
    snprintf(line, sizeof line, "serving %s entries on the %s%s%s", format_count(entries).text,
             gpu.usable ? gpu.info.name : "CPU", *gpu.problem ? ": " : "", gpu.problem);
    notify(loader, line);
}

static void *load(void *context) {
    static const StoreView no_snapshots;
    Loader *loader = context;
    bool first = true;
    pthread_mutex_lock(&loader->lock);
    while (!loader->closing) {
        if (!loader->stale) {
            pthread_cond_wait(&loader->changed, &loader->lock);
            continue;
        }
        reopen(loader);
        loader->stale = false;
        loader->loading = true;
        StoreView *view = loader->view ? view_retain(loader->view) : NULL;
        pthread_mutex_unlock(&loader->lock);
        if (view && loader->hooks.opened)
            loader->hooks.opened(loader->hooks.context, view);
        Error error;
        Status status = searcher_warm(loader->searcher, view ? view : &no_snapshots, &error);
        if (status != STATUS_OK && status != STATUS_UNAVAILABLE)
            notify(loader, error.message);
        if (first && status != STATUS_UNAVAILABLE)
            announce(loader, view ? view : &no_snapshots);
        first = false;
        view_close(view);
        pthread_mutex_lock(&loader->lock);
        loader->loading = false;
        if (status == STATUS_UNAVAILABLE) {
            loader->failure = error;
            loader->hooks.failed(loader->hooks.context);
        }
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

Status loader_open(const SearcherOptions *options, const LoaderHooks *hooks, Loader **result, Error *error) {
    Loader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return error_no_memory(error);
    *loader = (Loader){.options = *options, .hooks = *hooks, .stale = true};
    pthread_mutex_init(&loader->lock, NULL);
    pthread_cond_init(&loader->changed, NULL);
    SearcherOptions local = *options;
    local.store = NULL;
    Status status = searcher_open(&local, &loader->searcher, error);
    if (status == STATUS_OK && !(loader->started = thread_start(&loader->thread, load, loader)))
        status = error_set(error, STATUS_FAILED, "cannot start a thread");
    if (status == STATUS_OK)
        *result = loader;
    else
        loader_close(loader);
    return status;
}

void loader_close(Loader *loader) {
    if (!loader)
        return;
    pthread_mutex_lock(&loader->lock);
    loader->closing = true;
    pthread_cond_signal(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
    if (loader->started)
        pthread_join(loader->thread, NULL);
    searcher_close(loader->searcher);
    view_close(loader->view);
    pthread_cond_destroy(&loader->changed);
    pthread_mutex_destroy(&loader->lock);
    free(loader);
}

Status loader_failure(Loader *loader, Error *error) {
    pthread_mutex_lock(&loader->lock);
    *error = loader->failure;
    pthread_mutex_unlock(&loader->lock);
    return error->status;
}

void loader_reload(Loader *loader) {
    pthread_mutex_lock(&loader->lock);
    loader->stale = true;
    pthread_cond_signal(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
}

static Snapshot *find(const StoreView *view, const SnapshotId *id) {
    for (size_t i = 0; view && i < view->layer_count; i++)
        if (memcmp(&view->layers[i].snapshot->header.id, id, sizeof *id) == 0)
            return snapshot_retain(view->layers[i].snapshot);
    return NULL;
}

Snapshot *loader_take(Loader *loader, const SnapshotId *id) {
    pthread_mutex_lock(&loader->lock);
    // The thread may be busy uploading while the store changes.
    Snapshot *snapshot = loader->stale ? NULL : find(loader->view, id);
    if (!snapshot) {
        reopen(loader);
        snapshot = find(loader->view, id);
    }
    pthread_mutex_unlock(&loader->lock);
    return snapshot;
}

Status loader_take_texts(Loader *loader, const RunRequest *request, StoredText **texts, Error *error) {
    pthread_mutex_lock(&loader->lock);
    reopen(loader);
    StoreView *view = loader->view ? view_retain(loader->view) : NULL;
    pthread_mutex_unlock(&loader->lock);
    Status status = STATUS_OK;
    *texts = NULL;
    for (size_t i = 0; view && i < view->layer_count && status == STATUS_OK && !*texts; i++)
        if (memcmp(&view->layers[i].snapshot->header.id, &request->snapshot, sizeof request->snapshot) == 0)
            status = text_cache_get(searcher_text_cache(loader->searcher), view, &view->layers[i], texts, error);
    view_close(view);
    if (status != STATUS_OK || (*texts && (*texts)->id == request->texts))
        return status;
    stored_text_close(*texts);
    *texts = NULL;
    return error_set(error, STATUS_NOT_FOUND, "the store has no such text");
}

Status loader_view(Loader *loader, StoreView **view, Error *error) {
    pthread_mutex_lock(&loader->lock);
    reopen(loader);
    *view = loader->view ? view_retain(loader->view) : NULL;
    Status status = *view ? STATUS_OK : error_set(error, STATUS_FAILED, "%s", loader->trouble.message);
    pthread_mutex_unlock(&loader->lock);
    return status;
}

Searcher *loader_searcher(Loader *loader) {
    return loader->searcher;
}

void loader_describe(Loader *loader, ServerStatus *status) {
    pthread_mutex_lock(&loader->lock);
    reopen(loader);
    StoreView *view = loader->view ? view_retain(loader->view) : NULL;
    status->loading = loader->stale || loader->loading;
    pthread_mutex_unlock(&loader->lock);
    status->snapshots = view ? (uint32_t)view->layer_count : 0;
    SearcherGpu gpu = searcher_gpu(loader->searcher, view ? view : &(StoreView){0});
    view_close(view);
    status->has_gpu = gpu.usable;
    status->resident = gpu.resident;
    status->gpu_bytes = gpu.info.memory_used;
    const char *without =
        loader->options.engine == ENGINE_CPU ? "it was started with --engine cpu" : "it is still starting";
    snprintf(status->gpu, sizeof status->gpu, "%s",
             gpu.usable ? gpu.info.name : (*gpu.problem ? gpu.problem : without));
}
