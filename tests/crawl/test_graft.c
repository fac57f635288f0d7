// Grafted members against the same members added one by one.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "built.h"
#include "tests/support/image.h"
#include "tests/support/testing.h"

static uint32_t add_random(BuilderInput *input, uint32_t parent, EntryType type, uint64_t *seed) {
    static const char *const stems[] = {"a",      "A",          ".dot",       "Café",       "cafe",
                                        "x\xff-", "long-stem-", "long-stem0", "1234567890", "LONG-stem-1"};
    Error error;
    char name[48];
    const char *stem = stems[test_below(seed, COUNT_OF(stems))];
    uint32_t number = test_below(seed, 3000);
    snprintf(name, sizeof name, "%s%u%s", stem, number, number % 3 ? "" : ".c");
    EntryFacts facts = facts_unknown(type);
    facts.value[COLUMN_SIZE] = test_below(seed, 5);
    facts.value[COLUMN_MODIFIED] = number % 7 ? (int64_t)test_below(seed, 1 << 30) : VALUE_UNKNOWN;
    uint32_t node = NO_ID;
    REQUIRE_OK(builder_add(input, parent, text_of(name), &facts, &node, &error));
    return node;
}

static void add_tree(BuilderInput *input, uint32_t top, uint32_t count, uint64_t seed) {
    uint32_t folders[8] = {top, top, top, top, top, top, top, top};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t parent = folders[test_below(&seed, COUNT_OF(folders))];
        bool is_folder = test_below(&seed, 20) == 0;
        uint32_t node = add_random(input, parent, is_folder ? TYPE_DIR : TYPE_FILE, &seed);
        if (is_folder)
            folders[test_below(&seed, COUNT_OF(folders))] = node;
    }
}

static uint32_t add_named(BuilderInput *input, uint32_t parent, const char *name, EntryType type) {
    Error error;
    EntryFacts facts = facts_unknown(type);
    uint32_t node = NO_ID;
    REQUIRE_OK(builder_add(input, parent, text_of(name), &facts, &node, &error));
    return node;
}

// Each version has other files, lacks one archive, and has other members in one. Version 0 is the donor.
static Snapshot *build_version(uint32_t version, const Snapshot *donor) {
    static const struct {
        const char *path;
        uint32_t members;
    } archives[] = {{"/r/.h.zip", 700},  {"/r/b.zip", 1},  {"/r/c.zip", 0},
                    {"/r/d.zip", 17000}, {"/r/e.zip", 90}, {"/r/語.zip", 1500}};
    Error error;
    BuilderInput *input = NULL;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    REQUIRE(!donor || builder_set_donor(builder, donor, NULL));
    uint32_t root = add_named(input, NO_ID, "r", TYPE_DIR);
    add_tree(input, root, version == 1 ? 0 : 6000, 100 + version);
    for (uint32_t i = 0; i < COUNT_OF(archives); i++) {
        if (version && i == version)
            continue;
        uint32_t node = add_named(input, root, archives[i].path + strlen("/r/"), TYPE_FILE);
        bool changed = version && i == version + 2;
        if (!donor || changed) {
            add_tree(input, node, archives[i].members, changed ? 50 : i);
            continue;
        }
        PathPlace place;
        bool grafted = false;
        REQUIRE_OK(path_locate(donor, text_of(archives[i].path), &place, &error));
        REQUIRE_OK(builder_graft(input, node, place.entry, &grafted, &error));
        assert_true(grafted);
    }
    return built_finish(builder, "/r", 1 + version);
}

static void grafting_writes_the_same_bytes(void **state) {
    (void)state;
    Snapshot *donor = build_version(0, NULL);
    for (uint32_t version = 0; version < 4; version++) {
        Snapshot *fresh = build_version(version, NULL);
        Snapshot *grafted = build_version(version, donor);
        for (Section section = 0; section < SECTION_COUNT; section++) {
            uint64_t size = snapshot_section_size(fresh, section);
            assert_int_equal(snapshot_section_size(grafted, section), size);
            assert_memory_equal(snapshot_section(grafted, section, NULL), snapshot_section(fresh, section, NULL), size);
        }
        snapshot_close(fresh);
        snapshot_close(grafted);
    }
    snapshot_close(donor);
}

