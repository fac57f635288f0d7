// Which names are taken for archives. The helper compiles this too, for archives inside archives.
#pragma once

#include "base/buffer.h"

typedef enum {
    ARCHIVE_NONE,
    ARCHIVE_SEQUENTIAL, // read from start to end
    ARCHIVE_INDEXED,    // has a directory, so it is best read with seeks
} ArchiveLayout;

// By the extension of a name or path, in any case.
ArchiveLayout archive_layout(Text name);
