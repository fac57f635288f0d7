#include "archive/unpack/diagnosis.h"

#include <archive.h>
#include <unistd.h>

enum {
    SECTOR = 2048,
    FIRST_DESCRIPTOR = 16, // of a disc image, in sectors
    MOST_DESCRIPTORS = 32,
    ZIP_END_SIZE = 22,
    ZIP_LONGEST_COMMENT = 0xffff,
    EMPTY_TAR_SIZE = 10240,
    LONGEST_TAR_PADDING = 1024 * 1024,
};

// False unless the archive has all these bytes, and can be read anywhere.
static bool peek(const UnpackReader *reader, uint64_t at, void *bytes, size_t size) {
    if (!reader->seekable || at > reader->input_size || size > reader->input_size - at)
        return false;
    if (!reader->outer)
        return pread(reader->job->fd, bytes, size, (off_t)at) == (ssize_t)size;
    memcpy(bytes, reader->input.data + at, size);
    return true;
}

static bool holds_at(const UnpackReader *reader, uint64_t at, const char *text) {
    char bytes[8];
    return peek(reader, at, bytes, strlen(text)) && memcmp(bytes, text, strlen(text)) == 0;
}

static int family(const UnpackReader *reader) {
    return reader->opened ? archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK : 0;
}

// The tar reader takes any two blocks of zeros for the end of an archive.
static bool is_plain_tar(const UnpackReader *reader) {
    return family(reader) == ARCHIVE_FORMAT_TAR && archive_filter_count(reader->archive) == 1;
}

static const char *explain_udf(const UnpackReader *reader, Text name) {
    (void)name;
    if (reader->headers && family(reader) != ARCHIVE_FORMAT_ISO9660)
        return NULL;
    for (uint64_t sector = FIRST_DESCRIPTOR; sector < FIRST_DESCRIPTOR + MOST_DESCRIPTORS; sector++) {
        if (holds_at(reader, sector * SECTOR + 1, "NSR02") || holds_at(reader, sector * SECTOR + 1, "NSR03"))
            return reader->headers ? "it is a UDF image, and only its ISO 9660 side, which may lack files, is read"
                                   : "it is a UDF image, which cannot be read; mount it, and index that";
    }
    return NULL;
}

// The last part has the directory, whose closing record gives the part's number.
static bool is_last_part_of_zip(const UnpackReader *reader) {
    static char tail[ZIP_END_SIZE + ZIP_LONGEST_COMMENT];
    // Few have a comment.
    for (size_t size = ZIP_END_SIZE;; size = sizeof tail) {
        size_t read = min_u64(size, reader->input_size);
        if (read < ZIP_END_SIZE || !peek(reader, reader->input_size - read, tail, read))
            return false;
        for (size_t comment = 0; comment <= read - ZIP_END_SIZE; comment++) {
            const uint8_t *end = (const uint8_t *)tail + read - ZIP_END_SIZE - comment;
            unsigned part = end[4] | (unsigned)end[5] << 8;
            if (memcmp(end, "PK\5\6", 4) == 0 && (end[20] | (size_t)end[21] << 8) == comment)
                return part != 0 && part != 0xffff;
        }
        if (size == sizeof tail)
            return false;
    }
}

static bool is_part_of_rar(const UnpackReader *reader) {
    uint8_t head[32];
    if (!holds_at(reader, 0, "Rar!\x1a\x07") || !peek(reader, 0, head, sizeof head))
        return false;
    if (head[6] == 0)
        return head[9] == 0x73 && head[10] & 1;
    // Version 5 has numbers of any length: the header's size, type and flags, perhaps a size, and the archive's flags.
    size_t at = 12;
    uint8_t low_bits[5] = {0};
    for (size_t i = 0; i < sizeof low_bits && at < sizeof head; i++) {
        low_bits[i] = head[at];
        while (at < sizeof head && head[at++] & 0x80) {
        }
    }
    return low_bits[1] == 1 && low_bits[3 + (low_bits[2] & 1)] & 1;
}

static bool is_part_of_cab(const UnpackReader *reader) {
    uint8_t flags = 0;
    return holds_at(reader, 0, "MSCF") && peek(reader, 30, &flags, 1) && flags & 3;
}

static const char *explain_split(const UnpackReader *reader, Text name) {
    bool may_be_zip = !reader->headers || family(reader) == ARCHIVE_FORMAT_ZIP;
    bool is_part = archive_name_is_first_part(name) && reader->flags & ~ENTRY_ENCRYPTED;
    if (is_part || (may_be_zip && is_last_part_of_zip(reader)) || is_part_of_rar(reader) || is_part_of_cab(reader))
        return "it is one part of a split archive, and the other parts are not read";
    return NULL;
}

static const char *explain_zeros(const UnpackReader *reader, Text name) {
    if (!is_plain_tar(reader) || reader->flags)
        return NULL;
    bool is_empty_tar = archive_layout(name) == ARCHIVE_SEQUENTIAL && reader->input_size <= EMPTY_TAR_SIZE;
    if (!reader->headers)
        return is_empty_tar ? NULL : "it starts with zeros in place of an archive, as an unfinished download may";
    uint64_t used = (uint64_t)archive_filter_bytes(reader->archive, 0);
    if (reader->seekable && reader->input_size - min_u64(used, reader->input_size) > LONGEST_TAR_PADDING)
        return "zeros end it long before the end of the file, as in an unfinished download";
    return NULL;
}

void diagnosis_explain(UnpackReader *reader, Text name) {
    static const char *(*const explainers[])(const UnpackReader *, Text) = {explain_udf, explain_split, explain_zeros};
    const char *reason = NULL;
    for (size_t i = 0; !reason && i < COUNT_OF(explainers); i++)
        reason = explainers[i](reader, name);
    if (!reason)
        return;
    reader->flags = (reader->flags & ENTRY_ENCRYPTED) | (reader->headers ? ENTRY_PARTIAL : ENTRY_UNREADABLE);
    reader->reason = reason_of(reason);
}
