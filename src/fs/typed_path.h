// Following the symbolic links in a path that the user typed, without the risk of a dead mount.
#pragma once

#include "base/buffer.h"

// Appends where the absolute path of a folder leads, with a closing slash. Links on a network or FUSE mount are not
// read, unless the home folder is on it too. False if it passes through no link.
bool typed_path_follow(const char *folder, Buffer *out);
