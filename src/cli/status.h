// What `status` finds out, and its two ways of showing it.
#pragma once

#include "cli/output.h"
#include "engine/gpu/probe.h"
#include "engine/remote/protocol.h"
#include "store/inventory.h"
#include "store/watcher.h"

typedef struct {
    const KnownRoot *known;
    const Snapshot *notes; // the overlay if there is one, else the snapshot; NULL for a damaged root
    int64_t entries;       // these four are VALUE_UNKNOWN for a damaged root
    int64_t crawled;
    int64_t age;
    int64_t size;
    uint64_t unreadable;
    uint64_t skipped;
    uint64_t history_count;
    uint64_t history_size;
} RootStatus;

typedef struct {
    const char *store;
    RootStatus *roots;
    size_t root_count;
    WatcherState watcher;
    Status server_result; // STATUS_NOT_FOUND if none runs
    ServerStatus server;
    Error server_error;
    Status gpu_result;
    GpuProbe gpu;
    Error gpu_error;
} StoreStatus;

// Without `all`, long lists of what was skipped are cut short.
void status_append_text(Output *output, const StoreStatus *status, bool all);

void status_append_json(Buffer *out, const StoreStatus *status);
