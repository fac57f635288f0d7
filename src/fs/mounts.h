// The mount table, read from mountinfo, so that a mount can be judged without touching it.
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

typedef enum {
    MOUNT_DISK,
    MOUNT_PSEUDO,
    MOUNT_MEMORY,
    MOUNT_LAYERED, // overlayfs, and the package images that are mounted in numbers
    MOUNT_SNAPSHOT,
    MOUNT_NETWORK,
    MOUNT_FUSE,
    MOUNT_AUTOMATIC, // an automounter's trigger
} MountKind;

typedef struct Mount {
    const char *path;   // where it is mounted
    const char *inside; // the folder of its file system that shows there
    const char *type;
    const char *source;
    const char *options; // of the file system
    uint64_t device;
    uint32_t id;
    uint32_t parent_id;
    const struct Mount *parent; // NULL for the first
    MountKind kind;
    bool no_access_times; // reading a file does not update its access time
} Mount;

// Zero-initialise it. It includes mounts that others cover; mounts_holding() never gives one of those.
typedef struct {
    Mount *mounts;
    size_t count;
    Buffer text;
} MountTable;

// Reads this process's table. Without /proc it is empty.
Status mounts_read(MountTable *table, Error *error);

// The same from the text of a mountinfo file.
Status mounts_parse(Text mountinfo, MountTable *table, Error *error);

void mounts_free(MountTable *table);

// The mount that a real, absolute path leads to, or NULL if the table does not say.
const Mount *mounts_holding(const MountTable *table, const char *path);

// Whether any call on a path in this mount may wait for a server or a daemon, its own or that of a mount above it.
// Takes NULL.
bool mount_may_hang(const Mount *mount);

// Appends the path that `path`, which the mount holds, has from the top of its file system.
void mount_append_inside(Buffer *out, const Mount *mount, const char *path);

// Appends the path at which the folder `path` shows again through `other`, a mount of the same file system. False if it
// does not show there.
bool mounts_append_alias(Buffer *out, const MountTable *table, const char *path, const Mount *other);

// Whether it shows a whole btrfs subvolume.
bool mount_is_subvolume(const Mount *mount);

// As in "a network file system".
const char *mount_kind_text(MountKind kind);
