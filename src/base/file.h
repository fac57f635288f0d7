// System calls with their loops and limits dealt with. `name` is for messages.
#pragma once

#include <dirent.h>

#include "base/buffer.h"

Status file_write_all(int fd, const void *data, size_t size, const char *name, Error *error);

// Appends all that is left to read.
Status file_read_all(int fd, Buffer *out, const char *name, Error *error);

// Appends a whole file. STATUS_NOT_FOUND if there is none.
Status file_read(const char *path, Buffer *out, Error *error);

// openat() with O_CLOEXEC. Reading leaves the access time alone, where the kernel allows that: for the file's owner and
// for root. -1 and errno on failure.
int file_open_at(int folder, const char *name, int flags);

// file_open_at() for a path of any length, beyond PATH_MAX too. -1 and errno on failure.
int file_open_long(const char *path, int flags);

// opendir() by way of file_open_long().
DIR *file_open_folder(const char *path);

// Creates the missing folders above `path`, with mode 0700.
Status file_make_parents(const char *path, Error *error);

// Closes `*fd` unless it is negative, and sets it to -1.
void file_close(int *fd);

// Raises the limit on open files as far as the process may, and returns it.
uint64_t file_raise_descriptor_limit(void);

// The path of this program. To free().
Status file_executable(char **path, Error *error);

// The path of one of the program's own modules or helpers: lib/warpfind/NAME beside the executable's folder. To free().
Status file_companion(const char *name, char **path, Error *error);

// Appends the home folder: $HOME, else the password database's.
Status file_append_home(Buffer *out, Error *error);

typedef enum { XDG_CONFIG, XDG_DATA, XDG_STATE } XdgFolder;

// Appends that base folder of the XDG specification, a slash and `name`. STATUS_NOT_FOUND without a home folder.
Status file_append_xdg(Buffer *out, XdgFolder folder, const char *name, Error *error);

// Appends `path` as an absolute one: with a leading ~ or ~user expanded, links resolved as far as it exists, and no
// empty, `.` or `..` component.
Status file_append_resolved(Buffer *out, const char *path, Error *error);

// Whether the absolute `path` is `folder` or lies beneath it.
bool file_is_within(const char *path, const char *folder);
