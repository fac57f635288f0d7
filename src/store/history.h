// A root's earlier snapshots, for `diff`.
//
// Each refresh has a generation, and the first to replace its snapshot, be that a fold or the next refresh, links it
// into the history under that number. So the history holds crawls as they were, whatever a watcher did since, and a
// step that is repeated after a crash changes nothing. The previous snapshot is the newest of an earlier generation.
#pragma once

#include "store/files.h"
#include "store/root.h"

// Links the root's present snapshot into the history, unless its generation is there. The caller holds files_lock().
Status history_add(const char *store, const char *id, uint64_t generation, Error *error);

// Leaves the previous snapshot, and the last of each of the `keep` most recent days before that of `current`, which is
// fresh from a refresh. It never removes a file that it cannot open.
Status history_prune(const char *store, const char *id, const Snapshot *current, Error *error);

// The root's files, newest first.
Status history_list(const char *store, const char *id, FileList *list, Error *error);

// Raises `*generation` to that of the newest snapshot in the history.
Status history_last_generation(const char *store, const char *id, uint64_t *generation, Error *error);

// Returns `status`, the result of reading a file of the history. If that is damage, the message then says what to do.
Status history_explain(const char *file, Status status, Error *error);

// Opens the previous snapshot. NULL if there is none.
Status history_open_previous(const char *store, const StoreRoot *root, Snapshot **snapshot, Error *error);

// Opens the newest snapshot not crawled after `since`, which may be the present one, else the oldest.
Status history_open_since(const char *store, const StoreRoot *root, int64_t since, Snapshot **snapshot, Error *error);
