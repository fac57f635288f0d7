// Rows from a shared server as small snapshots in memory, so that whatever reads files can work on them, in the
// caller's process and with the caller's rights. Internal to src/search/.
#pragma once

#include "search/row.h"

typedef struct {
    Hit *hits; // one for each row, in their order
    Snapshot **snapshots;
    size_t snapshot_count;
} RowExtract;

// The path of a member's archive, which is not NUL-terminated.
Text extract_archive_path(const Row *member);

// The rows have their values. Free the extract after a failure too.
Status extract_make(const Row *rows, size_t count, RowExtract *extract, Error *error);
void extract_free(RowExtract *extract);
