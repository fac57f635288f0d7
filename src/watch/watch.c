// One thread sleeps in poll() on the events, the store's folder and the mount table, and gives each root that is online
// a follower. No descriptor on a drive is held during that sleep, so a drive can be unmounted.
#include "watch/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "refresh/refresh.h"
#include "store/live.h"
#include "store/watcher.h"
#include "watch/follower.h"
#include "watch/reconcile.h"
#include "watch/saving.h"
#include "watch/text_keeper.h"

enum {
    BREATH_MS = 2,         // after events, so that a flood of them is read in batches
    BYSTANDER_MS = 15,     // the same while fanotify reports only the rest of a file system
    SAVE_DELAY_MS = 1000,  // from a change to its saving, at the least
    RETRY_MS = 1000,       // until a root that is missing or has failed is looked at again
    LONG_RETRY_MS = 60000, // each failure in a row doubles the wait, up to this
};

enum { POLL_WAKE, POLL_STORE, POLL_MOUNTS, POLL_EVENTS, POLL_COUNT = POLL_EVENTS + 2 };

typedef struct {
    char id[ROOT_ID_SIZE];
    Follower *follower; // NULL while it is offline, or after a failure
    int64_t failed_at;
    int64_t pause_ms; // from then to the next try
    bool present;     // in the store
} Followed;

struct Watch {
    Watching watching;
    char *store;
    int claim;
    FilePath live; // the folder of the overlays in memory; empty if there is none, or it must outlast the watch
    struct pollfd polled[POLL_COUNT];
    Cancel stop;
    StoreView *view;
    TextKeeper texts;
    Followed *roots;
    size_t root_count;
    size_t root_capacity;
    size_t last_found;
    int64_t survey_due; // when to look at the store again; 0 for not until it changes
    bool rules_stale;
    bool bystander;     // the last events were all about other folders
    WatcherState state; // as last written
};

static Status open_descriptors(Watch *watch, Error *error) {
    struct pollfd *polled = watch->polled;
    polled[POLL_WAKE].fd = watch->watching.wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (polled[POLL_WAKE].fd < 0)
        return error_system(error, errno, "cannot start to watch");
    polled[POLL_STORE].fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (polled[POLL_STORE].fd < 0 ||
        inotify_add_watch(polled[POLL_STORE].fd, watch->store, IN_MOVED_TO | IN_DELETE | IN_MOVE_SELF) < 0)
        return error_system(error, errno, "cannot watch the store %s (see the limits under fs.inotify)",
                            quoted(watch->store).text);
    polled[POLL_MOUNTS] = (struct pollfd){open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC), POLLPRI};
    int events[2];
    monitor_descriptors(watch->watching.monitor, events);
    polled[POLL_EVENTS].fd = events[0];
    polled[POLL_EVENTS + 1].fd = events[1];
    return STATUS_OK;
}

