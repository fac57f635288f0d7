// A seeded tree in three states: the earlier snapshot, the present one, and that with an overlay. The changes that diff
// finds must be those that the model knows it made.
#include <stdio.h>
#include <stdlib.h>

#include "compare/diff.h"
#include "index-format/path.h"
#include "tests/store/made_up.h"
#include "tests/support/rounds.h"

typedef enum { EARLIER, PRESENT, LIVE, STATE_COUNT } State;

typedef struct {
    bool exists;
    EntryType type;
    int64_t size;
    int64_t modified;
} Facts;

// Its index is its inode, by which the test knows an entry again.
typedef struct {
    uint32_t parent;
    char name[24];
    Facts in[STATE_COUNT];
    bool restated; // by the overlay
    bool reported;
    uint32_t handle;
} Node;

typedef struct {
    Node *nodes;
    uint32_t count;
    uint64_t seed;
} Model;

static bool differ(Facts a, Facts b) {
    return a.exists != b.exists ||
           (a.exists && (a.type != b.type || (a.type != TYPE_DIR && (a.size != b.size || a.modified != b.modified))));
}

static Facts mutate(Facts facts, uint64_t *seed, uint32_t rarity) {
    switch (test_below(seed, 5 * (uint64_t)rarity)) {
    case 0:
        facts.exists = !facts.exists;
        break;
    case 1:
        facts.type = facts.type == TYPE_FILE ? (EntryType)(1 + test_below(seed, 2)) : TYPE_FILE;
        break;
    case 2:
        facts.size = (int64_t)(test_random(seed) >> (20 + test_below(seed, 44)));
        break;
    case 3:
        facts.modified = test_below(seed, 9) ? facts.modified + 1 : VALUE_UNKNOWN + (facts.modified == VALUE_UNKNOWN);
        break;
    default:
        break;
    }
    return facts;
}

static Model make_model(uint32_t count, uint32_t rarity, uint64_t seed) {
    static const char *const stems[] = {"a", "A", "img0", "img", "É", "e\xcc\x81", "x.", "x-", "\xff"};
    Model model = {calloc(count, sizeof(Node)), count, seed};
    REQUIRE(model.nodes);
    model.nodes[0] = (Node){NO_ID, "root", {{true, TYPE_DIR}, {true, TYPE_DIR}, {true, TYPE_DIR}}};
    for (uint32_t i = 1; i < count; i++) {
        Node *node = &model.nodes[i];
        node->parent = test_below(&seed, (i + 7) / 8) * 8; // every eighth starts as a folder
        snprintf(node->name, sizeof node->name, "%s%u", stems[test_below(&seed, COUNT_OF(stems))], i);
        Facts facts = {test_below(&seed, rarity) != 0, i % 8 ? TYPE_FILE : TYPE_DIR, test_below(&seed, 999), i};
        for (State state = EARLIER; state < STATE_COUNT; state++) {
            Facts parent = model.nodes[node->parent].in[state];
            node->in[state] = facts;
            node->in[state].exists &= parent.exists && parent.type == TYPE_DIR;
            facts = mutate(facts, &seed, rarity);
        }
    }
    for (uint32_t i = count; i-- > 1;) {
        Node *node = &model.nodes[i];
        node->restated |= differ(node->in[PRESENT], node->in[LIVE]);
        model.nodes[node->parent].restated |= node->restated;
    }
    model.nodes[0].restated = true;
    return model;
}

static Builder *build(const Model *model, State state) {
    Error error;
    Builder *builder = NULL;
    REQUIRE_OK(builder_create(BUILDER_DERIVE, &builder, &error));
    BuilderInput *input = builder_input(builder);
    for (uint32_t i = 0; i < model->count; i++) {
        Node *node = &model->nodes[i];
        if (!node->in[state].exists || (state == LIVE && !node->restated))
            continue;
        EntryFacts facts = facts_unknown(node->in[state].type);
        facts.value[COLUMN_SIZE] = node->in[state].size;
        facts.value[COLUMN_MODIFIED] = node->in[state].modified;
        facts.value[COLUMN_INODE] = i;
        uint32_t parent = i == 0 ? NO_ID : model->nodes[node->parent].handle;
        REQUIRE_OK(builder_add(input, parent, text_of(node->name), &facts, &node->handle, &error));
    }
    return builder;
}

