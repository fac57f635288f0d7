// Starts, watches, pauses and ends the workers. The calling thread makes no request of the file system once they run,
// so it can tell when one of theirs hangs, and give up.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "walk/walker_entry.h"
#include "walk/walker_parts.h"

enum {
    MAX_WINDOW = 16,
    RESERVED_DESCRIPTORS = 16, // for the rest of the program
    LISTING_DESCRIPTORS = 2,   // for each worker, of listings that were put off
    TICK_MS = 100,
    PARTING_SECONDS = 2, // how long the workers have to end
    ROOT_VOLUME = 2,     // the others are odd
};

WalkProgress walker_progress(const Walk *walk) {
    WalkProgress total = {.entries = walk->has_root, .folders = walk->has_root};
    for (unsigned i = 0; i < walk->worker_count; i++) {
        const WalkProgress *part = &walk->workers[i].progress;
        total.entries += __atomic_load_n(&part->entries, __ATOMIC_RELAXED);
        total.folders += __atomic_load_n(&part->folders, __ATOMIC_RELAXED);
        total.unreadable += __atomic_load_n(&part->unreadable, __ATOMIC_RELAXED);
        total.faults += __atomic_load_n(&part->faults, __ATOMIC_RELAXED);
        total.bytes += __atomic_load_n(&part->bytes, __ATOMIC_RELAXED);
    }
    return total;
}

WalkLoad walker_load(const Walk *walk) {
    return walk_queue_load(walk->queue);
}

