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

// Whether it ends as the first part of a split file does, such as x.7z.001. Its layout is that of the whole.
bool archive_name_is_first_part(Text name);
