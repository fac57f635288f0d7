#include "tests/gpu/sample.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/file.h"
#include "builder/builder.h"
#include "index-format/checksum.h"
#include "index-format/entry.h"
#include "tests/support/testing.h"

static const char *const ascii_words[] = {"lib", "LIB", "ssl", "config", "Read", "file", "test", "a",  "e",     "_",
                                          "-",   "@",   "`",   "src",    "doc",  "aa",   "0f",   "so", "qwertz"};
static const char *const other_words[] = {"Café", "cafe\xcc\x81", "Straße", "İzmir", "ов", "日本", "\xe9", "\xcc\x81"};
static const char *const extensions[] = {"", "", ".c", ".h", ".so.1", ".tar.gz", ".HTML", ".jpg", ".é"};

#define PICK(seed, words) (words)[test_below(seed, COUNT_OF(words))]

static void make_name(uint64_t *seed, Buffer *name) {
    name->size = 0;
    if (test_below(seed, 30) == 0)
        buffer_append_byte(name, '.');
    uint32_t words = test_below(seed, 2000) == 0 ? 600 : 1 + test_below(seed, 4);
    while (words--)
        buffer_append_string(name, test_below(seed, 60) == 0 ? PICK(seed, other_words) : PICK(seed, ascii_words));
    if (test_below(seed, 2))
        buffer_printf(name, "%u", test_below(seed, 3000));
    if (test_below(seed, 8) == 0)
        buffer_printf(name, ".x%u", test_below(seed, 2000));
    else
        buffer_append_string(name, PICK(seed, extensions));
}

// The spread changes every few blocks, so that a column has codes of every width, with and without unknown values.
static int64_t make_value(uint64_t *seed, uint32_t index, Column column, int64_t base) {
    static const int spreads[] = {0, 1, 7, 15, 31, 38};
    uint32_t stretch = index / (3 * COLUMN_BLOCK) + column;
    if (stretch % 5 == 0 && test_below(seed, 4) == 0)
        return VALUE_UNKNOWN;
    return base + (int64_t)(test_random(seed) % (UINT64_C(1) << spreads[stretch % COUNT_OF(spreads)]));
}

static EntryFacts make_facts(uint64_t *seed, uint32_t index, EntryType type) {
    EntryFacts facts = facts_unknown(type);
    facts.value[COLUMN_SIZE] = make_value(seed, index, COLUMN_SIZE, 0);
    facts.value[COLUMN_MODIFIED] = make_value(seed, index, COLUMN_MODIFIED, 1600000000);
    facts.value[COLUMN_CHANGED] = make_value(seed, index, COLUMN_CHANGED, -1000);
    facts.value[COLUMN_MODE] = test_below(seed, 2) ? 0644 : test_below(seed, 010000);
    facts.value[COLUMN_USER] = make_value(seed, index, COLUMN_USER, 0);
    if (facts.value[COLUMN_USER] != VALUE_UNKNOWN)
        facts.value[COLUMN_USER] &= UINT32_MAX;
    // Mostly unknown, and otherwise as far apart as values can be.
    if (test_below(seed, 50) == 0)
        facts.value[COLUMN_CREATED] = test_below(seed, 2) ? INT64_MAX - index % 3 : INT64_MIN + 1 + index % 3;
    return facts;
}

static void add_entries(BuilderInput *input, SampleShape shape) {
    Error error;
    Buffer name = {0};
    uint32_t *open = calloc(shape.chain + 16, sizeof *open);
    REQUIRE(open);
    uint32_t depth = 0;
    for (uint32_t index = 0; index < shape.entries; index++) {
        bool in_chain = index <= shape.chain;
        while (!in_chain && depth > !shape.imported && (depth > 9 || test_below(&shape.seed, 7) == 0))
            depth--;
        bool is_folder = in_chain || test_below(&shape.seed, 7) == 0;
        EntryType type = test_below(&shape.seed, 9) ? TYPE_FILE : TYPE_LINK + test_below(&shape.seed, 3);
        EntryFacts facts = make_facts(&shape.seed, index, is_folder ? TYPE_DIR : type);
        make_name(&shape.seed, &name);
        if (depth == 0 && test_below(&shape.seed, 3) == 0 && shape.imported)
            facts.value[COLUMN_FLAGS] |= ENTRY_WINDOWS;
        Text text = index == 0 ? text_of("top") : (index <= 2 ? text_of("src") : buffer_text(&name));
        REQUIRE_OK(builder_add(input, depth ? open[depth - 1] : NO_ID, text, &facts, &open[depth], &error));
        depth += is_folder;
    }
    free(open);
    buffer_free(&name);
}

static Snapshot *open_file(int fd) {
    Error error;
    Snapshot *snapshot = NULL;
    REQUIRE_OK(snapshot_open_fd(fd, "sample", &snapshot, &error));
    return snapshot;
}

Snapshot *sample_make(SampleShape shape) {
    Error error;
    Builder *builder = NULL;
    REQUIRE_OK(builder_create(BUILDER_DERIVE, &builder, &error));
    BuilderInput *input = builder_input(builder);
    SnapshotOutput output = {.fd = memfd_create("sample", MFD_CLOEXEC), .file = "sample"};
    REQUIRE(input && output.fd >= 0);
    add_entries(input, shape);
    REQUIRE_OK(
        builder_finish(builder, &(SnapshotLabel){.root = shape.imported ? NULL : "/mnt/top"}, &output, NULL, &error));
    builder_destroy(builder);
    return open_file(output.fd);
}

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
    return open_file(fd);
}
