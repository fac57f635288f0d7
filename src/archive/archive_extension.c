#include "archive/archive_extension.h"

#include "base/text.h"

enum { EXTENSION_SIZE = 8 };
typedef char Extension[EXTENSION_SIZE];

// Each table is in byte order, for is_among().
static const Extension indexed[] = {
    "7z",   "aab",   "aar",  "apk", "appx", "cab",  "cb7",  "cbr",  "cbz",  "crx",  "docm",
    "docx", "dotx",  "ear",  "egg", "epub", "ipa",  "iso",  "jar",  "jmod", "kmz",  "msix",
    "npz",  "nupkg", "odg",  "odp", "ods",  "odt",  "oxt",  "potx", "pptm", "pptx", "pyz",
    "rar",  "udf",   "vsix", "war", "whl",  "xlsm", "xlsx", "xltx", "xpi",  "zip",  "zipx",
};
static const Extension sequential[] = {
    "a",   "ar",  "cbt", "cpgz", "cpio", "crate", "ddeb", "deb", "gem", "lha",  "lzh",  "pax",
    "rpm", "tar", "taz", "tbz",  "tbz2", "tgz",   "tlz",  "txz", "tz",  "tzst", "udeb",
};
// These count only after .tar or .cpio.
static const Extension compressions[] = {"bz2",  "grz", "gz", "lrz", "lz",  "lz4",
                                         "lzma", "lzo", "xz", "z",   "zst", "zstd"};
static const Extension compressible[] = {"cpio", "tar"};

// Cuts the extension off `name`, and gives it in lower case. False if there is none that could be in a table.
static bool take_extension(Text *name, Extension extension) {
    memset(extension, 0, EXTENSION_SIZE);
    for (size_t size = 0; size < EXTENSION_SIZE && size + 2 <= name->size; size++) {
        const char *dot = name->data + name->size - size - 1;
        if (*dot != '.')
            continue;
        for (size_t i = 0; i < size; i++)
            extension[i] = (char)ascii_fold((uint8_t)dot[i + 1]);
        name->size -= size + 1;
        return dot[-1] != '/';
    }
    return false;
}

static uint64_t as_number(const Extension extension) {
    uint64_t word;
    memcpy(&word, extension, sizeof word);
    return __builtin_bswap64(word);
}

// A binary search with no branch to mispredict, since a crawl asks about every file.
static bool is_among(const Extension extension, const Extension *table, size_t count) {
    uint64_t wanted = as_number(extension);
    for (; count > 1; count -= count / 2)
        table += as_number(table[count / 2]) <= wanted ? count / 2 : 0;
    return as_number(*table) == wanted;
}

// 7-Zip counts from 001, and `split -d` from 00 or 000.
static bool is_first_number(const Extension extension) {
    return extension[0] == '0' && (!strcmp(extension, "001") || !strcmp(extension, "000") || !strcmp(extension, "00"));
}

bool archive_name_is_first_part(Text name) {
    Extension extension;
    return take_extension(&name, extension) && is_first_number(extension);
}

ArchiveLayout archive_layout(Text name) {
    Extension extension;
    if (!take_extension(&name, extension) || (is_first_number(extension) && !take_extension(&name, extension)))
        return ARCHIVE_NONE;
    if (is_among(extension, indexed, COUNT_OF(indexed)))
        return ARCHIVE_INDEXED;
    if (is_among(extension, sequential, COUNT_OF(sequential)))
        return ARCHIVE_SEQUENTIAL;
    bool compressed = is_among(extension, compressions, COUNT_OF(compressions)) && take_extension(&name, extension) &&
                      is_among(extension, compressible, COUNT_OF(compressible));
    return compressed ? ARCHIVE_SEQUENTIAL : ARCHIVE_NONE;
}
