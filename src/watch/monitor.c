// An inotify key is the watch descriptor. A fanotify key is a hash of the folder's file handle, with the top bit set.
// fanotify reports a whole file system, so most of its events may have no subscriber, and are dropped.
#include "watch/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"

#define FANOTIFY_KEY (UINT64_C(1) << 63)

enum {
    EVENT_BUFFER = 64 << 10,
    READS_AT_ONCE = 64,
    FALLBACK_WATCHES = 8192, // the kernel's least default
    // Closing is the only sign of a write through a mapping.
    INOTIFY_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_MODIFY | IN_CLOSE_WRITE | IN_MOVE_SELF |
                     IN_ONLYDIR | IN_EXCL_UNLINK,
    FANOTIFY_EVENTS = FAN_CREATE | FAN_DELETE | FAN_MOVE | FAN_ATTRIB | FAN_MODIFY | FAN_CLOSE_WRITE | FAN_ONDIR,
};

typedef struct {
    uint64_t device;
    uint64_t fsid;
    bool marked;
} Device;

struct Monitor {
    int inotify;
    int fanotify;
    uint64_t max_watches;
    MonitorCounts counts;
    void *subscribers; // a tsearch() tree of the first of each key
    Device *devices;
    size_t device_count;
    size_t device_capacity;
    _Alignas(8) char events[EVENT_BUFFER];
};

// A user namespace has a limit of its own, below the system's.
static uint64_t user_watch_limit(void) {
    static const char *const files[] = {"/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches"};
    uint64_t limit = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Buffer text = {0};
        Error ignored;
        if (file_read(files[i], &text, &ignored) == STATUS_OK)
            limit = min_u64(limit, strtoull(buffer_string(&text), NULL, 10));
        buffer_free(&text);
    }
    return limit == UINT64_MAX ? FALLBACK_WATCHES : limit;
}

Status monitor_create(bool inotify_only, uint64_t max_watches, Monitor **monitor, Error *error) {
    Monitor *made = calloc(1, sizeof *made);
    *monitor = NULL;
    if (!made)
        return error_no_memory(error);
    made->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (made->inotify < 0) {
        Status status = error_system(error, errno, "cannot use inotify (see fs.inotify.max_user_instances)");
        free(made);
        return status;
    }
    made->fanotify = inotify_only
                         ? -1
                         : fanotify_init(FAN_CLASS_NOTIF | FAN_REPORT_DFID_NAME | FAN_NONBLOCK | FAN_CLOEXEC, O_RDONLY);
    // Of the half, one watch is the store's, and one is taken for a moment to learn a key.
    uint64_t half = max_u64(user_watch_limit() / 2, 2) - 2;
    made->max_watches = max_watches ? min_u64(max_watches, half) : half;
    *monitor = made;
    return STATUS_OK;
}

void monitor_destroy(Monitor *monitor) {
    if (!monitor)
        return;
    file_close(&monitor->inotify);
    file_close(&monitor->fanotify);
    free(monitor->devices);
    free(monitor);
}

void monitor_descriptors(const Monitor *monitor, int fds[2]) {
    fds[0] = monitor->inotify;
    fds[1] = monitor->fanotify;
}

MonitorCounts monitor_counts(const Monitor *monitor) {
    return monitor->counts;
}

static int compare_keys(const void *a, const void *b) {
    return compare_u64(((const Subscriber *)a)->key, ((const Subscriber *)b)->key);
}

static Subscriber *first_subscriber(const Monitor *monitor, uint64_t key) {
    Subscriber **found = tfind(&(Subscriber){key}, &monitor->subscribers, compare_keys);
    return found ? *found : NULL;
}

Subscriber *monitor_find(const Monitor *monitor, uint64_t key, const void *owner) {
    Subscriber *subscriber = first_subscriber(monitor, key);
    while (subscriber && subscriber->owner != owner)
        subscriber = subscriber->next;
    return subscriber;
}

bool monitor_subscribe(Monitor *monitor, Subscriber *subscriber, uint64_t key, const void *owner) {
    *subscriber = (Subscriber){key, NULL, owner};
    Subscriber **first = tsearch(subscriber, &monitor->subscribers, compare_keys);
    if (!first) {
        subscriber->key = 0;
        return false;
    }
    if (*first != subscriber) {
        subscriber->next = (*first)->next;
        (*first)->next = subscriber;
    }
    monitor->counts.marked += (key & FANOTIFY_KEY) != 0;
    monitor->counts.watches += !(key & FANOTIFY_KEY) && *first == subscriber;
    return true;
}

