// Makes a store whose root "/" has the corpus as its previous snapshot, and the corpus with 1% changed as its present:
//
//     changed FROM TO
//
// The changes fall on files all over the tree. A third each are removed, joined by a file of a new name, and modified.
// Prints the number of modified ones.
#include "bench/publishing.h"
#include "builder/rebuild.h"
#include "index-format/entry.h"

enum { REMOVED, ADDED, MODIFIED, ONE_IN = 300 };

static unsigned fate_of(uint32_t entry) {
    uint64_t mixed = (entry + UINT64_C(1)) * 0x9e3779b97f4a7c15;
    return (unsigned)(((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 32) % ONE_IN);
}

static uint64_t add_entries(BuilderInput *input, const Snapshot *corpus, bool changing) {
    Error error;
    uint64_t modified = 0;
    uint32_t *parents = allocate(corpus->header.max_depth + 2, sizeof *parents);
    EntryFacts facts = facts_unknown(TYPE_DIR);
    MUST(builder_add(input, NO_ID, text_of(""), &facts, &parents[0], &error));
    Buffer new_name = {0};
    for (uint32_t entry = 0; entry < corpus->header.entries; entry++) {
        facts = rebuild_facts(corpus, entry);
        int64_t depth = column_value(corpus, COLUMN_DEPTH, entry);
        Text name = name_text(corpus, entry_name(corpus, entry));
        unsigned fate = changing && entry_type(corpus, entry) == TYPE_FILE ? fate_of(entry) : ONE_IN;
        if (fate == MODIFIED) {
            facts.value[COLUMN_MODIFIED]++;
            modified++;
        }
        if (fate != REMOVED)
            MUST(builder_add(input, parents[depth], name, &facts, &parents[depth + 1], &error));
        if (fate == ADDED) {
            new_name.size = 0;
            buffer_printf(&new_name, "%.*s~%u", (int)name.size, name.data, entry);
            MUST(builder_add(input, parents[depth], buffer_text(&new_name), &facts, NULL, &error));
        }
    }
    MUST(snapshot_status(corpus, &error));
    buffer_free(&new_name);
    free(parents);
    return modified;
}

static uint64_t publish(const Snapshot *corpus, bool changing, const char *store, Pool *pool) {
    Error error;
    Builder *builder;
    MUST(builder_create(BUILDER_DERIVE, &builder, &error));
    uint64_t modified = add_entries(builder_input(builder), corpus, changing);
    RootRecord record = {.path = "/", .options.keep = KEEP_DEFAULT, .generation = 1 + changing};
    SnapshotLabel label = {.root = "/", .crawled = corpus->header.crawled};
    publish_built_root(builder, &record, label, store, pool);
    builder_destroy(builder);
    return modified;
}

int main(int count, char **arguments) {
    if (count != 3)
        stop("usage: changed FROM TO");
    Error error;
    StoreView *view;
    MUST(view_open(arguments[1], NULL, &view, &error));
    if (view->count != 1 || view->roots[0].snapshot->root)
        stop("FROM must be a store with one import");
    Pool *pool = pool_create(0);
    publish(view->roots[0].snapshot, false, arguments[2], pool);
    printf("%llu\n", (unsigned long long)publish(view->roots[0].snapshot, true, arguments[2], pool));
    pool_destroy(pool);
    view_close(view);
    return 0;
}
