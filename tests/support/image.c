#include "tests/support/image.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "builder/builder.h"
#include "index-format/checksum.h"
#include "index-format/entry.h"
#include "tests/support/testing.h"

Buffer image_make(void) {
    static const char *const stems[] = {"a.txt", "Café", "lib.so.", "IMG", "Straße.tar.gz", "x\xff", ".dot"};
    enum { ENTRIES = 150 };
    Error error;
    Builder *builder;
    REQUIRE_OK(builder_create(BUILDER_DERIVE, &builder, &error));
    BuilderInput *input = builder_input(builder);
    uint32_t nodes[ENTRIES];
    for (int i = 0; i < ENTRIES; i++) {
        char name[32] = "top";
        if (i)
            snprintf(name, sizeof name, "%s%d", stems[i % COUNT_OF(stems)], i % 20);
        EntryFacts facts = facts_unknown(i * 6 + 1 < ENTRIES ? TYPE_DIR : TYPE_FILE);
        facts.value[COLUMN_SIZE] = i % 9 ? (int64_t)i * i * i : VALUE_UNKNOWN;
        facts.value[COLUMN_MODIFIED] = (int64_t)(i - 20) * 40000000;
        facts.value[COLUMN_USER] = i % 3;
        REQUIRE_OK(builder_add(input, i ? nodes[(i - 1) / 6] : NO_ID, text_of(name), &facts, &nodes[i], &error));
    }
    builder_note(builder, (SnapshotNote){"skipped", "/r/top/x", "a reason"});
    SnapshotLabel label = {.root = "/r/top", .crawled = 1, .hidden = &(IdRange){3, 5}, .hidden_count = 1};
    SnapshotOutput output = {memfd_create("image", MFD_CLOEXEC), "image"};
    REQUIRE_OK(builder_finish(builder, &label, &output, NULL, &error));
    builder_destroy(builder);
    Buffer image = {0};
    REQUIRE_OK(file_read_all(output.fd, &image, "image", &error));
    close(output.fd);
    return image;
}

void image_reseal(Buffer *image) {
    SnapshotHeader *header = (SnapshotHeader *)image->data;
    uint64_t pages = (image->size + sizeof(uint64_t)) / (SNAPSHOT_PAGE + sizeof(uint64_t));
    uint64_t *checksums = (uint64_t *)(image->data + pages * SNAPSHOT_PAGE);
    for (uint64_t page = 1; page < pages; page++)
        checksums[page - 1] = checksum_page(checksum_function(), &header->id, page, image->data + page * SNAPSHOT_PAGE);
    header->checksum = checksum_header(header);
}

Status image_open(const Buffer *image, Snapshot **snapshot, Error *error) {
    int fd = memfd_create("image", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && write(fd, image->data, image->size) == (ssize_t)image->size);
    return snapshot_open_fd(fd, "image", snapshot, error);
}
