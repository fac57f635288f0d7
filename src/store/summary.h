// The state of a store, its watcher, its server and the GPU, as `status` reports it.
#pragma once

#include "engine/gpu/probe.h"
#include "engine/remote/protocol.h"
#include "store/inventory.h"
#include "store/lock.h"
#include "store/outcome.h"
#include "store/outside_links.h"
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
    Outcome outcome;  // `running_since` is set only while that refresh runs
    const char *move; // advice for a root that seems to have moved, or NULL
    OutsideLinks links;
    struct TextSummary *text; // see text/summary.h; NULL until that adds it
} RootStatus;

// A crawl that has a checkpoint: it is running, or was interrupted.
typedef struct {
    const char *path;
    uint64_t entries;
} SavedCrawl;

typedef struct {
    const char *store;
    Inventory inventory;
    RootStatus *roots;
    size_t root_count;
    LockHolder run;
    SavedCrawl *saved;
    size_t saved_count;
    WatcherState watcher;
    Status server_result; // STATUS_NOT_FOUND if none runs
    ServerStatus server;
    Error server_error;
    Status gpu_result;
    GpuProbe gpu;
    Error gpu_error;
} StoreStatus;

typedef enum {
    SUMMARY_BRIEF, // no links, server or GPU
    SUMMARY_USUAL,
    SUMMARY_THOROUGH, // as for outside_links_find()
} SummaryDepth;

// summary_free() takes `found` even after a failure.
Status summary_read(const char *store, const GpuOptions *gpu, SummaryDepth depth, StoreStatus *found, Error *error);
void summary_free(StoreStatus *found);