void monitor_unsubscribe(Monitor *monitor, Subscriber *subscriber) {
    Subscriber **link = subscriber->key ? tfind(subscriber, &monitor->subscribers, compare_keys) : NULL;
    if (!link)
        return;
    bool is_last = *link == subscriber && !subscriber->next;
    if (is_last) {
        tdelete(subscriber, &monitor->subscribers, compare_keys);
    } else {
        while (*link != subscriber)
            link = &(*link)->next;
        *link = subscriber->next;
    }
    if (subscriber->key & FANOTIFY_KEY) {
        monitor->counts.marked--;
    } else if (is_last) {
        monitor->counts.watches--;
        inotify_rm_watch(monitor->inotify, (int)subscriber->key);
    }
    subscriber->key = 0;
}

void monitor_forget_devices(Monitor *monitor) {
    monitor->device_count = 0;
}

static const Device *known_device(const Monitor *monitor, uint64_t device) {
    for (size_t i = 0; i < monitor->device_count; i++)
        if (monitor->devices[i].device == device)
            return &monitor->devices[i];
    return NULL;
}

// Those on which events carry the very handle that name_to_handle_at() gives, and no later folder has the same.
static bool has_lasting_handles(const struct statfs *system) {
    uint32_t type = (uint32_t)system->f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == F2FS_SUPER_MAGIC || type == TMPFS_MAGIC;
}

// The kernel refuses a mark to an ordinary user, and on a btrfs subvolume.
static const Device *mark_device(Monitor *monitor, int fd, uint64_t device) {
    const Device *known = known_device(monitor, device);
    if (known || monitor->fanotify < 0 ||
        !ARRAY_RESERVE(monitor->devices, monitor->device_capacity, monitor->device_count + 1))
        return known;
    Device *added = &monitor->devices[monitor->device_count++];
    struct statfs system = {0};
    added->device = device;
    added->marked =
        fstatfs(fd, &system) == 0 && has_lasting_handles(&system) &&
        fanotify_mark(monitor->fanotify, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, FANOTIFY_EVENTS, fd, NULL) == 0;
    memcpy(&added->fsid, &system.f_fsid, sizeof added->fsid);
    return added;
}

static uint64_t handle_key(uint64_t fsid, const struct file_handle *handle) {
    return XXH3_64bits_withSeed(handle, sizeof *handle + handle->handle_bytes, fsid) | FANOTIFY_KEY;
}

static uint64_t fanotify_key(Monitor *monitor, int fd, uint64_t device) {
    const Device *known = mark_device(monitor, fd, device);
    union {
        struct file_handle handle;
        char room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
    } named = {.handle.handle_bytes = MAX_HANDLE_SZ};
    int mount = 0;
    if (!known || !known->marked || name_to_handle_at(fd, "", &named.handle, &mount, AT_EMPTY_PATH) != 0)
        return 0;
    return handle_key(known->fsid, &named.handle);
}

// Going through the descriptor is free of races, and works at any depth.
static uint64_t inotify_key(Monitor *monitor, int fd, const char *path) {
    char link[40];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    int watch = inotify_add_watch(monitor->inotify, link, INOTIFY_EVENTS);
    if (watch < 0 && errno == ENOENT)
        watch = inotify_add_watch(monitor->inotify, path, INOTIFY_EVENTS | IN_DONT_FOLLOW);
    if (watch < 0)
        return 0;
    if (monitor->counts.watches < monitor->max_watches || first_subscriber(monitor, (uint64_t)watch))
        return (uint64_t)watch;
    inotify_rm_watch(monitor->inotify, watch);
    return 0;
}

uint64_t monitor_key(Monitor *monitor, int fd, const char *path, uint64_t device, bool is_root) {
    uint64_t key = is_root ? inotify_key(monitor, fd, path) : 0;
    key = key ? key : fanotify_key(monitor, fd, device);
    return key || is_root ? key : inotify_key(monitor, fd, path);
}

