// Makes a snapshot of a list of files, in two steps: reading leaves nothing to clear up, and publishing does.
#pragma once

#include "base/cancel.h"
#include "base/scratch.h"
#include "import/list.h"

typedef struct {
    const char *file; // or "-" for standard input
    const char *base; // where relative paths start, or NULL for the list's folder
    ListOptions list; // its fd, name, base and owners are ignored
    int64_t keep;     // days of history, or -1 for as many as the import that it replaces kept
    ScratchLimits limits;
} ImportRequest;

typedef struct Import Import;

// Appends to `warnings` a line for each kind of guess. On failure too, the caller frees the import.
Status import_read(const ImportRequest *request, Import **result, Buffer *warnings, Error *error);

// Adds the snapshot to the store, in place of any import of that name.
Status import_publish(Import *import, const char *store, const char *name, const Cancel *cancel, uint32_t *entries,
                      Error *error);

// Takes NULL.
void import_free(Import *import);
