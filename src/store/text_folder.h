// ID.text, the folder that holds a root's stored text: a catalog for its snapshot, one for its overlay, and segments.
#pragma once

#include "store/files.h"

FilePath text_folder_path(const char *store, const char *id);
FilePath text_folder_catalog(const char *store, const char *id, bool of_overlay);

// The file that an update locks.
FilePath text_folder_lock(const char *store, const char *id);

// Changes whenever a catalog does. 0 if there is none.
uint64_t text_folder_stamp(const char *store, const char *id);

// Removes the files for which `keeps`, which may be NULL, is false. With NULL the folder goes too. It need not exist.
Status text_folder_clear(const char *store, const char *id, bool (*keeps)(void *context, const char *name),
                         void *context, Error *error);

// Removes the folders of roots that have no snapshot in `list`.
Status text_folder_tidy(const char *store, const FileList *list, Error *error);