bool monitor_is_full(const Monitor *monitor, uint64_t device) {
    const Device *known = known_device(monitor, device);
    return monitor->counts.watches >= monitor->max_watches && (monitor->fanotify < 0 || (known && !known->marked));
}

static void deliver(Monitor *monitor, uint64_t key, const char *name, MonitorEvent change, MonitorCallback *callback) {
    for (Subscriber *subscriber = first_subscriber(monitor, key), *next; subscriber; subscriber = next) {
        next = subscriber->next;
        monitor->counts.delivered++;
        if (change == CHANGE_SILENCE)
            monitor_unsubscribe(monitor, subscriber);
        callback(subscriber, name, change);
    }
}

static void count_overflow(Monitor *monitor) {
    monitor->counts.overflows++;
    monitor->counts.last_overflow = time(NULL);
}

static bool read_inotify(Monitor *monitor, size_t size, MonitorCallback *callback) {
    bool complete = true;
    for (size_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(monitor->events + at);
        at += sizeof *event + event->len;
        if (event->mask & IN_Q_OVERFLOW)
            count_overflow(monitor);
        if (event->mask & IN_UNMOUNT)
            monitor_forget_devices(monitor);
        complete = complete && !(event->mask & (IN_Q_OVERFLOW | IN_UNMOUNT));
        MonitorEvent change = event->mask & IN_IGNORED                              ? CHANGE_SILENCE
                              : event->mask & IN_MOVED_FROM                         ? CHANGE_DEPARTURE
                              : event->mask & (IN_CREATE | IN_MOVED_TO | IN_MODIFY) ? CHANGE_CONTENTS
                                                                                    : CHANGE_FACTS;
        if (event->wd > 0)
            deliver(monitor, (uint64_t)event->wd, event->len ? event->name : NULL, change, callback);
    }
    return complete;
}

static void deliver_fanotify(Monitor *monitor, uint64_t mask, const struct fanotify_event_info_fid *info,
                             MonitorCallback *callback) {
    const struct file_handle *handle = (const struct file_handle *)info->handle;
    const char *name = NULL;
    if (info->hdr.info_type == FAN_EVENT_INFO_TYPE_DFID_NAME)
        name = (const char *)handle->f_handle + handle->handle_bytes;
    uint64_t fsid;
    memcpy(&fsid, &info->fsid, sizeof fsid);
    uint64_t key = handle_key(fsid, handle);
    name = name && strcmp(name, ".") == 0 ? NULL : name;
    // The kernel merges the events of one name.
    if (mask & FAN_MOVED_FROM)
        deliver(monitor, key, name, CHANGE_DEPARTURE, callback);
    if (mask & ~(uint64_t)(FAN_MOVED_FROM | FAN_ONDIR))
        deliver(monitor, key, name, mask & (FAN_CREATE | FAN_MOVED_TO | FAN_MODIFY) ? CHANGE_CONTENTS : CHANGE_FACTS,
                callback);
}

static bool read_fanotify(Monitor *monitor, size_t size, MonitorCallback *callback) {
    bool complete = true;
    struct fanotify_event_metadata event;
    for (size_t at = 0; at + sizeof event <= size; at += event.event_len) {
        memcpy(&event, monitor->events + at, sizeof event); // events are aligned to 4 bytes only
        if (event.mask & FAN_Q_OVERFLOW) {
            count_overflow(monitor);
            complete = false;
        } else if (event.event_len > event.metadata_len) {
            const char *info = monitor->events + at + event.metadata_len;
            deliver_fanotify(monitor, event.mask, (const struct fanotify_event_info_fid *)info, callback);
        }
    }
    return complete;
}

bool monitor_read(Monitor *monitor, MonitorCallback *callback) {
    bool complete = true;
    ssize_t size = 0;
    for (int i = 0; i < READS_AT_ONCE && (size = read(monitor->inotify, monitor->events, EVENT_BUFFER)) > 0; i++)
        complete &= read_inotify(monitor, (size_t)size, callback);
    if (monitor->fanotify < 0)
        return complete;
    for (int i = 0; i < READS_AT_ONCE && (size = read(monitor->fanotify, monitor->events, EVENT_BUFFER)) > 0; i++)
        complete &= read_fanotify(monitor, (size_t)size, callback);
    return complete;
}
