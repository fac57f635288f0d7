// The formats and compressions that are read.
#pragma once

// A libarchive reader that knows them, or NULL without memory.
struct archive *formats_new_archive(void);
