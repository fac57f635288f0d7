// Renaming a user's file: only the one that a snapshot describes, and never over another. Paths are absolute, and may
// be of any length.
#pragma once

#include "base/error.h"
#include "index-format/layout.h"

// What tells a file from one that has taken its place. A value may be VALUE_UNKNOWN.
typedef struct {
    EntryType type;
    int64_t inode;
    int64_t created;
    int64_t size; // this and `modified` do not count for a folder
    int64_t modified;
} FileIdentity;

// Fails unless `path` is still that file, unchanged. It follows no link at the end of the path.
Status move_check(const char *path, const FileIdentity *identity, Error *error);

// The error's `system` is EEXIST if something has the name `to`, and EXDEV if that is on another drive.
Status move_file(const char *from, const char *to, Error *error);
