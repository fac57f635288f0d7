// Reaches files by absolute paths of any length, and opens only regular ones. It keeps the last folder open, which
// makes a run of paths in path order cheap. One thread at a time. Each function returns 0 or errno.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"

// Zero-initialise it.
typedef struct {
    Buffer folder; // with its closing slash; empty if none is open
    int folder_fd;
    Buffer scratch;
    bool refuses_links; // a link among a path's folders gives ENOTDIR; change it only while no folder is open
} Opener;

// What opener_open() returns for anything but a regular file. No errno has this value.
enum { OPENER_NOT_REGULAR = -1 };

// Makes the folder of `path` the open one, and gives the last name.
int opener_enter(Opener *opener, Text path, const char **name);

// Whether anything is at the NUL-terminated `path`. It asks no server and triggers no automounter.
int opener_probe(Opener *opener, Text path);

// As lstat().
int opener_examine(Opener *opener, Text path, struct stat *facts);

// Opens a regular file for reading. A symbolic link is none.
int opener_open(Opener *opener, Text path, struct stat *facts, int *fd);

// Whether a failure says nothing about the file, because memory or descriptors have run out.
bool opener_is_exhausted(int code);

// Leaves it usable.
void opener_close(Opener *opener);
