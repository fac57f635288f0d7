#include "tests/gpu/sample.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/file.h"
#include "index-format/checksum.h"
#include "tests/support/testing.h"

Snapshot *sample_alter(const Snapshot *snapshot, Section section, size_t offset, const void *bytes, size_t size,
                       bool reseal) {
    Error error;
    size_t file_size = snapshot->header.file_size;
    char *file = malloc(file_size);
    REQUIRE(file && offset + size <= snapshot_section_size(snapshot, section));
    memcpy(file, snapshot->map, file_size);
    if (reseal)
        memcpy(file + snapshot->sections[section].offset + offset, bytes, size);
    SnapshotHeader *header = (SnapshotHeader *)file;
    header->id.bytes[0]++;
    header->checksum = checksum_header(header);
    uint64_t *checksums = (uint64_t *)(file + header->checksums_offset);
    for (uint64_t page = 1; page < header->checksums_offset / SNAPSHOT_PAGE; page++)
        checksums[page - 1] = checksum_page(checksum_function(), &header->id, page, file + page * SNAPSHOT_PAGE);
    memcpy(file + snapshot->sections[section].offset + offset, bytes, size);
    int fd = memfd_create("altered", MFD_CLOEXEC);
    REQUIRE(fd >= 0);
    REQUIRE_OK(file_write_all(fd, file, file_size, "altered", &error));
    free(file);
    Snapshot *altered = NULL;
    REQUIRE_OK(snapshot_open_fd(fd, "sample", &altered, &error));
    return altered;
}
