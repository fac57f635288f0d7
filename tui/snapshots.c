#include "tui/snapshots.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/file.h"
#include "store/watcher.h"

struct Snapshots {
    Tasks *tasks;
    const char *store;
    const StoreView *peers;
    Searcher *searcher;
    bool cpu_only;
    StoreView *view;
    WatcherState watcher;
    int inotify_fd; // -1 past the user's limit; only a refresh then shows new snapshots
    int mounts_fd;
    int watch; // only the one loading task uses it
    Task *loading;
    Task *warming;
    bool load_due;
    bool warm_due;
    bool server_in_question;
    pthread_mutex_t lock;
    char notice[sizeof((SnapshotsNews){0}.notice)]; // under the lock
};

typedef struct {
    Snapshots *snapshots;
    StoreView *earlier;
    StoreView *view;
    WatcherState watcher;
    bool warms; // also if no server has come or gone
    bool moved; // one has
} ViewJob;

static void release(void *job) {
    ViewJob *views = job;
    view_close(views->earlier);
    view_close(views->view);
    free(views);
}

// Watches the store for files that are renamed into it or removed, and for those that are closed, as a watcher's claim
// is however it ends. Until the store exists, watches the nearest folder above it for new ones.
static void watch_store(Snapshots *snapshots) {
    char *folder = snapshots->inotify_fd < 0 ? NULL : strdup(snapshots->store);
    int watch = -1;
    for (uint32_t events = IN_DELETE | IN_CLOSE_WRITE; folder; events = IN_CREATE) {
        const char *path = folder[0] ? folder : (snapshots->store[0] == '/' ? "/" : ".");
        watch = inotify_add_watch(snapshots->inotify_fd, path, events | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF);
        if (watch >= 0 || !folder[0])
            break;
        char *slash = strrchr(folder, '/');
        *(slash ? slash : folder) = '\0';
    }
    // Removing a watch is an event too, so a folder that appeared meanwhile is not missed.
    if (snapshots->watch >= 0 && snapshots->watch != watch)
        inotify_rm_watch(snapshots->inotify_fd, snapshots->watch);
    snapshots->watch = watch;
    free(folder);
}

static Status load(Task *task, void *job, Error *error) {
    enum { UNLOCKING_MS = 20 };
    ViewJob *views = job;
    const char *store = views->snapshots->store;
    if (views->snapshots->peers) {
        views->view = views->earlier ? NULL : view_retain(views->snapshots->peers);
        return STATUS_OK;
    }
    watch_store(views->snapshots);
    if (!views->earlier || !view_is_current(views->earlier))
        TRY(view_open_partial(store, views->earlier, &views->view, error));
    else if (views->watcher.running)
        task_sleep(task, UNLOCKING_MS); // the kernel tells of a closed file just before it drops the file's lock
    Error ignored;
    watcher_state_read(store, &views->watcher, &ignored);
    return STATUS_OK;
}

static Status warm(Task *task, void *job, Error *error) {
    ViewJob *views = job;
    (void)task;
    Searcher *searcher = views->snapshots->searcher;
    views->moved = searcher_should_move(searcher);
    return views->warms || views->moved ? searcher_warm(searcher, views->earlier, error) : STATUS_OK;
}

static Status start(Snapshots *snapshots, const TaskType *type, Task **task, Error *error) {
    ViewJob *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    *job = (ViewJob){snapshots, snapshots->view ? view_retain(snapshots->view) : NULL, .watcher = snapshots->watcher,
                     .warms = snapshots->warm_due};
    return task_start(snapshots->tasks, type, job, task, error);
}

static Status start_loading(Snapshots *snapshots, Error *error) {
    static const TaskType type = {load, release};
    snapshots->load_due = false;
    return start(snapshots, &type, &snapshots->loading, error);
}

static void take_notice(void *context, const char *message) {
    Snapshots *snapshots = context;
    pthread_mutex_lock(&snapshots->lock);
    snprintf(snapshots->notice, sizeof snapshots->notice, "%s", message);
    pthread_mutex_unlock(&snapshots->lock);
    tasks_wake(snapshots->tasks);
}