// /r/z.zip with the members a and b, which are entries 2 and 3, and names 0 and 1.
static Snapshot *build_small(void) {
    BuilderInput *input = NULL;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    uint32_t archive = add_named(input, add_named(input, NO_ID, "r", TYPE_DIR), "z.zip", TYPE_FILE);
    add_named(input, archive, "a", TYPE_FILE);
    add_named(input, archive, "b", TYPE_FILE);
    return built_finish(builder, "/r", 1);
}

static Builder *try_graft(const Snapshot *donor, bool deeper, bool *grafted) {
    Error error;
    BuilderInput *input = NULL;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    uint32_t root = add_named(input, deeper ? add_named(input, NO_ID, "", TYPE_DIR) : NO_ID, "r", TYPE_DIR);
    *grafted = false;
    if (builder_set_donor(builder, donor, NULL))
        REQUIRE_OK(builder_graft(input, add_named(input, root, "z.zip", TYPE_FILE), 1, grafted, &error));
    return builder;
}

static void an_unfit_donor_gives_nothing(void **state) {
    (void)state;
    Snapshot *sound = build_small();
    const SectionExtent *sections = sound->sections;
    const struct {
        uint64_t offset;
        char byte;
        bool reseal, deeper, grafted;
    } rows[] = {
        {0, 'w', true, false, true},
        {0, 'w', true, true, false},
        {offsetof(SnapshotHeader, unicode_version) + 2, 1, true},
        {sections[SECTION_NAME_BYTES].offset + 1, 'c', true},
        {sections[SECTION_NAME_BYTES].offset + 2, 'a', true},
        {sections[SECTION_ENTRY_NAMES].offset + 12, 0, true},
        {sections[SECTION_ENTRY_NAMES].offset + 12, 4, true},
        {sections[column_codes_section(COLUMN_DEPTH)].offset + 3, 1, true},
        {sections[column_codes_section(COLUMN_DEPTH)].offset + 3, 4, true},
        {sections[column_codes_section(COLUMN_FLAGS)].offset + 3, 0, true},
        {sections[column_blocks_section(COLUMN_LINKS)].offset, 1, false},
    };
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        Error error;
        Buffer image = {0};
        buffer_append(&image, sound->map, sound->header.file_size);
        REQUIRE(image.data && !image.failed);
        image.data[rows[row].offset] = rows[row].byte;
        if (rows[row].reseal)
            image_reseal(&image);
        Snapshot *donor = NULL;
        REQUIRE_OK(image_open(&image, &donor, &error));
        bool grafted;
        Builder *builder = try_graft(donor, rows[row].deeper, &grafted);
        snapshot_close(donor);
        assert_int_equal(grafted, rows[row].grafted);
        Snapshot *built = built_finish(builder, rows[row].deeper ? "/" : "/r", 1);
        assert_int_equal(column_value(built, COLUMN_FLAGS, built->header.entries - 1) & ENTRY_MEMBER,
                         grafted ? ENTRY_MEMBER : 0);
        snapshot_close(built);
        buffer_free(&image);
    }
    snapshot_close(sound);
}

static void a_donor_that_is_cut_short_fails_the_build(void **state) {
    (void)state;
    Error error;
    Snapshot *donor = build_small();
    bool grafted;
    Builder *builder = try_graft(donor, false, &grafted);
    assert_true(grafted);
    REQUIRE(ftruncate(snapshot_fd(donor), 0) == 0);
    SnapshotOutput output = {memfd_create("built", MFD_CLOEXEC), "built"};
    assert_int_equal(builder_finish(builder, &(SnapshotLabel){.root = "/r"}, &output, NULL, &error), STATUS_DAMAGED);
    close(output.fd);
    builder_destroy(builder);
    snapshot_close(donor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grafting_writes_the_same_bytes),
        cmocka_unit_test(an_unfit_donor_gives_nothing),
        cmocka_unit_test(a_donor_that_is_cut_short_fails_the_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
