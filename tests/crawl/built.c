#include "built.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "tests/support/testing.h"

Builder *built_start(BuilderMode mode, BuilderInput **input) {
    Error error;
    Builder *builder = NULL;
    REQUIRE_OK(builder_create(mode, &builder, &error));
    *input = builder_input(builder);
    REQUIRE(*input);
    return builder;
}

Snapshot *built_finish(Builder *builder, const char *root, unsigned threads) {
    Error error;
    Snapshot *snapshot = NULL;
    SnapshotOutput output = {memfd_create("built", MFD_CLOEXEC), "built", pool_create(threads)};
    REQUIRE_OK(builder_finish(builder, &(SnapshotLabel){.root = root}, &output, NULL, &error));
    builder_destroy(builder);
    REQUIRE_OK(snapshot_open_fd(output.fd, output.file, &snapshot, &error));
    REQUIRE_OK(snapshot_verify(snapshot, output.pool, &error));
    pool_destroy(output.pool);
    return snapshot;
}

void built_assert(const Snapshot *snapshot, const char *expected) {
    static const char flag_letters[] = "HEMRWUSAPC"; // from ENTRY_HIDDEN on
    Buffer text = {0};
    PathBuilder paths = {.style = PATH_STORED};
    for (uint32_t entry = 0; entry < snapshot->header.entries; entry++) {
        EntryFacts facts = entry_facts(snapshot, entry);
        const char *path = path_build(&paths, snapshot, entry).data;
        const char *shown = snapshot->root ? path + strlen(snapshot->root) : path;
        buffer_printf(&text, "%s %c", *shown ? shown : ".", "fdlpsbc"[entry_type(snapshot, entry)]);
        for (size_t bit = 0; flag_letters[bit]; bit++)
            if (facts.value[COLUMN_FLAGS] & ENTRY_HIDDEN << bit)
                buffer_append_byte(&text, flag_letters[bit]);
        if (facts.value[COLUMN_SIZE] == VALUE_UNKNOWN)
            buffer_append_string(&text, " ?\n");
        else
            buffer_printf(&text, " %" PRId64 "\n", facts.value[COLUMN_SIZE]);
    }
    assert_string_equal(buffer_string(&text), expected);
    buffer_free(&text);
    path_free(&paths);
}

void built_assert_same(const Snapshot *expected, Snapshot *found) {
    PathBuilder paths[2] = {{.style = PATH_STORED}, {.style = PATH_STORED}};
    assert_int_equal(found->header.entries, expected->header.entries);
    assert_int_equal(found->header.names, expected->header.names);
    assert_int_equal(found->header.extensions, expected->header.extensions);
    for (uint32_t entry = 0; entry < expected->header.entries; entry++) {
        EntryFacts facts[2] = {entry_facts(found, entry), entry_facts(expected, entry)};
        facts[0].value[COLUMN_ACCESSED] = facts[1].value[COLUMN_ACCESSED];
        assert_string_equal(path_build(&paths[0], found, entry).data, path_build(&paths[1], expected, entry).data);
        assert_memory_equal(&facts[0], &facts[1], sizeof *facts);
    }
    assert_true(text_equal(snapshot_all_notes(found), snapshot_all_notes(expected)));
    path_free(&paths[0]);
    path_free(&paths[1]);
    snapshot_close(found);
}