Status snapshots_open(Tasks *tasks, const SearcherOptions *options, const StoreView *peers, Snapshots **snapshots,
                      Error *error) {
    Snapshots *opened = calloc(1, sizeof *opened);
    if (!opened)
        return error_no_memory(error);
    *opened = (Snapshots){
        .tasks = tasks,
        .store = options->store,
        .peers = peers,
        .cpu_only = options->engine == ENGINE_CPU || peers,
        .inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
        .mounts_fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
        .watch = -1,
    };
    pthread_mutex_init(&opened->lock, NULL);
    SearcherOptions own = *options;
    own.notify = take_notice;
    own.context = opened;
    Status status = searcher_open(&own, &opened->searcher, error);
    if (status == STATUS_OK)
        status = start_loading(opened, error);
    if (status == STATUS_OK)
        *snapshots = opened;
    else
        snapshots_close(opened);
    return status;
}

void snapshots_stop(Snapshots *snapshots) {
    if (!snapshots)
        return;
    task_drop(&snapshots->loading);
    task_drop(&snapshots->warming);
}

void snapshots_close(Snapshots *snapshots) {
    if (!snapshots)
        return;
    searcher_close(snapshots->searcher);
    view_close(snapshots->view);
    file_close(&snapshots->inotify_fd);
    file_close(&snapshots->mounts_fd);
    pthread_mutex_destroy(&snapshots->lock);
    free(snapshots);
}

Searcher *snapshots_searcher(const Snapshots *snapshots) {
    return snapshots->searcher;
}

const StoreView *snapshots_view(const Snapshots *snapshots) {
    return snapshots->view;
}

bool snapshots_are_live(const Snapshots *snapshots) {
    return snapshots->watcher.running;
}

bool snapshots_watcher_warns(const Snapshots *snapshots) {
    return snapshots->watcher.problem[0];
}

void snapshots_prepare_poll(const Snapshots *snapshots, struct pollfd fds[SNAPSHOTS_FDS]) {
    fds[0] = (struct pollfd){.fd = snapshots->inotify_fd, .events = POLLIN};
    fds[1] = (struct pollfd){.fd = snapshots->mounts_fd, .events = POLLPRI};
}

void snapshots_handle_poll(Snapshots *snapshots, const struct pollfd fds[SNAPSHOTS_FDS]) {
    char events[4096];
    while (fds[0].revents && read(snapshots->inotify_fd, events, sizeof events) > 0)
        continue;
    snapshots->load_due |= fds[0].revents || fds[1].revents;
}

void snapshots_recheck(Snapshots *snapshots) {
    snapshots->load_due = true;
}

void snapshots_recheck_server(Snapshots *snapshots) {
    snapshots->server_in_question = !snapshots->cpu_only;
}

Status snapshots_update(Snapshots *snapshots, bool may_warm, SnapshotsNews *news, Error *error) {
    static const TaskType warming = {warm, release};
    *news = (SnapshotsNews){0};
    if (task_ended(snapshots->loading, error)) {
        TRY(error->status);
        ViewJob *job = task_job(snapshots->loading);
        snapshots->watcher = job->watcher;
        if (job->view) {
            view_close(snapshots->view);
            snapshots->view = view_retain(job->view);
            news->changed = true;
            snapshots->warm_due = !snapshots->cpu_only && job->view->count;
        }
        task_drop(&snapshots->loading);
        // A server that ends removes its socket.
        snapshots_recheck_server(snapshots);
    }
    if (task_ended(snapshots->warming, error)) {
        TRY(error->status);
        const ViewJob *job = task_job(snapshots->warming);
        news->warmed = job->warms;
        news->moved = job->moved;
        task_drop(&snapshots->warming);
    }
    pthread_mutex_lock(&snapshots->lock);
    memcpy(news->notice, snapshots->notice, sizeof news->notice);
    snapshots->notice[0] = '\0';
    pthread_mutex_unlock(&snapshots->lock);
    news->current = !snapshots->load_due && !snapshots->loading;
    if (snapshots->load_due && !snapshots->loading)
        TRY(start_loading(snapshots, error));
    if (!(snapshots->warm_due || snapshots->server_in_question) || snapshots->warming || !may_warm)
        return STATUS_OK;
    Status status = start(snapshots, &warming, &snapshots->warming, error);
    snapshots->warm_due = snapshots->server_in_question = false;
    return status;
}