static void fail(Walk *walk, const Error *failure) {
    const Error *none = NULL;
    __atomic_compare_exchange_n(&walk->failure, &none, failure, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    walk_queue_stop(walk->queue);
}

static void *work(void *context) {
    WalkWorker *worker = context;
    Walk *walk = worker->walk;
    WalkTask task;
    while (walk_queue_take(walk->queue, worker->index, &task)) {
        __atomic_store_n(&worker->is_busy, true, __ATOMIC_RELAXED);
        if (walk_run_task(worker, &task) != STATUS_OK)
            fail(walk, &worker->error);
        walk_task_free(walk, &task);
        __atomic_store_n(&worker->is_busy, false, __ATOMIC_RELAXED);
        walk_queue_done(walk->queue);
    }
    return NULL;
}

static int compare_fences(const void *left, const void *right) {
    const WalkFence *a = left;
    const WalkFence *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : b->omit - a->omit;
}

static Status sort_fences(Walk *walk, Error *error) {
    const WalkRequest *request = &walk->request;
    walk->fences = malloc((request->rules.fence_count + 1) * sizeof *walk->fences);
    if (!walk->fences)
        return error_no_memory(error);
    for (size_t i = 0; i < request->rules.fence_count; i++) {
        const WalkFence *fence = &request->rules.fences[i];
        if (file_is_within(fence->path, request->root) && strcmp(fence->path, request->root) != 0)
            walk->fences[walk->root->fences.end++] = *fence;
    }
    qsort(walk->fences, walk->root->fences.end, sizeof *walk->fences, compare_fences);
    return STATUS_OK;
}

// Splits what is left of the limit on descriptors among the workers, and returns how many can run.
static unsigned share_descriptors(Walk *walk) {
    struct rlimit limit = {.rlim_cur = 64};
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t taken = (uint64_t)walk->root_fd + RESERVED_DESCRIPTORS;
    uint64_t left = (limit.rlim_cur - min_u64(limit.rlim_cur, taken)) / max_u64(walk->request.neighbours, 1);
    uint64_t spare =
        CURSOR_SPARE_DESCRIPTORS + LISTING_DESCRIPTORS + (walk->request.rules.hook.wants ? WALK_HOOK_DESCRIPTORS : 0);
    uint64_t workers = max_u64(1, min_u64(walk->request.jobs, left / (spare + 2)));
    walk->window = min_u64(MAX_WINDOW, max_u64(left / workers, spare + 1) - spare);
    // Once threads run, each doubling of the kernel's table of descriptors stalls them for an RCU grace period.
    int highest = fcntl(walk->root_fd, F_DUPFD_CLOEXEC, walk->root_fd + (int)(workers * (walk->window + spare)));
    file_close(&highest);
    return (unsigned)workers;
}

static Status start_workers(Walk *walk, Error *error) {
    unsigned wanted = share_descriptors(walk);
    walk->queue = walk_queue_create(wanted);
    walk->workers = aligned_alloc(_Alignof(WalkWorker), wanted * sizeof *walk->workers);
    if (!walk->queue || !walk->workers)
        return error_no_memory(error);
    while (walk->worker_count < wanted) {
        WalkWorker *worker = &walk->workers[walk->worker_count];
        memset(worker, 0, offsetof(WalkWorker, found));
        worker->walk = walk;
        worker->index = walk->worker_count++;
        worker->input = builder_input(walk->builder);
        if (!worker->input ||
            !cursor_start(&worker->cursor, walk->root, walk->request.root, walk->root_fd, walk->window) ||
            !(worker->clutter = clutter_open(walk->request.root)))
            return error_no_memory(error);
    }
    while (walk->thread_count < wanted &&
           thread_start(&walk->workers[walk->thread_count].thread, work, &walk->workers[walk->thread_count]))
        walk->thread_count++;
    if (!walk->thread_count)
        return error_system(error, EAGAIN, "cannot start a thread to read %s", quoted(walk->request.root).text);
    return STATUS_OK;
}

Status walker_open(const WalkRequest *request, Builder *builder, Walk **result, Error *error) {
    Walk *walk = *result = malloc(sizeof *walk);
    if (!walk)
        return error_no_memory(error);
    *walk = (Walk){*request, builder, builder_input(builder), calloc(1, sizeof(WalkFolder) + 1), .root_fd = -1};
    walk->request.jobs = request->jobs ? request->jobs : pool_width(request->pool);
    walk->request.root = strdup(request->root);
    if (!walk->input || !walk->root || !walk->request.root)
        return error_no_memory(error);
    walk->root->references = 1;
    walk->root_fd = file_open_long(request->root, O_RDONLY | O_DIRECTORY);
    int code = walk->root_fd < 0 ? errno : walker_examine(walk->root_fd, "", &walk->root_entry);
    if (code)
        return error_system(error, code, "cannot read the folder %s", quoted(request->root).text);
    walk->root->device = walk->root_entry.device;
    walk->root->volume = request->joins_snapshot ? 0 : ROOT_VOLUME;
    walk->root->node = NO_ID;
    walk->last_tick = clock_ms();
    TRY(sort_fences(walk, error));
    return start_workers(walk, error);
}

Status walker_add_root(Walk *walk, Error *error) {
    TRY(builder_add(walk->input, NO_ID, walk_root_name(walk), &walk->root_entry.facts, &walk->root->node, error));
    walk->has_root = true;
    WalkTask task = {walk_folder_retain(walk->root), .fd = -1};
    if (walk_queue_push(walk->queue, WALK_QUEUE_OUTSIDER, &task, 1))
        return STATUS_OK;
    walk_task_free(walk, &task);
    return error_no_memory(error);
}

// Only time in which this thread runs counts, so that a process that was stopped, or a machine that slept, is not taken
// for a drive that hangs.
static Status check_for_stalls(Walk *walk, double elapsed_ms, Error *error) {
    unsigned limit = walk->request.stall_seconds ? walk->request.stall_seconds : WALK_STALL_SECONDS;
    for (WalkWorker *worker = walk->workers; worker < walk->workers + walk->thread_count; worker++) {
        uint64_t beats = __atomic_load_n(&worker->beats, __ATOMIC_RELAXED);
        bool is_stalled = __atomic_load_n(&worker->is_busy, __ATOMIC_RELAXED) && beats == worker->seen_beats;
        worker->stalled_ms = is_stalled ? worker->stalled_ms + min_u64((uint64_t)elapsed_ms, 5 * TICK_MS) : 0;
        worker->seen_beats = beats;
        if (worker->stalled_ms < 1000 * (uint64_t)limit)
            continue;
        // Once the queue is stopped, the worker's cursor stays where it is.
        walk_queue_stop(walk->queue);
        const Buffer *path = &worker->cursor.path;
        error_set(error, STATUS_FAILED, "the folder %s has not answered for %u s",
                  quoted_text(path->size ? buffer_text(path) : text_of("/")).text, limit);
        error->system = ETIMEDOUT;
        return STATUS_FAILED;
    }
    return STATUS_OK;
}

static Status tend(Walk *walk, Error *error) {
    const Error *failure = __atomic_load_n(&walk->failure, __ATOMIC_ACQUIRE);
    if (cancel_requested(walk->request.cancel))
        return error_cancelled(error);
    if (failure) {
        *error = *failure;
        return error->status;
    }
    double elapsed = clock_ms() - walk->last_tick;
    if (elapsed < TICK_MS)
        return STATUS_OK;
    walk->last_tick += elapsed;
    if (walk->request.report) {
        WalkProgress progress = walker_progress(walk);
        walk->request.report(walk->request.report_context, &progress);
    }
    return check_for_stalls(walk, elapsed, error);
}

Status walker_wait(Walk *walk, unsigned milliseconds, Error *error) {
    bool at_rest = false;
    for (unsigned left = milliseconds, step; left && !at_rest; left -= step) {
        step = (unsigned)min_u64(left, TICK_MS);
        at_rest = walk_queue_wait_for_rest(walk->queue, walk->thread_count, step);
        TRY(tend(walk, error));
    }
    return STATUS_OK;
}

Status walker_pause(Walk *walk, Error *error) {
    walk_queue_pause(walk->queue, true);
    for (bool at_rest = false; !at_rest;) {
        at_rest = walk_queue_wait_for_rest(walk->queue, walk->thread_count, TICK_MS);
        TRY(tend(walk, error));
    }
    return STATUS_OK;
}

void walker_continue(Walk *walk) {
    walk_queue_pause(walk->queue, false);
}

static void get_node(void *context, WalkTask *task) {
    uint32_t **next = context;
    *(*next)++ = task->folder->node;
}

static void set_node(void *context, WalkTask *task) {
    uint32_t **next = context;
    task->folder->node = *(*next)++;
}

Status walker_spill(Walk *walk, uint32_t *nodes, size_t count, Error *error) {
    size_t own = 1 + walk_queue_load(walk->queue).waiting;
    uint32_t *all = malloc((own + count) * sizeof *all);
    if (!all)
        return error_no_memory(error);
    all[0] = walk->root->node;
    walk_queue_each(walk->queue, get_node, &(uint32_t *){all + 1});
    for (size_t i = 0; i < count; i++)
        all[own + i] = nodes[i];
    Status status = builder_spill(walk->builder, all, own + count, error);
    walk->root->node = all[0];
    walk_queue_each(walk->queue, set_node, &(uint32_t *){all + 1});
    for (size_t i = 0; i < count; i++)
        nodes[i] = all[own + i];
    free(all);
    return status;
}

// False if some are stuck.
static bool end_threads(Walk *walk) {
    walk_queue_stop(walk->queue);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PARTING_SECONDS;
    bool ended = true;
    for (WalkWorker *worker = walk->workers; worker < walk->workers + walk->thread_count; worker++) {
        if (pthread_timedjoin_np(worker->thread, NULL, &deadline) == 0)
            continue;
        if (__atomic_load_n(&worker->is_busy, __ATOMIC_RELAXED)) {
            pthread_detach(worker->thread);
            ended = false;
        } else {
            pthread_join(worker->thread, NULL);
        }
    }
    return ended;
}

static void free_task(void *context, WalkTask *task) {
    walk_task_free(context, task);
}

bool walker_close(Walk *walk) {
    if (!walk)
        return true;
    if (walk->queue && !end_threads(walk))
        return false;
    for (WalkWorker *worker = walk->workers; worker < walk->workers + walk->worker_count; worker++) {
        cursor_free(&worker->cursor);
        clutter_close(worker->clutter);
        walk_folder_release(worker->folder);
        buffer_free(&worker->path);
        buffer_free(&worker->acl);
    }
    if (walk->queue)
        walk_queue_each(walk->queue, free_task, walk);
    walk_queue_destroy(walk->queue);
    free(walk->workers);
    free(walk->fences);
    free(walk->root);
    free((void *)walk->request.root);
    file_close(&walk->root_fd);
    free(walk);
    return true;
}
