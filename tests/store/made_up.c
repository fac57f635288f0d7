#include "tests/store/made_up.h"

#include <dirent.h>

#include "index-format/entry.h"
#include "store/root.h"

static Builder *build_one_file(int64_t size) {
    Error error;
    Builder *builder = NULL;
    REQUIRE_OK(builder_create(BUILDER_DERIVE, &builder, &error));
    BuilderInput *input = builder_input(builder);
    EntryFacts folder = facts_unknown(TYPE_DIR);
    EntryFacts file = facts_unknown(TYPE_FILE);
    file.value[COLUMN_SIZE] = size;
    uint32_t top = 0;
    REQUIRE_OK(builder_add(input, NO_ID, text_of("root"), &folder, &top, &error));
    REQUIRE_OK(builder_add(input, top, text_of("Straße"), &file, NULL, &error));
    return builder;
}

Publication *made_up_write(const char *store, MadeUp made, Builder *builder) {
    Error error;
    Buffer metadata = {0};
    root_append_metadata(&metadata,
                         &(RootRecord){.path = MADE_UP_ROOT, .options.keep = made.keep, .generation = made.generation});
    SnapshotLabel label = {.root = MADE_UP_ROOT,
                           .crawled = made.crawled,
                           .metadata = buffer_text(&metadata),
                           .unicode_version = made.unicode_version};
    IdRange all = {0, made.base ? made.base->header.entries : 0};
    if (made.base) {
        label.base = &made.base->header.id;
        label.hidden = made.hidden ? made.hidden : &all;
        label.hidden_count = made.hidden ? made.hidden_count : 1;
    }
    builder = builder ? builder : build_one_file(made.size);
    Publication *publication = NULL;
    REQUIRE_OK(publish_begin(store, &publication, &error));
    SnapshotOutput output = publish_output(publication, NULL, NULL);
    REQUIRE_OK(builder_finish(builder, &label, &output, NULL, &error));
    builder_destroy(builder);
    buffer_free(&metadata);
    return publication;
}

void made_up_publish(const char *store, MadeUp made, Builder *builder) {
    Error error;
    Publication *publication = made_up_write(store, made, builder);
    REQUIRE_OK(made.base ? publish_overlay(publication, MADE_UP_ID, &error)
                         : publish_root(publication, MADE_UP_ID, true, &error));
    publish_end(publication);
}

Status made_up_fold(const char *store, MadeUp made, const Snapshot *base) {
    Error error;
    Publication *publication = made_up_write(store, made, NULL);
    Status status = publish_fold(publication, MADE_UP_ID, &base->header.id, &error);
    publish_end(publication);
    return status;
}

int64_t made_up_size(const StoreRoot *root) {
    return column_value(root->overlay ? root->overlay : root->snapshot, COLUMN_SIZE, 1);
}

StoreView *made_up_view(const char *store) {
    Error error;
    StoreView *view = NULL;
    REQUIRE_OK(view_open(store, NULL, &view, &error));
    REQUIRE(view->count == 1);
    return view;
}

size_t made_up_count_files(const char *folder, const char *ending) {
    DIR *listing = opendir(folder);
    size_t count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        size_t size = strlen(entry->d_name);
        count += size >= strlen(ending) && strcmp(entry->d_name + size - strlen(ending), ending) == 0;
    }
    if (listing)
        closedir(listing);
    return count;
}

int made_up_set_up(void **state) {
    *state = test_folder_create();
    return 0;
}

int made_up_tear_down(void **state) {
    test_folder_remove(*state);
    return 0;
}
