// `index --moved-from`: a root follows its files to another path or drive. For src/refresh/ only.
#pragma once

#include "refresh/run.h"

// Gives the root that `name` names the real path `path`, and the drive that is there now. It keeps its id, its options
// and its history. The caller crawls it.
Status move_root(RefreshRun *run, const char *name, const char *path, KnownRoot **moved, Error *error);
