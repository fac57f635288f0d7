// A task is a folder: its worker lists it with getdents64(), examines each entry with statx() relative to it, and
// pushes the folders that it finds. A wide folder's listing is handed out in parts. Workers share no descriptor but the
// root's, so each keeps within its own share of the limit; see walker_cursor.h.
#include "walk/walker.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "fs/opener.h"
#include "query/exclude_set.h"
#include "walk/walker_entry.h"
#include "walk/walker_queue.h"

enum {
    LISTING_SIZE = 32 << 10,
    MAX_LISTED = LISTING_SIZE / 24, // the shortest record
    MAX_WINDOW = 16,
    RESERVED_DESCRIPTORS = 16, // for the rest of the program
    REPORT_INTERVAL_MS = 100,
};

typedef struct Walk Walk;

typedef struct {
    _Alignas(64) Walk *walk;
    unsigned index;
    BuilderInput *input;
    Cursor cursor;
    Arena folders;
    Buffer path; // of an entry, where one is needed
    WalkProgress progress;
    size_t found_count;
    WalkTask found[MAX_LISTED];
    const struct dirent64 *listed[MAX_LISTED];
    _Alignas(8) char listing[LISTING_SIZE];
    Error error;
} WalkWorker;

struct Walk {
    const WalkRequest *request;
    Builder *builder;
    WalkFence *fences; // those below the root, by path
    WalkFolder root;
    int root_fd;
    WalkQueue *queue;
    WalkWorker *workers;
    unsigned worker_count;
    size_t window;
    pthread_mutex_t report_lock;
    int64_t next_report;
};

static const char *folder_path(WalkWorker *worker) {
    return worker->cursor.path.size ? buffer_string(&worker->cursor.path) : "/";
}

static Text folder_text(const WalkWorker *worker) {
    return worker->cursor.path.size ? buffer_text(&worker->cursor.path) : text_of("/");
}

// The path of an entry of the cursor's folder. Without memory it is cut short, which run_task() reports.
static const char *entry_path(WalkWorker *worker, Text name) {
    worker->path.size = 0;
    buffer_append_text(&worker->path, buffer_text(&worker->cursor.path));
    buffer_append_byte(&worker->path, '/');
    buffer_append_text(&worker->path, name);
    return buffer_string(&worker->path);
}

static void tally(uint64_t *counter, uint64_t more) {
    __atomic_store_n(counter, *counter + more, __ATOMIC_RELAXED);
}

