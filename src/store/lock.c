// flock() has no time limit, so a timer's signal interrupts it. The holder comes from /proc/locks and not from the lock
// file, which therefore costs no write, and cannot name a process that has gone.
#include "store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "store/files.h"

enum { TICK_MS = 250, STOPPED_PATIENCE_MS = 2000 };

static _Thread_local volatile sig_atomic_t ticked;

Status lock_open(const char *store, const char *name, int *fd, Error *error) {
    FilePath path = files_path(store, name);
    *fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    return *fd >= 0 ? STATUS_OK : error_system(error, errno, "cannot open %s", quoted(path.text).text);
}

Status lock_refused(const char *store, int code, Error *error) {
    error_system(error, code, "cannot lock the store %s", quoted(store).text);
    return error_set(error, STATUS_FAILED, "%s; its file system may have no locks, so " LOCK_ADVICE, error->message);
}

// A line reads "1: FLOCK  ADVISORY  WRITE 123 fe:00:4567 0 EOF". Its device is not always the one that stat() gives.
static int32_t find_pid(uint64_t inode) {
    Buffer table = {0};
    Error ignored;
    char wanted[32];
    snprintf(wanted, sizeof wanted, ":%" PRIu64 " ", inode);
    int32_t pid = 0;
    char *rest = file_read("/proc/locks", &table, &ignored) == STATUS_OK ? (char *)buffer_string(&table) : NULL;
    for (const char *line; pid <= 0 && (line = strsep(&rest, "\n"));) {
        const char *mode = strstr(line, " WRITE ");
        if (mode && strstr(line, ": FLOCK") && strstr(mode, wanted))
            pid = (int32_t)strtol(mode + strlen(" WRITE "), NULL, 10);
    }
    buffer_free(&table);
    return pid > 0 ? pid : 0;
}

static LockHolder describe_holder(int fd) {
    LockHolder holder = {.held = true, .name = "a process of another host or container"};
    struct stat facts;
    if (fstat(fd, &facts) != 0)
        return holder;
    holder.since = facts.st_mtime;
    holder.pid = find_pid(facts.st_ino);
    if (!holder.pid)
        return holder;
    char path[32];
    snprintf(path, sizeof path, "/proc/%" PRId32 "/stat", holder.pid);
    Buffer state = {0};
    Error ignored;
    file_read(path, &state, &ignored);
    // It starts "123 (name) T".
    const char *start = strchr(buffer_string(&state), '(');
    const char *end = strrchr(buffer_string(&state), ')');
    bool named = start && end > start && end[1] && !quote_needed((Text){start, (size_t)(end - start)});
    holder.stopped = named && (end[2] == 'T' || end[2] == 't');
    snprintf(holder.name, sizeof holder.name, "process %" PRId32 "%s%.*s%s", holder.pid, named ? " " : "",
             named ? (int)min_u64((size_t)(end + 1 - start), 20) : 0, named ? start : "",
             holder.stopped ? ", which is stopped" : "");
    buffer_free(&state);
    return holder;
}

static void tick(int number) {
    (void)number;
    ticked = 1;
}

// From now on this thread's system calls are interrupted at each tick.
static bool start_ticks(int period_ms, timer_t *timer, sigset_t *earlier_mask) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN, ._sigev_un._tid = gettid()};
    if (timer_create(CLOCK_MONOTONIC, &event, timer) != 0)
        return false;
    sigset_t ticks;
    sigemptyset(&ticks);
    sigaddset(&ticks, SIGRTMIN);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = tick}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &ticks, earlier_mask);
    struct timespec period = {0, period_ms * 1000000L};
    timer_settime(*timer, 0, &(struct itimerspec){period, period}, NULL);
    return true;
}

// 0 or errno, which is EWOULDBLOCK when the time is up, and EINTR for a signal other than the timer's.
static int await_lock(int fd, int patience_ms) {
    timer_t timer;
    sigset_t earlier_mask;
    if (!start_ticks(patience_ms < TICK_MS ? patience_ms : TICK_MS, &timer, &earlier_mask))
        return EWOULDBLOCK;
    double start = clock_ms();
    int code = 0;
    for (ticked = 0; !code && flock(fd, LOCK_EX) != 0; ticked = 0) {
        double waited = clock_ms() - start;
        if (errno != EINTR || !ticked)
            code = errno;
        else if (waited >= patience_ms || (waited >= STOPPED_PATIENCE_MS && describe_holder(fd).stopped))
            code = EWOULDBLOCK;
    }
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &earlier_mask, NULL);
    return code;
}

// The second is how SMB says it.
static bool is_taken(int code) {
    return code == EWOULDBLOCK || code == EACCES;
}

Status lock_take(const char *store, const char *name, int patience_ms, int *lock, Error *error) {
    TRY(lock_open(store, name, lock, error));
    int code = flock(*lock, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (is_taken(code) && patience_ms > 0)
        code = await_lock(*lock, patience_ms);
    if (code == 0)
        return STATUS_OK;
    if (is_taken(code))
        error_set(error, STATUS_BUSY, "%s", describe_holder(*lock).name);
    else if (code == EINTR)
        error_cancelled(error);
    else
        lock_refused(store, code, error);
    file_close(lock);
    return error->status;
}

LockHolder lock_holder(const char *store, const char *name) {
    LockHolder holder = {0};
    int fd = open(files_path(store, name).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && is_taken(errno))
        holder = describe_holder(fd);
    file_close(&fd);
    return holder;
}
