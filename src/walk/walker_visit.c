// What a worker does. A task is a folder: the worker lists it with getdents64(), examines each entry with statx()
// relative to it, and pushes the folders that it finds. While other workers lack tasks, it hands them parts of the
// listing. Workers share no descriptor but the root's, so each keeps within its own share of the limit; see
// walker_cursor.h.
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "base/quote.h"
#include "base/short_sort.h"
#include "fs/opener.h"
#include "query/exclude_set.h"
#include "walk/walker_entry.h"
#include "walk/walker_parts.h"

enum {
    LOCAL_BATCH = 32,
    LOCAL_PART = 64, // the fewest entries that are worth a task
    REMOTE_PART = 2,
    NANOSECONDS = 1000000000,
    LONGEST_SLEEP = NANOSECONDS / 20,
    RATE_SLACK = NANOSECONDS / 200, // how much lost time may be made up, since sleeps overshoot
};

static const char *folder_path(WalkWorker *worker) {
    return worker->cursor.path.size ? buffer_string(&worker->cursor.path) : "/";
}

static Text folder_text(const WalkWorker *worker) {
    return worker->cursor.path.size ? buffer_text(&worker->cursor.path) : text_of("/");
}

// The path of an entry of the cursor's folder. Without memory it is cut short, which walk_run_task() reports.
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

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