static Node *node_of(const Model *model, const Snapshot *snapshot, uint32_t entry) {
    return &model->nodes[column_value(snapshot, COLUMN_INODE, entry)];
}

static void publish_live(const char *store, const Model *model) {
    StoreView *view = made_up_view(store);
    const Snapshot *base = view->roots[0].snapshot;
    IdRange *hidden = calloc(base->header.entries, sizeof *hidden);
    REQUIRE(hidden);
    size_t count = 0;
    for (uint32_t entry = 0; entry < base->header.entries; entry++) {
        if (!node_of(model, base, entry)->restated)
            continue;
        if (count == 0 || hidden[count - 1].end != entry)
            hidden[count++].first = entry;
        hidden[count - 1].end = entry + 1;
    }
    made_up_publish(store, (MadeUp){.base = base, .hidden = hidden, .hidden_count = count}, build(model, LIVE));
    free(hidden);
    view_close(view);
}

static int64_t bytes_of(Facts facts) {
    return facts.exists && facts.type != TYPE_DIR ? facts.size : 0;
}

static void check_change(const Model *model, State state, const Change *change) {
    Node *node = node_of(model, change->hit.snapshot, change->hit.entry);
    Facts before = node->in[EARLIER];
    Facts after = node->in[state];
    REQUIRE(differ(before, after) && !node->reported);
    REQUIRE(change->kind == (!before.exists ? CHANGE_ADDED : after.exists ? CHANGE_MODIFIED : CHANGE_REMOVED));
    REQUIRE(change->size_delta == bytes_of(after) - bytes_of(before));
    node->reported = true;
}

static void check_diff(const char *store, const Model *model, State state, Pool *pool) {
    Error error;
    StoreView *view = made_up_view(store);
    Diff *diff = NULL;
    REQUIRE_OK(diff_open(store, view, &(DiffOptions){.pool = pool}, NULL, &diff, &error));
    PathBuilder builders[2] = {{0}};
    Buffer scratch[2] = {{0}};
    Text last = {0};
    Change changes[100];
    size_t turn = 0;
    for (size_t count = COUNT_OF(changes); count == COUNT_OF(changes);) {
        REQUIRE_OK(diff_next(diff, COUNT_OF(changes), changes, &count, &error));
        for (size_t i = 0; i < count; i++) {
            check_change(model, state, &changes[i]);
            Text path = path_build(&builders[turn++ % 2], changes[i].hit.snapshot, changes[i].hit.entry);
            REQUIRE(!last.data || path_compare(last, path, scratch) < 0);
            last = path;
        }
    }
    for (Node *node = model->nodes; node < model->nodes + model->count; node++) {
        REQUIRE(node->reported == differ(node->in[EARLIER], node->in[state]));
        node->reported = false;
    }
    for (int i = 0; i < 2; i++) {
        path_free(&builders[i]);
        buffer_free(&scratch[i]);
    }
    diff_close(diff);
    view_close(view);
}

static void diff_finds_what_the_model_changed(void **state) {
    static const uint32_t rows[][2] = {{1, 9}, {9, 2}, {200, 3}, {1025, 20}, {5000, 8}, {40000, 25}, {90000, 400}};
    Pool *pool = pool_create(3);
    for (uint64_t round = 0; round < test_rounds(COUNT_OF(rows)); round++) {
        const uint32_t *row = rows[round % COUNT_OF(rows)];
        Model model = make_model(row[0], row[1], round);
        // Every other earlier snapshot must be re-keyed.
        MadeUp earlier = {.generation = 2 * round + 1, .keep = 1, .unicode_version = round % 2 ? 9 << 16 : 0};
        made_up_publish(*state, earlier, build(&model, EARLIER));
        made_up_publish(*state, (MadeUp){.generation = 2 * round + 2, .keep = 1}, build(&model, PRESENT));
        check_diff(*state, &model, PRESENT, pool);
        publish_live(*state, &model);
        check_diff(*state, &model, LIVE, pool);
        free(model.nodes);
    }
    pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {STORE_TEST(diff_finds_what_the_model_changed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
