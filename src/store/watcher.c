// The claim is a lock of an open file description, which `status` can test without taking it. The state is one small
// record in the same file, with a checksum that shows a read torn by a write. The lock lies beyond the record,
// since on SMB it keeps others from reading.
#include "store/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/quote.h"
#include "store/files.h"
#include "store/lock.h"
#include "store/store.h"

#define WATCHER_FILE "watch.lock"

enum { READ_ATTEMPTS = 8, LOCKED_FROM = 1 << 16 };

typedef struct {
    uint64_t checksum;
    WatcherState state;
} Sealed;

Status watcher_state_claim(const char *store, int *claim, Error *error) {
    *claim = -1;
    TRY(store_create(store, error));
    TRY(lock_open(store, WATCHER_FILE, claim, error));
    Status status = STATUS_OK;
    if (fcntl(*claim, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = LOCKED_FROM}) == 0)
        status = watcher_state_write(*claim, &(WatcherState){0}, error);
    else if (errno == EAGAIN || errno == EACCES)
        status = error_set(error, STATUS_BUSY, "another process already watches the store %s%s", quoted(store).text,
                           store_may_be_shared(store) ? "; if it runs on another host, " LOCK_ADVICE : "");
    else
        status = lock_refused(store, errno, error);
    if (status != STATUS_OK)
        file_close(claim);
    return status;
}

Status watcher_state_check(const char *store, int claim, Error *error) {
    struct stat held = {0};
    struct stat named;
    if (fstat(claim, &held) == 0 && held.st_nlink == 0)
        return error_set(error, STATUS_NOT_FOUND, "the store %s has been removed", quoted(store).text);
    bool found = stat(files_path(store, WATCHER_FILE).text, &named) == 0;
    if (found ? named.st_ino != held.st_ino || named.st_dev != held.st_dev : errno == ENOENT)
        return error_set(error, STATUS_FAILED,
                         "the store %s has been moved; start `warpfind watch` again on its new place",
                         quoted(store).text);
    return STATUS_OK;
}

Status watcher_state_write(int claim, const WatcherState *state, Error *error) {
    Sealed sealed = {.state = *state};
    sealed.state.pid = getpid();
    sealed.checksum = XXH3_64bits(&sealed.state, sizeof sealed.state);
    ssize_t written = pwrite(claim, &sealed, sizeof sealed, 0);
    if (written != sizeof sealed)
        return error_system(error, written < 0 ? errno : ENOSPC, "cannot write the watcher's state");
    return STATUS_OK;
}

Status watcher_state_read(const char *store, WatcherState *state, Error *error) {
    *state = (WatcherState){0};
    FilePath path = files_path(store, WATCHER_FILE);
    int fd = open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT ? STATUS_OK : error_system(error, errno, "cannot open %s", quoted(path.text).text);
    struct flock holder = {.l_type = F_RDLCK};
    bool running = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    for (int attempt = 0; running && attempt < READ_ATTEMPTS && state->pid == 0; attempt++) {
        Sealed sealed;
        if (pread(fd, &sealed, sizeof sealed, 0) == sizeof sealed &&
            sealed.checksum == XXH3_64bits(&sealed.state, sizeof sealed.state))
            *state = sealed.state;
    }
    state->running = running;
    state->method[sizeof state->method - 1] = '\0';
    state->problem[sizeof state->problem - 1] = '\0';
    close(fd);
    return STATUS_OK;
}