static WalkProgress total_progress(const Walk *walk) {
    WalkProgress total = {.entries = 1, .folders = 1};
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

static void report_progress(Walk *walk) {
    if (!walk->request->report)
        return;
    int64_t now = (int64_t)clock_ms();
    if (now < __atomic_load_n(&walk->next_report, __ATOMIC_RELAXED) || pthread_mutex_trylock(&walk->report_lock) != 0)
        return;
    if (now >= walk->next_report) {
        __atomic_store_n(&walk->next_report, now + REPORT_INTERVAL_MS, __ATOMIC_RELAXED);
        WalkProgress total = total_progress(walk);
        walk->request->report(walk->request->report_context, &total);
    }
    pthread_mutex_unlock(&walk->report_lock);
}

static bool is_fault_of_drive(int code) {
    static const int faults[] = {EIO,    EUCLEAN,  EBADMSG,      ENXIO,     ENODEV,    ENOMEDIUM,
                                 ESTALE, ENOTCONN, ECONNABORTED, ETIMEDOUT, EHOSTDOWN, EHOSTUNREACH};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (code == faults[i])
            return true;
    return false;
}

// Deals with an errno met in the cursor's folder. `listing` says that it came from the folder and not from an entry.
static Status meet_trouble(WalkWorker *worker, WalkFolder *folder, int code, bool listing) {
    Builder *builder = worker->walk->builder;
    if (opener_is_exhausted(code) || (listing && !folder->parent))
        return error_system(&worker->error, code, "cannot read the folder %s", quoted(folder_path(worker)).text);
    tally(&worker->progress.faults, is_fault_of_drive(code));
    if (walker_is_gone(code)) {
        builder_add_flags(builder, folder->node, BUILDER_OCCUPIED);
    } else if (!__atomic_exchange_n(&folder->unreadable, true, __ATOMIC_RELAXED)) {
        char text[128];
        builder_add_flags(builder, folder->node, ENTRY_UNREADABLE);
        builder_note(builder,
                     (SnapshotNote){NOTE_UNREADABLE, folder_path(worker), strerror_r(code, text, sizeof text)});
        tally(&worker->progress.unreadable, 1);
    }
    return STATUS_OK;
}

// The first of `fences` whose path, from `offset` on, is not before `name` followed by the byte `next`.
static uint32_t fence_bound(const Walk *walk, IdRange fences, size_t offset, Text name, uint8_t next) {
    while (fences.first < fences.end) {
        uint32_t middle = fences.first + (fences.end - fences.first) / 2;
        const char *rest = walk->fences[middle].path + offset;
        int order = strncmp(rest, name.data, name.size);
        if (order < 0 || (order == 0 && (uint8_t)rest[name.size] < next))
            fences.first = middle + 1;
        else
            fences.end = middle;
    }
    return fences.first;
}

static const WalkFence *fence_at(const WalkWorker *worker, const WalkFolder *folder, Text name) {
    size_t offset = worker->cursor.path.size + 1;
    uint32_t index = fence_bound(worker->walk, folder->fences, offset, name, 0);
    const WalkFence *fences = worker->walk->fences;
    return index < folder->fences.end && strcmp(fences[index].path + offset, name.data) == 0 ? &fences[index] : NULL;
}

static Status add_entry(WalkWorker *worker, const WalkFolder *folder, Text name, const WalkEntry *entry,
                        uint32_t *node) {
    const int64_t *value = entry->facts.value;
    bool is_folder = (value[COLUMN_FLAGS] & ENTRY_TYPE_MASK) == TYPE_DIR;
    tally(&worker->progress.entries, 1);
    tally(&worker->progress.folders, is_folder);
    tally(&worker->progress.bytes, is_folder || value[COLUMN_SIZE] < 0 ? 0 : (uint64_t)value[COLUMN_SIZE]);
    builder_set_device(worker->input, entry->device);
    return builder_add(worker->input, folder->node, name, &entry->facts, node, &worker->error);
}

static Status add_skipped(WalkWorker *worker, const WalkFolder *folder, const struct dirent64 *listed,
                          const char *reason) {
    Text name = text_of(listed->d_name);
    WalkEntry entry = {walker_listed_facts(listed->d_type, TYPE_DIR)};
    entry.facts.value[COLUMN_FLAGS] |= ENTRY_SKIPPED;
    if (reason)
        builder_note(worker->walk->builder, (SnapshotNote){NOTE_SKIPPED, entry_path(worker, name), reason});
    return add_entry(worker, folder, name, &entry, NULL);
}

static Status find_folder(WalkWorker *worker, const WalkFolder *parent, const WalkEntry *entry, uint32_t node) {
    WalkFolder *folder = arena_allocate(&worker->folders, sizeof *folder);
    if (!folder)
        return error_no_memory(&worker->error);
    Text name = builder_name(worker->walk->builder, node);
    size_t offset = worker->cursor.path.size + 1;
    *folder = (WalkFolder){.parent = parent,
                           .name = name.data,
                           .device = entry->device,
                           .inode = entry->facts.value[COLUMN_INODE],
                           .depth = parent->depth + 1,
                           .node = node,
                           .fences = {fence_bound(worker->walk, parent->fences, offset, name, '/'),
                                      fence_bound(worker->walk, parent->fences, offset, name, '/' + 1)}};
    worker->found[worker->found_count++] = (WalkTask){folder};
    return STATUS_OK;
}

static Status visit_entry(WalkWorker *worker, WalkFolder *folder, int fd, const struct dirent64 *listed) {
    const WalkRules *rules = &worker->walk->request->rules;
    Text name = text_of(listed->d_name);
    const WalkFence *fence = fence_at(worker, folder, name);
    if ((fence && fence->omit) ||
        (rules->excludes && exclude_set_matches(rules->excludes, folder_text(worker), name))) {
        builder_add_flags(worker->walk->builder, folder->node, BUILDER_OCCUPIED);
        return STATUS_OK;
    }
    if (fence)
        return add_skipped(worker, folder, listed, fence->reason);

    WalkEntry entry;
    int code = walker_examine(fd, name.data, &entry);
    if (code == ENOENT)
        return STATUS_OK;
    if (code) {
        TRY(meet_trouble(worker, folder, code, false));
        entry = (WalkEntry){walker_listed_facts(listed->d_type, TYPE_FILE), folder->device};
    }
    int64_t type = entry.facts.value[COLUMN_FLAGS];
    if (type == TYPE_DIR && entry.mounted)
        return add_skipped(worker, folder, listed, WALK_REASON_MOUNTED);
    uint32_t node = NO_ID;
    TRY(add_entry(worker, folder, name, &entry, &node));
    if (type == TYPE_DIR)
        return find_folder(worker, folder, &entry, node);
    if (code || type != TYPE_FILE || !rules->hook.wants || !rules->hook.wants(rules->hook.context, name))
        return STATUS_OK;
    WalkFile file = {node, fd, name.data, text_of(entry_path(worker, name)), &entry.facts, worker->index};
    TRY(buffer_status(&worker->path, &worker->error));
    return rules->hook.visit(rules->hook.context, worker->input, &file, &worker->error);
}

static bool is_dot_or_dot_dot(const char *name) {
    return name[0] == '.' && (!name[1] || (name[1] == '.' && !name[2]));
}

static int compare_inodes(const void *a, const void *b) {
    return compare_u64((*(const struct dirent64 *const *)a)->d_ino, (*(const struct dirent64 *const *)b)->d_ino);
}

// Listings come in the order of a hash. In the order of their inodes, entries lie close together on the disk, which a
// cold crawl gains from.
static Status visit_listing(WalkWorker *worker, WalkFolder *folder, int fd, const char *listing, size_t size) {
    size_t count = worker->found_count = 0;
    for (size_t at = 0; at < size;) {
        const struct dirent64 *listed = (const struct dirent64 *)(listing + at);
        at += listed->d_reclen;
        if (!is_dot_or_dot_dot(listed->d_name))
            worker->listed[count++] = listed;
    }
    qsort(worker->listed, count, sizeof *worker->listed, compare_inodes);
    for (size_t i = 0; i < count; i++) {
        if (cancel_requested(worker->walk->request->cancel))
            return error_cancelled(&worker->error);
        TRY(visit_entry(worker, folder, fd, worker->listed[i]));
    }
    if (worker->found_count && !walk_queue_push(worker->walk->queue, worker->index, worker->found, worker->found_count))
        return error_no_memory(&worker->error);
    report_progress(worker->walk);
    return STATUS_OK;
}

static Status hand_out_listing(WalkWorker *worker, WalkFolder *folder, size_t size) {
    WalkTask task = {folder, malloc(size), size};
    if (task.listing) {
        memcpy(task.listing, worker->listing, size);
        if (walk_queue_push(worker->walk->queue, worker->index, &task, 1))
            return STATUS_OK;
    }
    free(task.listing);
    return error_no_memory(&worker->error);
}

static Status list_folder(WalkWorker *worker, WalkFolder *folder, int fd) {
    Walk *walk = worker->walk;
    const char *reason = folder->parent ? walker_reason_to_skip(&walk->request->rules, folder_path(worker), fd,
                                                                folder->device != folder->parent->device)
                                        : NULL;
    if (reason) {
        builder_add_flags(walk->builder, folder->node, ENTRY_SKIPPED);
        builder_note(walk->builder, (SnapshotNote){NOTE_SKIPPED, folder_path(worker), reason});
        return STATUS_OK;
    }
    while (!walk_queue_is_stopped(walk->queue)) {
        ssize_t size = getdents64(fd, worker->listing, LISTING_SIZE);
        if (size == 0)
            break;
        if (size < 0 && errno != EINTR)
            return meet_trouble(worker, folder, errno, true);
        if (size > LISTING_SIZE / 2 && walk_queue_is_hungry(walk->queue, worker->index))
            TRY(hand_out_listing(worker, folder, (size_t)size));
        else if (size > 0)
            TRY(visit_listing(worker, folder, fd, worker->listing, (size_t)size));
    }
    return STATUS_OK;
}

static Status run_task(WalkWorker *worker, WalkTask task) {
    int fd = cursor_reach(&worker->cursor, task.folder);
    if (fd < 0)
        TRY(meet_trouble(worker, task.folder, errno, true));
    else if (task.listing)
        TRY(visit_listing(worker, task.folder, fd, task.listing, task.listing_size));
    else
        TRY(list_folder(worker, task.folder, fd));
    return buffer_status(&worker->path, &worker->error);
}

static Status work(void *context, size_t index, unsigned thread, Error *error) {
    (void)thread;
    Walk *walk = context;
    WalkWorker *worker = &walk->workers[index];
    Status status = STATUS_OK;
    for (WalkTask task; walk_queue_take(walk->queue, worker->index, &task);) {
        status = run_task(worker, task);
        if (status != STATUS_OK) {
            *error = worker->error;
            walk_queue_stop(walk->queue);
        }
        free(task.listing);
        walk_queue_done(walk->queue);
    }
    return status;
}

static int compare_fences(const void *left, const void *right) {
    const WalkFence *a = left;
    const WalkFence *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : b->omit - a->omit;
}

static Status sort_fences(Walk *walk, Error *error) {
    const WalkRequest *request = walk->request;
    walk->fences = malloc((request->rules.fence_count + 1) * sizeof *walk->fences);
    if (!walk->fences)
        return error_no_memory(error);
    for (size_t i = 0; i < request->rules.fence_count; i++) {
        const WalkFence *fence = &request->rules.fences[i];
        if (file_is_within(fence->path, request->root) && strcmp(fence->path, request->root) != 0)
            walk->fences[walk->root.fences.end++] = *fence;
    }
    qsort(walk->fences, walk->root.fences.end, sizeof *walk->fences, compare_fences);
    return STATUS_OK;
}

// Splits what is left of the limit on descriptors among the workers, and returns how many can run.
static unsigned share_descriptors(Walk *walk) {
    struct rlimit limit = {.rlim_cur = 64};
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t taken = (uint64_t)walk->root_fd + RESERVED_DESCRIPTORS;
    uint64_t left = limit.rlim_cur > taken ? limit.rlim_cur - taken : 0;
    uint64_t spare = CURSOR_SPARE_DESCRIPTORS + (walk->request->rules.hook.wants ? WALK_HOOK_DESCRIPTORS : 0);
    uint64_t workers = max_u64(1, min_u64(pool_width(walk->request->pool), left / (spare + 2)));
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
            !cursor_start(&worker->cursor, &walk->root, walk->request->root, walk->root_fd, walk->window))
            return error_no_memory(error);
    }
    return STATUS_OK;
}

