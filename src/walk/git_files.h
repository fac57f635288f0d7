// Finds and reads the files that say what git ignores. Any of them may be a stranger's, so only regular files are
// opened, and only up to a limit.
#pragma once

#include "base/buffer.h"

enum { GIT_FILE_LIMIT = 256 << 10 };

// What git's configuration says. Zero-initialise it.
typedef struct {
    Buffer excludes_file; // core.excludesFile
    bool ignore_case;     // core.ignoreCase
} GitSettings;

// Appends a file at `path` from the folder `fd`, and a newline. A missing or unreadable one is empty. Of one beyond the
// limit it appends the lines that fit, and sets `*cut`. It fails only for a lack of memory or descriptors.
Status git_files_read(int fd, const char *path, bool follow_link, Buffer *out, bool *cut, Error *error);

// Replaces the settings with those of the system and the user.
Status git_files_read_settings(GitSettings *settings, Error *error);

// For the work tree whose top folder is `fd`: appends the user's global ignore file and then info/exclude.
Status git_files_read_work_tree(int fd, const GitSettings *user, Buffer *patterns, bool *ignore_case, bool *cut,
                                Error *error);
