// A second copy of a root's record, from which `refresh` rebuilds a snapshot too damaged to say what it was of. A sound
// snapshot always speaks for itself.
#pragma once

#include "store/root.h"

// Writes it unless it is up to date. The caller holds files_lock(), and syncs the folder.
Status record_backup_write(const char *store, const char *id, const RootRecord *record, Error *error);

// The record's generation is 0.
Status record_backup_read(const char *store, const char *id, RootRecord *record, Error *error);