Status watch_create(const WatchOptions *options, Watch **watch, Error *error) {
    Watch *made = calloc(1, sizeof *made);
    *watch = NULL;
    if (!made)
        return error_no_memory(error);
    made->claim = -1;
    for (size_t i = 0; i < POLL_COUNT; i++)
        made->polled[i] = (struct pollfd){-1, POLLIN};
    made->watching.options = *options;
    made->watching.options.store = made->store = strdup(options->store);
    made->watching.pool = pool_create(0);
    Status status = made->store ? watcher_state_claim(made->store, &made->claim, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = monitor_create(options->inotify_only, options->max_watches, &made->watching.monitor, error);
    if (status == STATUS_OK)
        status = open_descriptors(made, error);
    if (status == STATUS_OK)
        *watch = made;
    else
        watch_destroy(made);
    return status;
}

void watch_stop(Watch *watch) {
    int saved = errno;
    cancel_request(&watch->stop);
    eventfd_write(watch->watching.wake, 1);
    errno = saved;
}

void watch_destroy(Watch *watch) {
    if (!watch)
        return;
    for (size_t i = 0; i < watch->root_count; i++)
        follower_destroy(watch->roots[i].follower);
    text_keeper_free(&watch->texts);
    monitor_destroy(watch->watching.monitor);
    pool_destroy(watch->watching.pool);
    view_close(watch->view);
    for (size_t i = 0; i < POLL_EVENTS; i++)
        file_close(&watch->polled[i].fd);
    inventory_free(&watch->watching.inventory);
    live_destroy(watch->store, &watch->live);
    file_close(&watch->claim);
    free(watch->roots);
    free(watch->store);
    free(watch);
}

static void plan_survey(Watch *watch, int64_t due) {
    if (!watch->survey_due || due < watch->survey_due)
        watch->survey_due = due;
}

// A damaged snapshot is no base for an overlay, so the root is crawled anew.
static void mend(Watch *watch, const char *id) {
    RefreshOptions options = {
        .store = watch->store, .pool = watch->watching.pool, .cancel = &watch->stop, .names_only = true};
    RefreshReport report = {0};
    Error error;
    Status status = refresh_run(&options, &id, 1, &report, &error);
    if (status != STATUS_OK && status != STATUS_CANCELLED)
        watching_warn(&watch->watching, error.message);
    refresh_report_free(&report);
}

// What it has seen is the last that is known of a drive that leaves, so that is saved.
static void drop_follower(Followed *root) {
    if (root->follower)
        follower_save(root->follower);
    follower_destroy(root->follower);
    root->follower = NULL;
}

// Drops the follower of a root that has failed or gone, and plans the next try.
static void give_up(Watch *watch, Followed *root, Status status, const Error *error) {
    drop_follower(root);
    if (status != STATUS_NOT_FOUND)
        watching_warn(&watch->watching, error->message);
    if (status == STATUS_DAMAGED)
        mend(watch, root->id);
    int64_t now = watching_now();
    bool again = root->failed_at && now < root->failed_at + root->pause_ms + 2 * RETRY_MS;
    root->pause_ms = again ? (int64_t)min_u64(2 * (uint64_t)root->pause_ms + BREATH_MS, LONG_RETRY_MS) : 0;
    root->failed_at = now;
    plan_survey(watch, now + root->pause_ms);
}

// Roots mostly come in the order that they had, so the search starts after the last one found.
static Followed *find_root(Watch *watch, const char *id) {
    for (size_t tried = 0; tried < watch->root_count; tried++) {
        watch->last_found = (watch->last_found + 1) % watch->root_count;
        if (strcmp(watch->roots[watch->last_found].id, id) == 0)
            return &watch->roots[watch->last_found];
    }
    if (!ARRAY_RESERVE(watch->roots, watch->root_capacity, watch->root_count + 1))
        return NULL;
    Followed *added = &watch->roots[watch->root_count++];
    *added = (Followed){0};
    memcpy(added->id, id, sizeof added->id);
    watch->rules_stale = true;
    return added;
}

static void survey_root(Watch *watch, Followed *root, const StoreRoot *stored) {
    Error error;
    Status status = STATUS_OK;
    root->present = true;
    if (stored->offline) {
        drop_follower(root);
        // A drive that returns changes the mount table, but nothing tells of a folder that does.
        RootRecord record = {0};
        if (root_read(stored->snapshot, &record, &error) != STATUS_OK || !record.drive.mount_point)
            plan_survey(watch, watching_now() + RETRY_MS);
        root_free(&record);
    } else if (root->follower) {
        status = follower_update(root->follower, stored, &error);
    } else if (watching_now() >= root->failed_at + root->pause_ms) {
        status = follower_create(&watch->watching, stored, &root->follower, &error);
    } else {
        plan_survey(watch, root->failed_at + root->pause_ms);
    }
    if (status != STATUS_OK)
        give_up(watch, root, status, &error);
}

static Status survey_roots(Watch *watch, Error *error) {
    StoreView *view = NULL;
    TRY(view_open_sound(watch->store, watch->view, &view, error));
    view_close(watch->view);
    watch->view = view;
    for (size_t i = 0; i < watch->root_count; i++)
        watch->roots[i].present = false;
    for (size_t i = 0; i < view->count; i++) {
        if (!view->roots[i].snapshot->root)
            continue;
        Followed *root = find_root(watch, view->roots[i].id);
        if (!root)
            return error_no_memory(error);
        survey_root(watch, root, &view->roots[i]);
    }
    for (size_t i = watch->root_count; i-- > 0;) {
        if (!watch->roots[i].present) {
            follower_destroy(watch->roots[i].follower);
            watch->roots[i] = watch->roots[--watch->root_count];
            watch->rules_stale = true;
        }
    }
    return text_keeper_survey(&watch->texts, view, error);
}

// Brings the followers into line with the store and the mounts.
static void survey(Watch *watch, Error *error) {
    inventory_free(&watch->watching.inventory);
    watch->survey_due = 0;
    if (survey_roots(watch, error) != STATUS_OK) {
        watching_warn(&watch->watching, error->message);
        plan_survey(watch, watching_now() + RETRY_MS);
    }
    for (size_t i = 0; watch->rules_stale && i < watch->root_count; i++) {
        Status status = watch->roots[i].follower ? follower_update_rules(watch->roots[i].follower, error) : STATUS_OK;
        if (status != STATUS_OK)
            give_up(watch, &watch->roots[i], status, error);
    }
    watch->rules_stale = false;
}

static void tell_status(Watch *watch) {
    MonitorCounts counts = monitor_counts(watch->watching.monitor);
    WatcherState state;
    memset(&state, 0, sizeof state);
    state.watched = counts.watches;
    state.overflows = counts.overflows;
    state.last_overflow = counts.last_overflow;
    const char *problem = watch->watching.problem;
    for (size_t i = 0; i < watch->root_count; i++) {
        const Follower *follower = watch->roots[i].follower;
        state.unwatched += follower ? follower_unwatched(follower) : 0;
        if (follower && !follower_has_caught_up(follower) && !*problem)
            problem = "catching up";
    }
    (void)snprintf(state.method, sizeof state.method, "%s", counts.marked ? "fanotify" : "inotify");
    (void)snprintf(state.problem, sizeof state.problem, "%s", problem);
    bool same = state.watched == watch->state.watched && state.unwatched == watch->state.unwatched &&
                state.overflows == watch->state.overflows && strcmp(state.method, watch->state.method) == 0 &&
                strcmp(state.problem, watch->state.problem) == 0;
    Error ignored; // a full disk must not end the watch
    if (!same && watcher_state_write(watch->claim, &state, &ignored) == STATUS_OK)
        watch->state = state;
}

static void read_events(Watch *watch) {
    if (monitor_read(watch->watching.monitor, reconcile_event))
        return;
    for (size_t i = 0; i < watch->root_count; i++)
        if (watch->roots[i].follower)
            follower_rescan(watch->roots[i].follower);
}

static void drain(int fd) {
    char bytes[4096];
    while (read(fd, bytes, sizeof bytes) > 0)
        continue;
}

// Sleeps until `next` at the latest, and takes in what has woken it.
static void await(Watch *watch, int64_t next) {
    int64_t left = next - watching_now();
    int timeout = next == INT64_MAX ? -1 : (left <= 0 ? 0 : (int)min_u64((uint64_t)left, INT32_MAX));
    struct pollfd *polled = watch->polled;
    if (poll(polled, POLL_COUNT, timeout) <= 0)
        return;
    if (polled[POLL_WAKE].revents)
        drain(polled[POLL_WAKE].fd);
    if (polled[POLL_STORE].revents)
        drain(polled[POLL_STORE].fd);
    if (polled[POLL_MOUNTS].revents) {
        monitor_forget_devices(watch->watching.monitor);
        watch->rules_stale = true;
    }
    if (polled[POLL_STORE].revents || polled[POLL_MOUNTS].revents)
        plan_survey(watch, watching_now());
    if (polled[POLL_EVENTS].revents || polled[POLL_EVENTS + 1].revents) {
        if (timeout)
            poll(NULL, 0, watch->bystander && timeout < 0 ? BYSTANDER_MS : BREATH_MS);
        uint64_t before = monitor_counts(watch->watching.monitor).delivered;
        read_events(watch);
        watch->bystander = monitor_counts(watch->watching.monitor).delivered == before;
    }
}

// Saves the overlay that has waited longest, if its time has come. Else lowers `*next` to that time.
static void save_oldest(Watch *watch, int64_t *next) {
    Follower *oldest = NULL;
    int64_t since = INT64_MAX;
    for (const Followed *root = watch->roots; root < watch->roots + watch->root_count; root++) {
        int64_t unsaved = root->follower ? follower_unsaved_since(root->follower) : 0;
        if (unsaved && unsaved < since) {
            oldest = root->follower;
            since = unsaved;
        }
    }
    if (!oldest)
        return;
    int64_t due = saving_due(&watch->watching, follower_overlay(oldest));
    due = due > since + SAVE_DELAY_MS ? due : since + SAVE_DELAY_MS;
    if (due <= watching_now())
        follower_save(oldest);
    *next = due < *next ? due : *next;
}

// Nothing may be written to the path of a store that has gone. One that was moved keeps its overlays in memory.
static Status check_store(Watch *watch, Error *error) {
    Status status = watcher_state_check(watch->store, watch->claim, error);
    if (status == STATUS_FAILED && live_holds_overlays(&watch->live))
        watch->live.text[0] = '\0';
    return status;
}

// An overlay that cannot be saved stays in memory, for readers and for the next watch. So does one of an earlier watch
// that this one has not yet replaced.
static void finish(Watch *watch) {
    read_events(watch);
    bool may_save = true;
    for (const Followed *root = watch->roots; root < watch->roots + watch->root_count; root++) {
        Error error;
        Status status = root->follower ? follower_flush(root->follower, &error) : STATUS_OK;
        if (status != STATUS_OK && status != STATUS_NOT_FOUND)
            watching_warn(&watch->watching, error.message);
        if (root->follower && may_save)
            may_save = follower_save(root->follower);
    }
    if (live_holds_overlays(&watch->live))
        watch->live.text[0] = '\0';
}

Status watch_run(Watch *watch, Error *error) {
    watch->live = live_create(watch->store);
    watch->watching.saved_at = watching_now();
    plan_survey(watch, watching_now());
    while (!cancel_requested(&watch->stop)) {
        TRY(check_store(watch, error));
        if (watch->survey_due && watching_now() >= watch->survey_due)
            survey(watch, error);
        int64_t next = INT64_MAX;
        for (size_t i = 0; i < watch->root_count; i++) {
            Status status =
                watch->roots[i].follower ? follower_step(watch->roots[i].follower, &next, error) : STATUS_OK;
            if (status != STATUS_OK)
                give_up(watch, &watch->roots[i], status, error);
        }
        save_oldest(watch, &next);
        text_keeper_step(&watch->texts, &watch->watching, &next);
        tell_status(watch);
        await(watch, watch->survey_due && watch->survey_due < next ? watch->survey_due : next);
    }
    TRY(check_store(watch, error));
    finish(watch);
    return STATUS_OK;
}
