// Which drive holds a folder, and whether it is still there.
#pragma once

#include "fs/mounts.h"

// What can tell one file system from another, best first. Which of these can be had depends on the kernel, the user and
// udev, so a drive keeps all that were ever seen, and two are compared by the best mark that both have.
typedef enum {
    MARK_UUID,     // from the kernel
    MARK_FSID,     // from statfs(), on file systems that derive it from their UUID
    MARK_UDEV,     // its name in /dev/disk/by-uuid
    MARK_SOURCE,   // a hash of what a network or FUSE mount names as its source
    MARK_CAPACITY, // of a disk that has nothing better
    MARK_TYPE,     // always known
    // These two tell no drives apart.
    MARK_BOOT,  // the boot in which a memory file system was seen; its other marks hold no longer than that
    MARK_PLACE, // a hash of the folder's path from the top of its file system, which is the same through any mount
    MARK_COUNT,
} DriveMark;

enum { DRIVE_MARK_SIZE = 48 };

typedef struct {
    char marks[MARK_COUNT][DRIVE_MARK_SIZE]; // empty where unknown
    size_t mount_length;                     // of the path of the mount that holds the folder; 0 if unknown
    bool mount_point;                        // the folder is the top of a mount
} Drive;

// A mark's key in a snapshot's metadata.
const char *drive_mark_key(DriveMark mark);

// The best mark that is known.
const char *drive_name(const Drive *drive);

bool drive_same(const Drive *a, const Drive *b);

// Adds the marks that only `earlier`, the same drive, has.
void drive_remember(Drive *drive, const Drive *earlier);

// Finds the drive of a real, absolute path. Never touches a network or FUSE mount. 0, or errno if there is no folder.
int drive_identify(const MountTable *mounts, const char *path, Drive *drive);

typedef enum {
    DRIVE_PRESENT,
    DRIVE_MISSING,
    DRIVE_UNMOUNTED,
    DRIVE_REPLACED,
    DRIVE_SILENT,
    DRIVE_LOCKED,    // it is, or may lie in, an encrypted folder whose key is not loaded
    DRIVE_AMBIGUOUS, // two known drives fit the marks that can be had here; drive_presence() never says so
} DrivePresence;

// Whether `path` is still a folder on `known`. Takes a few system calls on a local disk, and none elsewhere.
DrivePresence drive_presence(const MountTable *mounts, const char *path, const Drive *known);

// Whether the folder is encrypted with fscrypt, and its key is not loaded.
bool drive_is_locked(const char *path);

// Why a root is offline, as in "it is missing".
const char *drive_presence_text(DrivePresence presence);

// Opens a folder on a network, FUSE or automounted file system in a child process, and waits a few seconds at most.
// Gives DRIVE_PRESENT, DRIVE_MISSING or DRIVE_SILENT.
DrivePresence drive_knock(const char *path, const Cancel *cancel);

// Whether the disk of a mount was pulled out while it was mounted. False where sysfs does not say. Takes NULL.
bool drive_was_pulled(const Mount *mount);

// Tells the drives of this machine apart for as long as they are mounted. The partitions of a disk are one. Takes NULL.
uint64_t drive_device(const Mount *mount);

// Whether the open folder lies in a btrfs snapshot. `read_only` may be NULL.
bool drive_is_snapshot(int folder, bool *read_only);
