#include "archive/unpack/formats.h"

#include <archive.h>

#include "base/portable.h"

typedef int Enable(struct archive *archive);

// One by one, because the library's full set reads plain text as mtree.
static Enable *const formats[] = {
    archive_read_support_format_7zip, archive_read_support_format_ar,      archive_read_support_format_cab,
    archive_read_support_format_cpio, archive_read_support_format_iso9660, archive_read_support_format_lha,
    archive_read_support_format_rar,  archive_read_support_format_rar5,    archive_read_support_format_tar,
    archive_read_support_format_zip,
};

// Without lzop, lrzip and grzip, which some or all builds of the library hand to another program.
static Enable *const filters[] = {
    archive_read_support_filter_bzip2, archive_read_support_filter_compress, archive_read_support_filter_gzip,
    archive_read_support_filter_lz4,   archive_read_support_filter_lzip,     archive_read_support_filter_lzma,
    archive_read_support_filter_rpm,   archive_read_support_filter_xz,       archive_read_support_filter_zstd,
};

// A filter that would run a program says so with a warning, but only once it is enabled, so it is tried on a spare.
struct archive *formats_new_archive(void) {
    struct archive *archive = archive_read_new(), *spare = archive_read_new();
    bool usable = archive && spare;
    for (size_t i = 0; usable && i < COUNT_OF(filters); i++) {
        if (filters[i](spare) == ARCHIVE_OK)
            usable = filters[i](archive) == ARCHIVE_OK;
    }
    for (size_t i = 0; usable && i < COUNT_OF(formats); i++)
        usable = formats[i](archive) != ARCHIVE_FATAL;
    archive_read_free(spare);
    if (usable)
        return archive;
    archive_read_free(archive);
    return NULL;
}
