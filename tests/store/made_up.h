// Snapshots of a made-up root, with any time and contents, in a store of the test's own.
#pragma once

#include "builder/builder.h"
#include "store/publish.h"
#include "tests/support/testing.h"

#define MADE_UP_ROOT "/made-up/root"
#define MADE_UP_ID "0123456789abcdef"

typedef struct {
    int64_t size; // of the root's one file, where no builder is given
    int64_t crawled;
    uint64_t generation;
    uint32_t keep;
    uint32_t unicode_version;
    const Snapshot *base; // makes it an overlay, which hides all of its base unless `hidden` is given
    const IdRange *hidden;
    size_t hidden_count;
} MadeUp;

// Writes a snapshot that is yet to be published. Destroys the builder, which may be NULL.
Publication *made_up_write(const char *store, MadeUp made, Builder *builder);

// Writes and publishes it as a refresh or, with a base, a watcher would.
void made_up_publish(const char *store, MadeUp made, Builder *builder);

// The same as a fold of `base`.
Status made_up_fold(const char *store, MadeUp made, const Snapshot *base);

// The size of the one file, as the overlay has it if there is one.
int64_t made_up_size(const StoreRoot *root);

StoreView *made_up_view(const char *store);

// The number of names in a folder that end like this.
size_t made_up_count_files(const char *folder, const char *ending);

// cmocka fixtures: the state is the store's folder.
int made_up_set_up(void **state);
int made_up_tear_down(void **state);
#define STORE_TEST(function) cmocka_unit_test_setup_teardown(function, made_up_set_up, made_up_tear_down)
