// The desktop's trash, as the freedesktop.org specification lays it out. A file goes to the trash of its own drive, by
// a rename: nothing is ever copied or deleted.
#pragma once

#include "fs/mounts.h"

// Moves the file at an absolute path to the trash, and gives its path there, to free().
Status trash_put(const MountTable *mounts, const char *path, char **trashed, Error *error);

// Moves it back, unless something else has that path now.
Status trash_restore(const char *trashed, const char *path, Error *error);
