#include "tests/support/random_tree.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "tests/support/testing.h"

TreeMaker tree_maker_open(Arena *strings, uint64_t seed, size_t room, NameAppender *append_name) {
    TreeMaker maker = {strings, seed, append_name, calloc(room, sizeof(uint64_t)), room};
    REQUIRE(maker.taken);
    return maker;
}

void tree_maker_close(TreeMaker *maker) {
    free(maker->taken);
}

static bool take_path(TreeMaker *maker, const char *path) {
    uint64_t hash = 1;
    for (; *path; path++)
        hash = (hash ^ (uint8_t)*path) * 0x100000001b3 + (hash >> 29);
    size_t at = hash % maker->taken_size;
    while (maker->taken[at] && maker->taken[at] != hash)
        at = (at + 1) % maker->taken_size;
    bool fresh = !maker->taken[at];
    maker->taken[at] = hash;
    return fresh;
}

void tree_forget_paths(TreeMaker *maker) {
    memset(maker->taken, 0, maker->taken_size * sizeof *maker->taken);
}

// Stretches of entries share a style, so that blocks get every width, with and without unknown values.
int64_t tree_random_value(TreeMaker *maker, uint32_t style, int64_t usual) {
    uint64_t *random = &maker->random;
    if (style % 7 == 3 ? test_below(random, 4) == 0 : style % 11 == 5)
        return VALUE_UNKNOWN;
    static const uint64_t spans[] = {1, 3, 200, 40000, 40000000, UINT64_C(1) << 41};
    return usual + (int64_t)(test_random(random) % spans[style % COUNT_OF(spans)] >> test_below(random, 3) * 6);
}

static EntryFacts random_facts(TreeMaker *maker, EntryType type, const ModelEntry *parent) {
    static const int64_t modes[] = {0644, 0644, 0755, 0600, 04755, 0666, 01777, 0};
    uint64_t *random = &maker->random;
    uint32_t style = parent ? (uint32_t)parent->facts.value[COLUMN_INODE] : 0;
    if (type == TYPE_DIR && (!parent || parent->depth < 1))
        style = test_below(random, 1000);
    EntryFacts facts = {{[COLUMN_FLAGS] = type, [COLUMN_INODE] = style}};
    facts.value[COLUMN_SIZE] = tree_random_value(maker, style, 0);
    facts.value[COLUMN_ALLOCATED] = style % 3 ? facts.value[COLUMN_SIZE] : tree_random_value(maker, style / 3, 0);
    facts.value[COLUMN_LINKS] = style % 4 ? 1 : 1 + test_below(random, 3);
    facts.value[COLUMN_ENTRIES] = type == TYPE_DIR ? 0 : VALUE_UNKNOWN;
    for (Column column = COLUMN_MODIFIED; column <= COLUMN_ACCESSED; column++) {
        int64_t time = tree_random_value(maker, style / column, 0);
        facts.value[column] = time == VALUE_UNKNOWN ? time : MODEL_NOW - time % 5000000000 + 1000;
    }
    facts.value[COLUMN_MODE] = style % 13 == 1 ? VALUE_UNKNOWN : modes[test_below(random, COUNT_OF(modes))];
    for (Column column = COLUMN_USER; column <= COLUMN_GROUP; column++)
        facts.value[column] = style % 5 == 1 && test_below(random, 2)
                                  ? VALUE_UNKNOWN
                                  : MODEL_FIRST_USER + test_below(random, 1 + style % 4);
    if (maker->extremes && test_below(random, 50) == 0) {
        int64_t margin = test_below(random, 3);
        facts.value[COLUMN_CREATED] = test_below(random, 2) ? INT64_MAX - margin : INT64_MIN + 1 + margin;
        facts.value[COLUMN_CHANGED] = -(int64_t)test_below(random, 1000);
        facts.value[COLUMN_MODE] = test_below(random, 010000);
        facts.value[COLUMN_USER] = test_below(random, 2) ? test_below(random, 8) : (uint32_t)test_random(random);
    }
    return facts;
}

