// Makes a store whose shared root "/" has the corpus, dealt out to 500 users in 50 groups:
//
//     owned FROM TO
//
// Each folder four levels down, such as /usr/share/doc/bash, belongs to one user with all in it. A tenth of those are
// open only to their owner, and a tenth also to the owner's group.
#include "bench/publishing.h"
#include "builder/rebuild.h"
#include "index-format/entry.h"

enum { FIRST_ID = 60000, USERS = 500, GROUPS = 50, OWNED_DEPTH = 3 };

static uint32_t dice_of(uint32_t entry) {
    uint64_t mixed = (entry + UINT64_C(1)) * 0x9e3779b97f4a7c15;
    return (uint32_t)((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 32);
}

static void set_access(EntryFacts *facts, int64_t user, int64_t mode) {
    bool is_folder = (facts->value[COLUMN_FLAGS] & ENTRY_TYPE_MASK) == TYPE_DIR;
    facts->value[COLUMN_USER] = user;
    facts->value[COLUMN_GROUP] = user ? FIRST_ID + user % GROUPS : 0;
    facts->value[COLUMN_MODE] = is_folder ? mode : 0644;
    facts->value[COLUMN_ACL] = is_folder ? 0 : VALUE_UNKNOWN;
}

static void add_entries(BuilderInput *input, const Snapshot *corpus) {
    static const int64_t closed_modes[] = {0700, 0750};
    Error error;
    uint32_t *parents = allocate(corpus->header.max_depth + 2, sizeof *parents);
    EntryFacts facts = facts_unknown(TYPE_DIR);
    set_access(&facts, 0, 0755);
    MUST(builder_add(input, NO_ID, text_of(""), &facts, &parents[0], &error));
    int64_t user = 0;
    for (uint32_t entry = 0; entry < corpus->header.entries; entry++) {
        int64_t depth = column_value(corpus, COLUMN_DEPTH, entry);
        uint32_t tenth = depth == OWNED_DEPTH ? dice_of(entry) / USERS % 10 : UINT32_MAX;
        if (depth <= OWNED_DEPTH)
            user = depth == OWNED_DEPTH ? FIRST_ID + dice_of(entry) % USERS : 0;
        facts = rebuild_facts(corpus, entry);
        set_access(&facts, user, tenth < COUNT_OF(closed_modes) ? closed_modes[tenth] : 0755);
        MUST(builder_add(input, parents[depth], name_text(corpus, entry_name(corpus, entry)), &facts,
                         &parents[depth + 1], &error));
    }
    MUST(snapshot_status(corpus, &error));
    free(parents);
}

static void publish(const Snapshot *corpus, const char *store, Pool *pool) {
    Error error;
    Builder *builder;
    MUST(builder_create(BUILDER_DERIVE, &builder, &error));
    add_entries(builder_input(builder), corpus);
    builder_record(builder, RECORD_ABOVE, 0, text_of(""));
    RootRecord record = {
        .path = "/", .options = {.keep = KEEP_DEFAULT, .shared = true}, .generation = 1, .acl_salt = 1};
    SnapshotLabel label = {.root = "/", .crawled = corpus->header.crawled, .features = SNAPSHOT_HAS_ACCESS_RULES};
    publish_built_root(builder, &record, label, store, pool);
    builder_destroy(builder);
}

int main(int count, char **arguments) {
    if (count != 3)
        stop("usage: owned FROM TO");
    Error error;
    StoreView *view;
    MUST(view_open(arguments[1], NULL, &view, &error));
    if (view->count != 1 || view->roots[0].snapshot->root)
        stop("FROM must be a store with one import");
    Pool *pool = pool_create(0);
    publish(view->roots[0].snapshot, arguments[2], pool);
    pool_destroy(pool);
    view_close(view);
    return 0;
}
