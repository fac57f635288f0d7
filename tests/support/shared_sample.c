#include "tests/support/shared_sample.h"

#include <stdlib.h>

#include "tests/support/testing.h"

static void append_name(TreeMaker *maker, Buffer *name) {
    static const char *const stems[] = {"lib", "Read", "Café", "src", ".git", "report", "aa"};
    static const char *const endings[] = {"", "", ".c", ".so.1", ".pdf"};
    buffer_append_string(name, stems[test_below(&maker->random, COUNT_OF(stems))]);
    buffer_printf(name, "%u", test_below(&maker->random, 300));
    buffer_append_string(name, endings[test_below(&maker->random, COUNT_OF(endings))]);
}

static void choose_access(TreeMaker *maker, RandomTree *tree, uint32_t folder) {
    static const int64_t modes[] = {0700, 0700, 0750, 0705, 0711, 0744, 0055};
    uint64_t *random = &maker->random;
    int64_t *value = tree->entries[folder].facts.value;
    value[COLUMN_USER] = MODEL_FIRST_USER + test_below(random, SHARED_SAMPLE_USERS);
    value[COLUMN_GROUP] = MODEL_FIRST_USER + test_below(random, SHARED_SAMPLE_USERS);
    value[COLUMN_MODE] = folder && test_below(random, 4) == 0 ? modes[test_below(random, COUNT_OF(modes))] : 0755;
    if (value[COLUMN_MODE] == 0700 && value[COLUMN_USER] != MODEL_FIRST_USER)
        tree_add(maker, tree, folder, SHARED_SAMPLE_SECRET, TYPE_FILE);
}

static void add_up_sizes(RandomTree *tree) {
    for (ModelEntry *entry = tree->entries; entry < tree->entries + tree->count; entry++) {
        int64_t *value = entry->facts.value;
        int64_t size = value[COLUMN_FLAGS] == TYPE_DIR || value[COLUMN_SIZE] == VALUE_UNKNOWN ? 0 : value[COLUMN_SIZE];
        value[COLUMN_SIZE] = value[COLUMN_ALLOCATED] = size;
        value[COLUMN_LINKS] = 1;
        for (uint32_t above = entry->parent; above != NO_ID; above = tree->entries[above].parent) {
            tree->entries[above].facts.value[COLUMN_SIZE] += size;
            tree->entries[above].facts.value[COLUMN_ALLOCATED] += size;
        }
    }
}

SharedSample shared_sample_open(uint64_t seed, uint32_t entries) {
    Error error;
    SharedSample sample = {.views = caller_views_open()};
    REQUIRE(sample.views);
    TreeMaker maker = tree_maker_open(&sample.strings, seed, (size_t)entries * 4 + 64, append_name);
    sample.tree = tree_make_root(&maker, SHARED_SAMPLE_ROOT, 0, entries);
    for (uint32_t i = 0; i < entries; i++)
        if (sample.tree.entries[i].facts.value[COLUMN_FLAGS] == TYPE_DIR)
            choose_access(&maker, &sample.tree, i);
    tree_maker_close(&maker);
    add_up_sizes(&sample.tree);
    Buffer records = {0};
    writer_add_record(&records, RECORD_ABOVE, 0, text_of(""));
    SnapshotLabel label = {.records = buffer_text(&records), .features = SNAPSHOT_HAS_ACCESS_RULES};
    StoreRoot root = {.snapshot = tree_build(&sample.tree, label)};
    REQUIRE_OK(view_of_roots(SHARED_SAMPLE_ROOT, &root, 1, &sample.store, &error));
    snapshot_close(root.snapshot);
    buffer_free(&records);
    return sample;
}

void shared_sample_close(SharedSample *sample) {
    caller_views_close(sample->views);
    view_close(sample->store);
    free(sample->tree.entries);
    arena_free(&sample->strings);
}

static bool may_list(const int64_t *folder, const Caller *caller) {
    int shift = 0;
    for (size_t i = 0; i < caller->group_count; i++)
        shift = caller->groups[i] == folder[COLUMN_GROUP] ? 3 : shift;
    shift = caller->user == folder[COLUMN_USER] ? 6 : shift;
    return (folder[COLUMN_MODE] >> shift & 5) == 5;
}

bool shared_sample_shows(const SharedSample *sample, const ModelEntry *entry, const Caller *caller) {
    while (entry->parent != NO_ID) {
        entry = &sample->tree.entries[entry->parent];
        if (!may_list(entry->facts.value, caller))
            return false;
    }
    return true;
}