void tree_push(RandomTree *tree, ModelEntry entry) {
    REQUIRE(ARRAY_RESERVE(tree->entries, tree->capacity, tree->count + 1));
    entry.root = tree->index;
    if (entry.parent != NO_ID)
        tree->entries[entry.parent].has_children = true;
    for (uint32_t above = entry.parent; above != NO_ID; above = tree->entries[above].parent)
        tree->entries[above].facts.value[COLUMN_ENTRIES]++;
    tree->entries[tree->count++] = entry;
}

bool tree_add(TreeMaker *maker, RandomTree *tree, uint32_t parent, const char *name, EntryType type) {
    const ModelEntry *above = parent == NO_ID ? NULL : &tree->entries[parent];
    bool windows = above ? above->windows : !tree->root && strcmp(name, "C:") == 0;
    Buffer path = {0};
    if (!above && tree->root)
        buffer_append_string(&path, tree->root);
    else
        buffer_printf(&path, "%s%s%s", above && strcmp(above->path, "/") != 0 ? above->path : "",
                      above || !windows ? "/" : "", name);
    bool fresh = take_path(maker, buffer_string(&path));
    if (fresh) {
        ModelEntry entry = {
            .path = arena_copy(maker->strings, buffer_text(&path)), .parent = parent, .windows = windows};
        entry.name = entry.path + path.size - strlen(name);
        entry.facts = random_facts(maker, type, above);
        entry.depth = above ? above->depth + 1 : 0;
        entry.hidden = name[0] == '.' || (above && above->hidden && (above->depth || !tree->root));
        tree_push(tree, entry);
    }
    buffer_free(&path);
    return fresh;
}

// Adds entries until there are `size`. Some folders get very many children, and some chains go deep.
void tree_grow(TreeMaker *maker, RandomTree *tree, size_t size) {
    uint64_t *random = &maker->random;
    Buffer name = {0};
    uint32_t parent = 0;
    REQUIRE(tree->entries && tree->count);
    while (tree->count < size) {
        if (test_below(random, 6) == 0) {
            uint32_t count = (uint32_t)tree->count;
            parent =
                test_below(random, 3) ? test_below(random, count) : count - 1 - test_below(random, min_u64(count, 4));
            while (tree->entries[parent].parent != NO_ID &&
                   (tree->entries[parent].facts.value[COLUMN_FLAGS] != TYPE_DIR || tree->entries[parent].depth > 12))
                parent = tree->entries[parent].parent;
        }
        name.size = 0;
        maker->append_name(maker, &name);
        if (maker->distinct)
            buffer_printf(&name, "=%zu", tree->count);
        // A long name is no folder, since long paths slow the reference down.
        uint32_t dice = name.size > 60 ? TYPE_FILE : test_below(random, 40);
        tree_add(maker, tree, parent, buffer_string(&name),
                 dice < TYPE_COUNT ? dice : (dice < 14 ? TYPE_DIR : TYPE_FILE));
    }
    buffer_free(&name);
}

RandomTree tree_make_root(TreeMaker *maker, const char *root, uint16_t index, size_t size) {
    RandomTree tree = {.root = root, .index = index};
    tree_forget_paths(maker);
    tree_add(maker, &tree, NO_ID, strrchr(root, '/') + 1, TYPE_DIR);
    tree_grow(maker, &tree, size);
    return tree;
}

