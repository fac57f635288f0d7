// What a root or an import remembers about itself. It is kept in its snapshot's metadata.
#pragma once

#include "base/arena.h"
#include "fs/drive.h"
#include "store/view.h"

// The key of a snapshot's metadata that stands for `no_access_times`.
#define ROOT_NOATIME_KEY "noatime"

enum { KEEP_DEFAULT = 1, KEEP_MAX = 36500 };

typedef struct {
    const char *const *excludes;
    size_t exclude_count;
    const char *archive_charset; // or NULL
    uint32_t keep;               // days of history
    uint32_t jobs;               // requests in flight; 0 for what suits the mount
    uint32_t max_rate;           // requests a second; 0 for any
    bool archives;
    bool text;
    bool one_file_system;
    bool exclude_caches; // leave out folders that hold a CACHEDIR.TAG
    bool shared;         // record what decides access, so that a shared server may answer from it
} RootOptions;

// Zero-initialise it. Its strings are its own.
typedef struct {
    const char *path; // NULL for an import
    const char *name; // NULL for a root
    RootOptions options;
    Drive drive;
    const char *mount;    // where its drive was mounted, or NULL if that is not known
    bool discovered;      // a disk found below a folder that was indexed, and never named itself
    bool no_access_times; // at the last crawl its mount kept none
    uint64_t generation;  // counts refreshes or imports; a fold keeps it
    uint64_t acl_salt;    // see access_acl_key(); a secret, once the root is shared
    Arena strings;
} RootRecord;

Status root_read(const Snapshot *snapshot, RootRecord *record, Error *error);

// The same from metadata as root_append_metadata() makes it.
Status root_parse(Text metadata, RootRecord *record, Error *error);

// Appends the record as SnapshotLabel.metadata takes it. An overlay or a fold copies its base's metadata instead.
void root_append_metadata(Buffer *metadata, const RootRecord *record);

void root_free(RootRecord *record);

// A root's path or an import's name. It lasts as long as the snapshot.
const char *root_title(const Snapshot *snapshot);

// The id that a new root or import gets.
void root_make_id(const RootRecord *record, char id[ROOT_ID_SIZE]);
