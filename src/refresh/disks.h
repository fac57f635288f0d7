// Which of the mounts below a root become roots of their own. All is decided from the mount table and the inventory.
#pragma once

#include "store/inventory.h"

// Whether the root's excludes drop `path`, which lies within it, or a folder on the way there.
Status disks_is_excluded(const RootRecord *root, const char *path, bool *excluded, Error *error);

// Why a mount below the root `top` does not become a root. NULL if it may.
Status disks_refusal(const Inventory *inventory, const RootRecord *top, const Mount *mount, const char **reason,
                     Error *error);

// Whether `root` leaves out a folder because the root `other` has its files. The folder's path replaces `folder`.
bool disks_find_yielded(Buffer *folder, const MountTable *mounts, const RootRecord *root, const KnownRoot *other);

// The mounts below a folder, to free(), in the order to consider them: of two mounts of one drive, the one that shows
// more of it first, and then the earlier.
Status disks_list(const MountTable *mounts, const char *folder, const Mount ***list, size_t *count, Error *error);