// Comes before each request: shows that the worker is alive, and waits for its turn under the limit on the rate.
static void begin_request(WalkWorker *worker) {
    Walk *walk = worker->walk;
    tally(&worker->beats, 1);
    if (walk->request.max_rate <= 0)
        return;
    int64_t interval = (int64_t)(NANOSECONDS / walk->request.max_rate);
    int64_t turn;
    int64_t next = __atomic_load_n(&walk->next_turn, __ATOMIC_RELAXED);
    do {
        turn = now_ns() - RATE_SLACK;
        turn = next > turn ? next : turn;
    } while (!__atomic_compare_exchange_n(&walk->next_turn, &next, turn + interval, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    for (int64_t left; (left = turn - now_ns()) > 0 && !walk_queue_is_stopped(walk->queue);) {
        nanosleep(&(struct timespec){0, left < LONGEST_SLEEP ? left : LONGEST_SLEEP}, NULL);
        tally(&worker->beats, 1);
    }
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

static const WalkFence *fence_at(const WalkWorker *worker, const WalkFolder *folder, Text name) {
    size_t offset = worker->cursor.path.size + 1;
    uint32_t index = walk_fence_bound(worker->walk, folder->fences, offset, name, 0);
    const WalkFence *fences = worker->walk->fences;
    return index < folder->fences.end && strcmp(fences[index].path + offset, name.data) == 0 ? &fences[index] : NULL;
}

static Status add_entry(WalkWorker *worker, const WalkFolder *folder, Text name, WalkEntry *entry, uint32_t *node) {
    int64_t *value = entry->facts.value;
    bool is_folder = (value[COLUMN_FLAGS] & ENTRY_TYPE_MASK) == TYPE_DIR;
    value[COLUMN_FLAGS] |= clutter_of_entry(worker->clutter, name, is_folder);
    tally(&worker->progress.entries, 1);
    tally(&worker->progress.folders, is_folder);
    tally(&worker->progress.bytes, is_folder || value[COLUMN_SIZE] < 0 ? 0 : (uint64_t)value[COLUMN_SIZE]);
    const WalkRequest *request = &worker->walk->request;
    if (request->found_link && !is_folder && value[COLUMN_LINKS] > 1 &&
        !request->found_link(request->link_context, value[COLUMN_INODE]))
        return error_no_memory(&worker->error);
    builder_set_device(worker->input, entry->device == worker->device ? folder->volume : 0);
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

// Device numbers differ between machines, so a volume is named after the folder at which it starts.
static uint64_t volume_of(WalkWorker *worker, const WalkFolder *parent, Text name, const WalkEntry *entry) {
    if (entry->device == worker->device || !parent->volume)
        return parent->volume;
    const char *path = entry_path(worker, name);
    return XXH3_64bits(path, strlen(path)) | 1;
}

static Status find_folder(WalkWorker *worker, WalkFolder *parent, Text name, const WalkEntry *entry, uint32_t node) {
    WalkFolder *folder = walk_folder_make(worker->walk, parent, worker->cursor.path.size, name, node);
    if (!folder)
        return error_no_memory(&worker->error);
    folder->device = entry->device;
    folder->volume = volume_of(worker, parent, name, entry);
    folder->inode = entry->facts.value[COLUMN_INODE];
    folder->changes_device = entry->device != worker->device;
    worker->found[worker->found_count++] = (WalkTask){folder, .fd = -1};
    return STATUS_OK;
}

static void record_acl(const WalkWorker *worker, const WalkEntry *entry) {
    if (entry->facts.value[COLUMN_ACL] > 0)
        builder_record(worker->walk->builder, RECORD_ACL, entry->facts.value[COLUMN_ACL], buffer_text(&worker->acl));
}

// What was learnt of a listed entry. It is examined unless it is left out or behind a fence.
typedef struct {
    const struct dirent64 *listed;
    Text name;
    const WalkFence *fence;
    bool is_left_out;
    int code; // the errno of examining it
    WalkEntry entry;
} Sighting;

static void look_at(WalkWorker *worker, const WalkFolder *folder, int fd, const struct dirent64 *listed,
                    Sighting *seen) {
    const ExcludeSet *excludes = worker->walk->request.rules.excludes;
    seen->listed = listed;
    seen->name = text_of(listed->d_name);
    seen->fence = fence_at(worker, folder, seen->name);
    seen->is_left_out = (seen->fence && seen->fence->omit) ||
                        (excludes && exclude_set_matches(excludes, folder_text(worker), seen->name));
    if (seen->is_left_out || seen->fence)
        return;
    begin_request(worker);
    seen->code = walker_examine(fd, listed->d_name, &seen->entry);
}

static Status visit_entry(WalkWorker *worker, WalkFolder *folder, int fd, Sighting *seen) {
    const WalkRules *rules = &worker->walk->request.rules;
    const struct dirent64 *listed = seen->listed;
    Text name = seen->name;
    if (seen->is_left_out) {
        builder_add_flags(worker->walk->builder, folder->node, BUILDER_OCCUPIED);
        return STATUS_OK;
    }
    if (seen->fence)
        return add_skipped(worker, folder, listed, seen->fence->reason);
    WalkEntry *entry = &seen->entry;
    int code = seen->code;
    if (code == ENOENT)
        return STATUS_OK;
    if (code) {
        TRY(meet_trouble(worker, folder, code, false));
        *entry = (WalkEntry){walker_listed_facts(listed->d_type, TYPE_FILE), worker->device};
    }
    int64_t type = entry->facts.value[COLUMN_FLAGS];
    if (type == TYPE_DIR && entry->mounted)
        return add_skipped(worker, folder, listed, WALK_REASON_MOUNTED);
    bool is_wanted = !code && type == TYPE_FILE && rules->hook.wants && rules->hook.wants(rules->hook.context, name);
    if (is_wanted) {
        walker_examine_file_access(rules, fd, name.data, entry, &worker->acl);
        record_acl(worker, entry);
    }
    uint32_t node = NO_ID;
    TRY(add_entry(worker, folder, name, entry, &node));
    if (type == TYPE_DIR)
        return find_folder(worker, folder, name, entry, node);
    if (!is_wanted)
        return STATUS_OK;
    WalkFile file = {node, fd, name.data, text_of(entry_path(worker, name)), &entry->facts, worker->index};
    TRY(buffer_status(&worker->path, &worker->error));
    return rules->hook.visit(rules->hook.context, worker->input, &file, &worker->error);
}

static bool is_dot_or_dot_dot(const char *name) {
    return name[0] == '.' && (!name[1] || (name[1] == '.' && !name[2]));
}

// Pushes `count` of the listed entries as one task.
static Status hand_out(WalkWorker *worker, WalkFolder *folder, const struct dirent64 *const *listed, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += listed[i]->d_reclen;
    WalkTask task = {walk_folder_retain(folder), malloc(size + 1), size, -1};
    for (size_t i = 0, at = 0; task.listing && i < count; at += listed[i++]->d_reclen)
        memcpy(task.listing + at, listed[i], listed[i]->d_reclen);
    if (task.listing && walk_queue_push(worker->walk->queue, worker->index, &task, 1))
        return STATUS_OK;
    walk_task_free(worker->walk, &task);
    return error_no_memory(&worker->error);
}

// Into how many tasks to cut `left` entries, or 0 to go on with them.
static size_t parts_to_hand_out(const Walk *walk, size_t left) {
    if (walk_queue_is_paused(walk->queue))
        return 1;
    size_t most = left / (walk->request.is_remote ? REMOTE_PART : LOCAL_PART);
    size_t wanted = most > 1 ? walk_queue_shortage(walk->queue, walk->request.reserve) : 0;
    return wanted ? min_u64(most, wanted + 1) : 0;
}

// Where requests are quick, several in a row and then the work on their answers take less time than the two in turn.
static Status visit_listed(WalkWorker *worker, WalkFolder *folder, int fd, size_t count) {
    const WalkRequest *request = &worker->walk->request;
    size_t at_once = request->is_remote || request->max_rate > 0 ? 1 : LOCAL_BATCH;
    for (size_t done = 0; done < count;) {
        if (walk_queue_is_stopped(worker->walk->queue))
            return error_cancelled(&worker->error);
        Sighting seen[LOCAL_BATCH];
        size_t batch = min_u64(at_once, count - done);
        for (size_t i = 0; i < batch; i++)
            look_at(worker, folder, fd, worker->listed[done++], &seen[i]);
        for (size_t i = 0; i < batch; i++)
            TRY(visit_entry(worker, folder, fd, &seen[i]));
        for (size_t parts = done < count ? parts_to_hand_out(worker->walk, count - done) : 0; parts; parts--) {
            size_t size = (count - done) / parts;
            TRY(hand_out(worker, folder, worker->listed + done, size));
            done += size;
        }
    }
    return STATUS_OK;
}

// Fills `listed`. Listings come in the order of a hash. In the order of their inodes, entries lie close together on the
// disk, which a cold crawl gains from.
static size_t sort_listing(WalkWorker *worker, Text listing) {
    _Static_assert(LISTING_SIZE <= UINT16_MAX, "an offset in a listing fits 16 bits");
    uint64_t keys[MAX_LISTED];
    size_t count = 0;
    for (size_t at = 0; at < listing.size;) {
        const struct dirent64 *listed = (const struct dirent64 *)(listing.data + at);
        if (!is_dot_or_dot_dot(listed->d_name))
            keys[count++] = listed->d_ino << 16 | at;
        at += listed->d_reclen;
    }
    short_sort(keys, count);
    for (size_t i = 0; i < count; i++)
        worker->listed[i] = (const struct dirent64 *)(listing.data + (uint16_t)keys[i]);
    return count;
}

// Takes up the folder's ignore rules. What it holds may make it clutter itself.
static Status enter_rules(WalkWorker *worker, const WalkFolder *folder, int fd, Text listing) {
    if (clutter_is_at(worker->clutter, folder_text(worker)))
        return STATUS_OK;
    TRY(clutter_enter(worker->clutter, folder_text(worker), fd, listing, &worker->error));
    if (clutter_of_folder(worker->clutter))
        builder_add_flags(worker->walk->builder, folder->node, clutter_of_folder(worker->clutter));
    return STATUS_OK;
}

// `is_whole` says that the listing is all of the folder's.
static Status visit_listing(WalkWorker *worker, WalkFolder *folder, int fd, Text listing, bool is_whole) {
    TRY(enter_rules(worker, folder, fd, is_whole ? listing : (Text){0}));
    worker->found_count = 0;
    Status status = visit_listed(worker, folder, fd, sort_listing(worker, listing));
    if (builder_is_full(worker->walk->builder))
        walk_queue_pause(worker->walk->queue, true);
    if (!worker->found_count || walk_queue_push(worker->walk->queue, worker->index, worker->found, worker->found_count))
        return status;
    for (size_t i = 0; i < worker->found_count; i++)
        walk_task_free(worker->walk, &worker->found[i]);
    return error_no_memory(&worker->error);
}

// ext4 gives the last entry of a folder the largest offset, which spares the call that would return nothing. Other
// file systems may mean anything by it.
static bool is_known_end(WalkWorker *worker, int fd, Text records) {
    const struct dirent64 *last = (const struct dirent64 *)records.data;
    for (size_t at = 0; at < records.size; at += last->d_reclen)
        last = (const struct dirent64 *)(records.data + at);
    if (last->d_off != INT64_MAX)
        return false;
    if (!worker->device || worker->device != worker->asked_device) {
        struct statfs system;
        worker->is_ext4 = fstatfs(fd, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC;
        worker->asked_device = worker->device;
    }
    return worker->is_ext4;
}

// Reads until the buffer is half full or the listing `*ends`, so that a small folder is known whole. Returns 0 or an
// errno, which also ends it.
static int read_listing(WalkWorker *worker, int fd, Text *listing, bool *ends) {
    *listing = (Text){worker->listing, 0};
    for (*ends = false; !*ends && listing->size <= LISTING_SIZE / 2;) {
        begin_request(worker);
        char *records = worker->listing + listing->size;
        ssize_t size = getdents64(fd, records, LISTING_SIZE - listing->size);
        if (size < 0 && errno == EINTR)
            continue;
        *ends = size <= 0 || is_known_end(worker, fd, (Text){records, (size_t)size});
        if (size < 0)
            return errno;
        listing->size += (size_t)size;
    }
    return 0;
}

// Makes a task of the rest of a listing, if the walk wants to pause or has too many folders waiting. The task keeps a
// descriptor, since not every file system can find a place in a listing again.
static bool put_off(WalkWorker *worker, WalkFolder *folder, int fd) {
    Walk *walk = worker->walk;
    size_t backlog = walk->request.max_backlog;
    bool is_crowded = backlog && walk_queue_load(walk->queue).waiting > backlog &&
                      __atomic_load_n(&walk->open_listings, __ATOMIC_RELAXED) < walk->worker_count;
    if (!is_crowded && !walk_queue_is_paused(walk->queue))
        return false;
    WalkTask task = {folder, .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)};
    if (task.fd < 0)
        return false;
    walk_folder_retain(folder);
    __atomic_fetch_add(&walk->open_listings, 1, __ATOMIC_RELAXED);
    if (walk_queue_push(walk->queue, worker->index, &task, 1))
        return true;
    walk_task_free(walk, &task);
    return false;
}

static Status skip_folder(WalkWorker *worker, const WalkFolder *folder, int fd, const char *reason) {
    TRY(enter_rules(worker, folder, fd, (Text){0}));
    builder_add_flags(worker->walk->builder, folder->node, ENTRY_SKIPPED);
    builder_note(worker->walk->builder, (SnapshotNote){NOTE_SKIPPED, folder_path(worker), reason});
    return STATUS_OK;
}

// A whole listing spares nearly all folders the request.
static bool is_store(int fd, Text listing, bool is_whole) {
    return (!is_whole || memmem(listing.data, listing.size, WALK_STORE_LOCK, sizeof WALK_STORE_LOCK)) &&
           walker_is_store(fd);
}

// `from_start` is false for the rest of a listing that was put off.
static Status list_folder(WalkWorker *worker, WalkFolder *folder, int fd, bool from_start) {
    Walk *walk = worker->walk;
    for (bool is_last = false; !is_last && !walk_queue_is_stopped(walk->queue); from_start = false) {
        Text listing;
        bool ends = false;
        int code = read_listing(worker, fd, &listing, &ends);
        if (code)
            TRY(meet_trouble(worker, folder, code, true));
        if (from_start && folder->parent && is_store(fd, listing, ends))
            return skip_folder(worker, folder, fd, WALK_REASON_STORE);
        is_last = ends || put_off(worker, folder, fd);
        // Only one worker can list a folder, so that one stays ahead of those who examine.
        size_t lead = 2 * ((size_t)walk->worker_count - 1 + walk->request.reserve);
        if (!is_last && walk_queue_own_count(walk->queue, worker->index) < lead)
            TRY(hand_out(worker, folder, worker->listed, sort_listing(worker, listing)));
        else
            TRY(visit_listing(worker, folder, fd, listing, from_start && ends && !code));
    }
    return STATUS_OK;
}

// The folder gets the permissions of the one that is listed, in case another has taken its name since it was found.
static Status note_access(WalkWorker *worker, const WalkFolder *folder, int fd) {
    Builder *builder = worker->walk->builder;
    WalkEntry entry;
    begin_request(worker);
    if (walker_examine_access(&worker->walk->request.rules, fd, &entry, &worker->acl) != 0)
        return STATUS_OK;
    entry.facts.value[COLUMN_FLAGS] = builder_flags(builder, folder->node);
    record_acl(worker, &entry);
    return builder_set_facts(worker->input, folder->node, &entry.facts, &worker->error);
}

static Status enter_folder(WalkWorker *worker, WalkFolder *folder, int fd) {
    Walk *walk = worker->walk;
    if (walk->request.rules.acl_salt)
        TRY(note_access(worker, folder, fd));
    const char *reason = NULL;
    if (folder->parent)
        reason = walker_reason_to_skip(&walk->request.rules, folder_path(worker), fd, folder->changes_device);
    if (!reason) {
        TRY(list_folder(worker, folder, fd, true));
        if (clutter_is_at(worker->clutter, folder_text(worker)) && clutter_was_cut(worker->clutter))
            builder_note(walk->builder, (SnapshotNote){NOTE_IGNORE_FILE, folder_path(worker), CLUTTER_REASON_CUT});
        return STATUS_OK;
    }
    return skip_folder(worker, folder, fd, reason);
}

// Moves the cursor, and sets the worker's `device`. Returns a descriptor, or -1 and errno.
static int reach(WalkWorker *worker, WalkFolder *folder, bool to_list) {
    WalkFolder *left = worker->folder;
    worker->folder = walk_folder_retain(folder);
    begin_request(worker);
    int fd = cursor_reach(&worker->cursor, folder, to_list);
    int code = errno;
    walk_folder_release(left);
    WalkEntry entry = {.device = folder->device};
    if (fd >= 0 && folder->adopted && (code = walker_examine(fd, "", &entry)) != 0)
        fd = -1;
    worker->device = entry.device;
    errno = code;
    return fd;
}

Status walk_run_task(WalkWorker *worker, const WalkTask *task) {
    int fd = reach(worker, task->folder, !task->listing && task->fd < 0);
    if (fd < 0)
        TRY(meet_trouble(worker, task->folder, errno, true));
    else if (task->listing)
        TRY(visit_listing(worker, task->folder, fd, (Text){task->listing, task->listing_size}, false));
    else if (task->fd >= 0)
        TRY(list_folder(worker, task->folder, task->fd, false));
    else
        TRY(enter_folder(worker, task->folder, fd));
    return buffer_status(&worker->path, &worker->error);
}