Snapshot *tree_build(const RandomTree *tree, SnapshotLabel label) {
    Error error;
    Builder *builder;
    REQUIRE_OK(builder_create(BUILDER_KEEP_TOTALS, &builder, &error));
    BuilderInput *input = builder_input(builder);
    uint32_t *nodes = calloc(tree->count + 1, sizeof *nodes);
    REQUIRE(input && nodes);
    for (size_t i = 0; i < tree->count; i++) {
        const ModelEntry *entry = &tree->entries[i];
        EntryFacts facts = entry->facts;
        facts.value[COLUMN_FLAGS] |=
            (entry->windows ? ENTRY_WINDOWS : 0) | (entry->has_children ? BUILDER_OCCUPIED : 0);
        REQUIRE_OK(builder_add(input, entry->parent == NO_ID ? NO_ID : nodes[entry->parent], text_of(entry->name),
                               &facts, &nodes[i], &error));
    }
    label.root = tree->root;
    SnapshotOutput output = {memfd_create("snapshot", MFD_CLOEXEC), "model", pool_create(2)};
    REQUIRE_OK(builder_finish(builder, &label, &output, NULL, &error));
    Snapshot *snapshot;
    REQUIRE_OK(snapshot_open_fd(output.fd, "model", &snapshot, &error));
    REQUIRE_OK(snapshot_verify(snapshot, output.pool, &error));
    pool_destroy(output.pool);
    builder_destroy(builder);
    free(nodes);
    return snapshot;
}

#define PICK(random, words) (words)[test_below(random, COUNT_OF(words))]

// Few enough pieces that the engines' tests find runs of two or three.
static void append_sample_name(TreeMaker *maker, Buffer *name) {
    static const char *const plain[] = {"lib", "LIB", "ssl", "config", "Read", "file", "test", "a",
                                        "e",   "_",   "-",   "@",      "`",    "src",  "Doc",  "aa",
                                        "0f",  "so",  "17",  "qwertz", "MAIN", "x"};
    static const char *const foreign[] = {"Café", "cafe\xcc\x81", "É",    "Straße",   "İzmir",       "ı",
                                          "ов",   "日本",         "\xe9", "\xcc\x81", "\xe2\x84\xaa"};
    static const char *const extensions[] = {"",      "",     ".c",   ".H", ".so.1", ".tar.gz",
                                             ".html", ".jpg", ".png", ".é", ".7",    "."};
    uint64_t *random = &maker->random;
    if (test_below(random, 30) == 0)
        buffer_append_byte(name, '.');
    uint32_t pieces = 1 + test_below(random, test_below(random, 400) ? 4 : 600);
    uint32_t foreign_at = test_below(random, 100) < maker->foreign ? test_below(random, pieces) : NO_ID;
    for (uint32_t i = 0; i < pieces; i++)
        buffer_append_string(name, i == foreign_at ? PICK(random, foreign) : PICK(random, plain));
    if (test_below(random, 2))
        buffer_printf(name, "%x", test_below(random, 5000));
    if (test_below(random, 8) == 0)
        buffer_printf(name, ".x%u", test_below(random, 2000));
    else
        buffer_append_string(name, PICK(random, extensions));
}

Snapshot *sample_snapshot(SampleShape shape) {
    static const char *const import_tops[] = {"top", "C:", "lib"};
    Arena strings = {0};
    TreeMaker maker = tree_maker_open(&strings, shape.seed, (size_t)shape.entries * 2 + 64, append_sample_name);
    maker.foreign = shape.foreign;
    maker.extremes = true;
    RandomTree tree = {.root = shape.root};
    for (size_t i = 0; i < min_u64(shape.entries, shape.root ? 1 : COUNT_OF(import_tops)); i++)
        tree_add(&maker, &tree, NO_ID, shape.root ? strrchr(shape.root, '/') + 1 : import_tops[i], TYPE_DIR);
    Buffer name = {0};
    for (uint32_t level = 0; level < shape.chain && tree.count < shape.entries; level++) {
        name.size = 0;
        append_sample_name(&maker, &name);
        tree_add(&maker, &tree, (uint32_t)tree.count - 1, level < 2 ? "src" : buffer_string(&name), TYPE_DIR);
    }
    if (tree.count < shape.entries)
        tree_grow(&maker, &tree, shape.entries);
    Snapshot *snapshot = tree_build(&tree, (SnapshotLabel){0});
    buffer_free(&name);
    free(tree.entries);
    tree_maker_close(&maker);
    arena_free(&strings);
    return snapshot;
}