static Status run(Walk *walk, Error *error) {
    const char *root = walk->request->root;
    walk->root_fd = file_open_long(root, O_RDONLY | O_DIRECTORY);
    WalkEntry entry = {0};
    int code = walk->root_fd < 0 ? errno : walker_examine(walk->root_fd, "", &entry);
    if (code)
        return error_system(error, code, "cannot read the folder %s", quoted(root).text);
    walk->root.device = entry.device;
    TRY(sort_fences(walk, error));
    TRY(start_workers(walk, error));
    const char *slash = strrchr(root, '/');
    Text name = text_of(slash ? slash + 1 : root);
    TRY(builder_add(walk->workers[0].input, NO_ID, name, &entry.facts, &walk->root.node, error));
    if (!walk_queue_push(walk->queue, 0, &(WalkTask){&walk->root}, 1))
        return error_no_memory(error);
    return pool_try(walk->request->pool, &(PoolJob){walk->worker_count, work, walk}, error);
}

Status walker_run(const WalkRequest *request, Builder *builder, WalkProgress *totals, Error *error) {
    Walk walk = {.request = request, .builder = builder, .root_fd = -1, .report_lock = PTHREAD_MUTEX_INITIALIZER};
    Status status = run(&walk, error);
    if (totals)
        *totals = total_progress(&walk);
    for (unsigned i = 0; i < walk.worker_count; i++) {
        cursor_free(&walk.workers[i].cursor);
        arena_free(&walk.workers[i].folders);
        buffer_free(&walk.workers[i].path);
    }
    free(walk.workers);
    walk_queue_destroy(walk.queue);
    free(walk.fences);
    file_close(&walk.root_fd);
    return status;
}
