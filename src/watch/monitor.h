// The kernel's word on which folders have changed: fanotify on the file systems where it may be used, else inotify.
//
// Either way a folder has a key, which it keeps when it is renamed and which no later folder takes over. So a folder
// that turns up with a known key has moved, and nothing in it has gone unreported.
#pragma once

#include "base/error.h"
#include "base/portable.h"

typedef struct Monitor Monitor;

// Lives inside what it stands for. Several can share a key, where roots nest.
typedef struct Subscriber {
    uint64_t key; // 0 unless it is subscribed
    struct Subscriber *next;
    const void *owner;
} Subscriber;

typedef enum {
    CHANGE_FACTS,     // of the entry, or of the folder itself if there is no name
    CHANGE_CONTENTS,  // the entry was written to, or has arrived
    CHANGE_DEPARTURE, // the entry was renamed to something else
    CHANGE_SILENCE,   // no more events will come, and the subscription has ended
} MonitorEvent;

typedef void MonitorCallback(Subscriber *subscriber, const char *name, MonitorEvent change);

typedef struct {
    uint64_t watches;   // of inotify
    uint64_t marked;    // subscribers that fanotify serves
    uint64_t delivered; // events
    uint64_t overflows;
    int64_t last_overflow;
} MonitorCounts;

// `max_watches` is as in WatchOptions.
Status monitor_create(bool inotify_only, uint64_t max_watches, Monitor **monitor, Error *error);

// Takes NULL. Every subscription must have ended.
void monitor_destroy(Monitor *monitor);

// What to poll. One may be -1.
void monitor_descriptors(const Monitor *monitor, int fds[2]);

// Starts the events of the open folder `fd` at `path`, and returns its key, or 0 if it cannot be watched. Unless
// somebody has that key, subscribe to it. A root is watched by inotify if possible, since only that reports an unmount.
uint64_t monitor_key(Monitor *monitor, int fd, const char *path, uint64_t device, bool is_root);

// Whether monitor_key() could only succeed for a folder that is watched already.
bool monitor_is_full(const Monitor *monitor, uint64_t device);

Subscriber *monitor_find(const Monitor *monitor, uint64_t key, const void *owner);

// False without memory.
bool monitor_subscribe(Monitor *monitor, Subscriber *subscriber, uint64_t key, const void *owner);

// Takes one that is not subscribed.
void monitor_unsubscribe(Monitor *monitor, Subscriber *subscriber);

// After a mount or an unmount, a device number may stand for another file system.
void monitor_forget_devices(Monitor *monitor);

// Hands on the events that are waiting, or a good many of them. False if some were lost.
bool monitor_read(Monitor *monitor, MonitorCallback *callback);

MonitorCounts monitor_counts(const Monitor *monitor);
