// The names that are clutter wherever they stand: on a disk, in an archive or in an imported list.
#pragma once

#include "base/buffer.h"
#include "index-format/layout.h"

static inline bool name_is_clutter(Text name, bool is_folder) {
    if (name.size && name.data[0] == '.')
        return true;
    return is_folder && (text_equal(name, text_of("node_modules")) || text_equal(name, text_of("__pycache__")));
}
