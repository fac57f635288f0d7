// The locks of a store, all taken with flock(). Release one with file_close().
#pragma once

#include "base/buffer.h"

#define LOCK_OF_RUNS "lock"
#define LOCK_OF_PUBLISHING "publish.lock"
#define LOCK_OF_SERVER "server.lock"

// For a store whose file system lacks something.
#define LOCK_ADVICE "put the store on a local disk of this machine, with --store DIR or $WARPFIND_STORE"

// Opens one of the store's lock files, without locking it.
Status lock_open(const char *store, const char *name, int *fd, Error *error);

// Explains the errno of a failed call to lock a file.
Status lock_refused(const char *store, int code, Error *error);

// Waits up to `patience_ms`, or less for a holder that is stopped. Then STATUS_BUSY, with a message that is only a name
// for the holder. A signal gives STATUS_CANCELLED.
Status lock_take(const char *store, const char *name, int patience_ms, int *lock, Error *error);

typedef struct {
    bool held;
    int32_t pid;   // 0 if it is unknown, as on another host
    bool stopped;  // by a signal or a debugger
    int64_t since; // for LOCK_OF_RUNS, in Unix seconds
    char name[96]; // as in "process 123 (warpfind), which is stopped"
} LockHolder;

// Takes the lock for an instant if it is free.
LockHolder lock_holder(const char *store, const char *name);
