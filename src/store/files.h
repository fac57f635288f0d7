// The names of the store's files, and the steps that change them safely.
#pragma once

#include <limits.h>

#include "store/view.h"

typedef enum {
    FILE_SNAPSHOT,      // ID.snapshot
    FILE_OVERLAY,       // ID.overlay
    FILE_RECORD_BACKUP, // ID.spare: a copy of the root's record, read only if the snapshot is damaged
    FILE_OUTCOME,       // ID.outcome: how its last refresh ended
    FILE_CHECKPOINT,    // ID.resume: how far a crawl has come; there need be no snapshot yet
    FILE_HISTORY,       // history/ID.GENERATION.snapshot
    FILE_TEMPORARY,
} FileKind;

#define FILES_HISTORY "history"

enum { FILES_GROUP_FOLDER_MODE = 02750 };

// Longer than the kernel takes, so that a path cut short names no other file.
typedef struct {
    char text[PATH_MAX + 1];
} FilePath;

FilePath files_path(const char *store, const char *name);

// Of a snapshot, an overlay or a record backup.
FilePath files_root_path(const char *store, const char *id, FileKind kind);
FilePath files_history_path(const char *store, const char *id, uint64_t generation);

typedef struct {
    FileKind kind;
    char id[ROOT_ID_SIZE]; // for a temporary file, the random part of its name
    uint64_t generation;
} StoreFile;

FilePath files_path_of(const char *store, const StoreFile *file);

// Zero-initialise it, and free() `files`.
typedef struct {
    StoreFile *files; // by id, then kind, then newest first
    size_t count;
    size_t capacity;
} FileList;

// Adds the files of the store itself, or of its history. Files with other names are none of the store's business. A
// missing folder is an empty one. An overlay that is only in memory is listed too.
Status files_list(const char *store, FileList *list, Error *error);
Status files_list_history(const char *store, FileList *list, Error *error);

// The first file with this id, or NULL.
const StoreFile *files_first_of(const FileList *list, const char *id);

// True also if that cannot be told.
bool files_hold_snapshot(const char *store);

bool files_has(const FileList *list, const char *id, FileKind kind);

// Opens the file that readers use, which for an overlay is the one in memory if there is one. -1 and errno on failure.
int files_open_current(const char *store, const char *id, FileKind kind, int flags, FilePath *path);

// The same as a snapshot.
Status files_open_snapshot(const char *store, const char *id, FileKind kind, Snapshot **snapshot, Error *error);

// Removes a root's overlay, from the store and from memory; or only from memory.
Status files_remove_overlay(const char *store, const char *id, Error *error);
Status files_remove_live_overlay(const char *store, const char *id, Error *error);

// Waits for the lock under which files are renamed and removed. It is meant to be held for a moment, so after some
// seconds this gives up, and names the holder.
Status files_lock(const char *store, int *lock, Error *error);

// Whether root owns the folder and has given it the mode 2750, which asks for files that its group can read.
bool files_are_for_group(const char *folder);

// Lets the group read a new file, if the store asks for that. False and errno on failure.
bool files_lend_to_group(const char *store, int fd);

// Creates a temporary file, under files_lock(). It stays locked while it is open, which tells it from a leftover.
Status files_create_temporary(const char *store, FilePath *path, int *fd, Error *error);

// Puts a small file in place in one step, under files_lock().
Status files_replace(const char *store, const char *path, Text contents, Error *error);

// Appends a checksum of the contents; and takes it off again, unless it is wrong.
void files_seal(Buffer *contents);
bool files_unseal(Text *contents);

Status files_sync(int fd, const char *path, Error *error);
Status files_sync_folder(const char *folder, Error *error);
Status files_rename(const char *from, const char *to, Error *error);

// A file that is not there counts as removed.
Status files_remove(const char *path, Error *error);

// Whether a failure to open or read a snapshot is the file's fault, and not a newer format or a lack of resources.
bool files_is_damage(Status status, const Error *error);

// STATUS_DAMAGED if an overlay is named as a snapshot, or the reverse.
Status files_check_kind(const Snapshot *snapshot, FileKind kind, Error *error);

// Checks the checksum of every page.
Status files_check_pages(const Snapshot *snapshot, Error *error);

static inline bool files_same_id(const SnapshotId *a, const SnapshotId *b) {
    return memcmp(a, b, sizeof *a) == 0;
}
