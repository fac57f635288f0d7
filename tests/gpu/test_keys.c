// Names in many scripts are found on the GPU by typing what they look like. tests/query/test_keys.py does the same
// with the program and the CPU engine.
#include <stdio.h>
#include <sys/mman.h>

#include "builder/path_tree.h"
#include "index-format/entry.h"
#include "tests/gpu/engine_pair.h"
#include "tests/support/testing.h"

// Each is a folder that holds one file, NAME.txt.
static const struct {
    const char *name;
    const char *typed;
} rows[] = {
    {"Łódź", "lodz"},
    {"Ærøskøbing", "aeroskobing"},
    {"Đà Nẵng", "da nang"},
    {"ＵＳＢ　メモリ", "usb メモリ"},
    {"ｶﾞｲﾄﾞ", "ガイド"},
    {"ハ\u309aソコン", "ﾊﾟｿｺﾝ"},
    {"נִסָּיוֹן", "נסיון"},
    {"أَحْمَد", "احمد"},
    {"We\u2019ve", "we've"},
    // These differ in marks that make another letter, so each finds only itself.
    {"かき", "かき"},
    {"がき", "がき"},
    {"かぎ", "かぎ"},
    {"कल", "कल"},
    {"काल", "काल"},
    {"कील", "कील"},
};

static Snapshot *make_snapshot(void) {
    Error error;
    Builder *builder = NULL;
    PathTree *tree = NULL;
    REQUIRE_OK(builder_create(BUILDER_DERIVE, &builder, &error));
    REQUIRE_OK(path_tree_create(builder_input(builder), NO_ID, &tree, &error));
    EntryFacts facts = facts_unknown(TYPE_FILE);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char path[256];
        snprintf(path, sizeof path, "%s/%s.txt", rows[i].name, rows[i].name);
        REQUIRE_OK(path_tree_add(tree, text_of(path), &facts, NULL, &error));
    }
    path_tree_destroy(tree);
    SnapshotOutput output = {memfd_create("keys", MFD_CLOEXEC), "keys"};
    REQUIRE_OK(builder_finish(builder, &(SnapshotLabel){0}, &output, NULL, &error));
    builder_destroy(builder);
    Snapshot *snapshot = NULL;
    REQUIRE_OK(snapshot_open_fd(output.fd, output.file, &snapshot, &error));
    return snapshot;
}

static void names_are_found_as_they_look(void **state) {
    (void)state;
    // Each @ stands for what is typed.
    static const struct {
        const char *form;
        uint32_t count;
    } queries[] = {{"\"@\"", 2},   {"exact:\"@\"", 1}, {"*\"@\".t?t", 1},
                   {"\"@/@\"", 1}, {"path:\"@\"", 2},  {"\"@\"/*", 1}};
    Engines engines = engines_open((GpuOptions){0});
    Snapshot *snapshot = make_snapshot();
    Buffer query = {0};
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        for (size_t i = 0; i < COUNT_OF(queries); i++) {
            query.size = 0;
            for (const char *at = queries[i].form; *at; at++)
                buffer_append_text(&query, *at == '@' ? text_of(rows[row].typed) : (Text){at, 1});
            EnginePair pair;
            engine_pair_open(&pair, &engines, (EngineJob){snapshot}, buffer_string(&query), NULL);
            if (pair.gpu->count != queries[i].count)
                fail_msg("%s has %u matches", pair.query, (unsigned)pair.gpu->count);
            engine_pair_check_page(&pair, 0, UINT32_MAX);
            engine_pair_close(&pair);
        }
    }
    buffer_free(&query);
    engines_close(&engines);
    snapshot_close(snapshot);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_are_found_as_they_look)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
