#include "tests/reference/model.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "builder/builder.h"
#include "store/layers.h"
#include "tests/reference/naive.h"
#include "tests/reference/words.h"
#include "tests/support/testing.h"

// The entries of one snapshot, each after its parent.
typedef struct {
    ModelEntry *entries;
    size_t count;
    size_t capacity;
    const char *root; // NULL for an import
    uint16_t index;
} Layer;

typedef struct {
    World *world;
    uint64_t random;
    bool distinct;
    uint64_t *taken; // hashes of the present layer's paths
    size_t taken_size;
} Maker;

static bool take_path(Maker *maker, const char *path) {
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

static void forget_paths(Maker *maker) {
    memset(maker->taken, 0, maker->taken_size * sizeof *maker->taken);
}

// Stretches of entries share a style, so that blocks get every width, with and without unknown values.
static int64_t random_value(Maker *maker, uint32_t style, int64_t usual) {
    uint64_t *random = &maker->random;
    if (style % 7 == 3 ? test_below(random, 4) == 0 : style % 11 == 5)
        return VALUE_UNKNOWN;
    static const uint64_t spans[] = {1, 3, 200, 40000, 40000000, UINT64_C(1) << 41};
    return usual + (int64_t)(test_random(random) % spans[style % COUNT_OF(spans)] >> test_below(random, 3) * 6);
}

static EntryFacts random_facts(Maker *maker, EntryType type, const ModelEntry *parent) {
    static const int64_t modes[] = {0644, 0644, 0755, 0600, 04755, 0666, 01777, 0};
    uint64_t *random = &maker->random;
    uint32_t style = parent ? (uint32_t)parent->facts.value[COLUMN_INODE] : 0;
    if (type == TYPE_DIR && (!parent || parent->depth < 1))
        style = test_below(random, 1000);
    EntryFacts facts = {{[COLUMN_FLAGS] = type, [COLUMN_INODE] = style, [COLUMN_LINKS] = 1}};
    facts.value[COLUMN_SIZE] = facts.value[COLUMN_ALLOCATED] = random_value(maker, style, 0);
    for (Column column = COLUMN_MODIFIED; column <= COLUMN_CREATED; column++) {
        int64_t time = random_value(maker, style / column, 0);
        facts.value[column] = time == VALUE_UNKNOWN ? time : MODEL_NOW - time % 5000000000 + 1000;
    }
    facts.value[COLUMN_MODE] = style % 13 == 1 ? VALUE_UNKNOWN : modes[test_below(random, COUNT_OF(modes))];
    for (Column column = COLUMN_USER; column <= COLUMN_GROUP; column++)
        facts.value[column] = style % 5 == 1 && test_below(random, 2)
                                  ? VALUE_UNKNOWN
                                  : MODEL_FIRST_USER + test_below(random, 1 + style % 4);
    return facts;
}

static void push(Layer *layer, ModelEntry entry) {
    REQUIRE(ARRAY_RESERVE(layer->entries, layer->capacity, layer->count + 1));
    entry.root = layer->index;
    if (entry.parent != NO_ID)
        layer->entries[entry.parent].has_children = true;
    layer->entries[layer->count++] = entry;
}

static bool add(Maker *maker, Layer *layer, uint32_t parent, const char *name, EntryType type) {
    const ModelEntry *above = parent == NO_ID ? NULL : &layer->entries[parent];
    bool windows = above ? above->windows : !layer->root && strcmp(name, "C:") == 0;
    Buffer path = {0};
    if (!above && layer->root)
        buffer_append_string(&path, layer->root);
    else
        buffer_printf(&path, "%s%s%s", above && strcmp(above->path, "/") != 0 ? above->path : "",
                      above || !windows ? "/" : "", name);
    bool fresh = take_path(maker, buffer_string(&path));
    if (fresh) {
        ModelEntry entry = {
            .path = arena_copy(&maker->world->strings, buffer_text(&path)), .parent = parent, .windows = windows};
        entry.name = entry.path + path.size - strlen(name);
        entry.facts = random_facts(maker, type, above);
        entry.depth = above ? above->depth + 1 : 0;
        entry.hidden = name[0] == '.' || (above && above->hidden && (above->depth || !layer->root));
        push(layer, entry);
    }
    buffer_free(&path);
    return fresh;
}

// Adds entries until there are `size`. Some folders get very many children, and some chains go deep.
static void grow(Maker *maker, Layer *layer, size_t size) {
    uint64_t *random = &maker->random;
    Buffer name = {0};
    uint32_t parent = 0;
    REQUIRE(layer->entries && layer->count);
    while (layer->count < size) {
        if (test_below(random, 6) == 0) {
            uint32_t count = (uint32_t)layer->count;
            parent =
                test_below(random, 3) ? test_below(random, count) : count - 1 - test_below(random, min_u64(count, 4));
            while (layer->entries[parent].parent != NO_ID &&
                   (layer->entries[parent].facts.value[COLUMN_FLAGS] != TYPE_DIR || layer->entries[parent].depth > 12))
                parent = layer->entries[parent].parent;
        }
        name.size = 0;
        words_append_name(&name, random);
        if (maker->distinct)
            buffer_printf(&name, "=%zu", layer->count);
        // A long name is no folder, since long paths slow the reference down.
        uint32_t dice = name.size > 60 ? TYPE_FILE : test_below(random, 40);
        add(maker, layer, parent, buffer_string(&name), dice < TYPE_COUNT ? dice : (dice < 14 ? TYPE_DIR : TYPE_FILE));
    }
    buffer_free(&name);
}

static Layer make_root(Maker *maker, const char *root, uint16_t index, size_t size) {
    Layer layer = {.root = root, .index = index};
    forget_paths(maker);
    add(maker, &layer, NO_ID, strrchr(root, '/') + 1, TYPE_DIR);
    grow(maker, &layer, size);
    return layer;
}

static Snapshot *build(const Layer *layer, SnapshotLabel label) {
    Error error;
    Builder *builder;
    REQUIRE_OK(builder_create(BUILDER_KEEP_TOTALS, &builder, &error));
    BuilderInput *input = builder_input(builder);
    uint32_t *nodes = calloc(layer->count + 1, sizeof *nodes);
    REQUIRE(input && nodes);
    for (size_t i = 0; i < layer->count; i++) {
        const ModelEntry *entry = &layer->entries[i];
        EntryFacts facts = entry->facts;
        facts.value[COLUMN_FLAGS] |=
            (entry->windows ? ENTRY_WINDOWS : 0) | (entry->has_children ? BUILDER_OCCUPIED : 0);
        REQUIRE_OK(builder_add(input, entry->parent == NO_ID ? NO_ID : nodes[entry->parent], text_of(entry->name),
                               &facts, &nodes[i], &error));
    }
    label.root = layer->root;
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

static bool is_within(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (size == 1 || path[size] == '/' || !path[size]);
}

// Makes a layer's entries part of the world, but for those that are `gone` or that a deeper root answers for.
static void show(World *world, Layer *layer, const bool *gone, const char *deeper) {
    for (size_t i = 0; i < layer->count; i++) {
        layer->entries[i].offline = world->roots[layer->index].offline;
        if (!(gone && gone[i]) && !(deeper && is_within(layer->entries[i].path, deeper)))
            world->entries[world->count++] = layer->entries[i];
    }
    free(layer->entries);
}

static const char *random_folder(Maker *maker, const Layer *layer) {
    for (int attempt = 0; attempt < 1000; attempt++) {
        const ModelEntry *entry = &layer->entries[test_below(&maker->random, layer->count)];
        if (entry->depth && entry->depth < 4 && entry->has_children)
            return entry->path;
    }
    Buffer path = {0};
    buffer_printf(&path, "%s/apart", strcmp(layer->root, "/") == 0 ? "" : layer->root);
    const char *copy = arena_copy(&maker->world->strings, buffer_text(&path));
    buffer_free(&path);
    return copy;
}

// Repeats an entry of `from`, and its ancestors, in `to`, with new facts. `copies` maps their indexes.
static uint32_t repeat(Maker *maker, const Layer *from, uint32_t index, Layer *to, uint32_t *copies) {
    if (index == NO_ID || copies[index] != NO_ID)
        return index == NO_ID ? NO_ID : copies[index];
    ModelEntry entry = from->entries[index];
    entry.parent = repeat(maker, from, entry.parent, to, copies);
    entry.facts.value[COLUMN_SIZE] = random_value(maker, 3, 0);
    push(to, entry);
    return copies[index] = (uint32_t)to->count - 1;
}

// Deletes some subtrees of the base, changes some entries, and adds others. The base's paths are still taken.
static Layer make_overlay(Maker *maker, const Layer *base, bool *gone, Buffer *hidden) {
    Layer overlay = {.root = base->root, .index = base->index};
    uint32_t *copies = malloc(base->count * sizeof *copies);
    REQUIRE(copies);
    memset(copies, 0xff, base->count * sizeof *copies);
    for (uint32_t i = 1; i < base->count; i++)
        gone[i] = gone[base->entries[i].parent] || test_below(&maker->random, 60) == 0;
    for (uint32_t i = 0; i < base->count; i++)
        if (!gone[i] && (i == 0 || test_below(&maker->random, 40) == 0))
            repeat(maker, base, i, &overlay, copies);
    grow(maker, &overlay, overlay.count + base->count / 20);

    ModelEntry *sorted = malloc(base->count * sizeof *sorted);
    REQUIRE(sorted);
    for (uint32_t i = 0; i < base->count; i++) {
        gone[i] |= copies[i] != NO_ID;
        sorted[i] = base->entries[i];
        sorted[i].offline = gone[i];
    }
    naive_rank(sorted, base->count, &maker->world->strings);
    for (uint32_t id = 0; id < base->count; id++)
        if (sorted[id].offline)
            buffer_append(hidden, &(IdRange){id, id + 1}, sizeof(IdRange));
    free(sorted);
    free(copies);
    return overlay;
}

// An import with some of a root's paths, more around them, and a Windows drive.
static Layer make_import(Maker *maker, const Layer *source, uint16_t index, size_t size) {
    Layer import = {.index = index};
    uint32_t *copies = malloc(source->count * sizeof *copies);
    REQUIRE(copies);
    forget_paths(maker);
    add(maker, &import, NO_ID, "C:", TYPE_DIR);
    uint32_t top = NO_ID;
    for (const char *at = source->root + 1; *at; at += *at == '/') {
        size_t length = strcspn(at, "/");
        add(maker, &import, top, arena_copy(&maker->world->strings, (Text){at, length}), TYPE_DIR);
        top = (uint32_t)import.count - 1;
        at += length;
    }
    copies[0] = top;
    for (size_t i = 1; i < source->count; i++) {
        const ModelEntry *entry = &source->entries[i];
        bool wanted = (entry->parent == 0 || copies[entry->parent] != NO_ID) && import.count < size / 2 &&
                      test_below(&maker->random, 3);
        wanted = wanted && add(maker, &import, copies[entry->parent], entry->name, TYPE_DIR);
        copies[i] = wanted ? (uint32_t)import.count - 1 : NO_ID;
    }
    grow(maker, &import, size);
    add(maker, &import, NO_ID, "top.txt", TYPE_FILE);
    free(copies);
    return import;
}

static void make_mixed(Maker *maker, const char *root, uint32_t size) {
    World *world = maker->world;
    Layer outer = make_root(maker, root, 0, size);
    bool *gone = calloc(outer.count + 1, sizeof *gone);
    REQUIRE(gone);
    Buffer hidden = {0};
    Layer overlay = make_overlay(maker, &outer, gone, &hidden);
    Layer middle = make_root(maker, random_folder(maker, &outer), 1, size / 2 + 1);
    Layer inner = make_root(maker, random_folder(maker, &middle), 2, size / 4 + 1);
    Layer absent = make_root(maker, random_folder(maker, &outer), 3, size / 8 + 1);
    Layer import = make_import(maker, &outer, 4, size / 2);
    Layer *layers[MAX_ROOTS] = {&outer, &middle, &inner, &absent, &import};
    for (size_t i = 0; i < MAX_ROOTS; i++)
        world->roots[i] = (StoreRoot){.snapshot = build(layers[i], (SnapshotLabel){0}), .offline = i >= 3};
    SnapshotLabel label = {.base = &world->roots[0].snapshot->header.id,
                           .hidden = (const IdRange *)hidden.data,
                           .hidden_count = hidden.size / sizeof(IdRange)};
    world->roots[0].overlay = build(&overlay, label);
    world->view.count = MAX_ROOTS;
    show(world, &outer, gone, middle.root);
    show(world, &overlay, NULL, middle.root);
    show(world, &middle, NULL, inner.root);
    for (size_t i = 2; i < MAX_ROOTS; i++)
        show(world, layers[i], NULL, NULL);
    buffer_free(&hidden);
    free(gone);
}

void world_make(World *world, WorldShape shape, uint32_t size, uint64_t seed) {
    static const char *const roots[] = {"/world", "/", "/Üb/lib 2/.world"};
    size_t room = (size_t)size * 4 + 64;
    *world = (World){.entries = calloc(room, sizeof(ModelEntry)), .view.roots = world->roots};
    Maker maker = {world, seed, shape == WORLD_DISTINCT, calloc(room, sizeof(uint64_t)), room};
    REQUIRE(world->entries && maker.taken);
    const char *root = roots[seed % COUNT_OF(roots)];
    if (shape == WORLD_MIXED) {
        make_mixed(&maker, root, size);
    } else {
        Layer layer = make_root(&maker, root, 0, size);
        world->roots[world->view.count++].snapshot = build(&layer, (SnapshotLabel){0});
        show(world, &layer, NULL, NULL);
    }
    Error error;
    REQUIRE_OK(layers_make(&world->view, &error));
    naive_rank(world->entries, world->count, &world->strings);
    free(maker.taken);
}

void world_free(World *world) {
    for (size_t i = 0; i < world->view.count; i++) {
        snapshot_close(world->roots[i].snapshot);
        snapshot_close(world->roots[i].overlay);
    }
    layers_free(&world->view);
    arena_free(&world->strings);
    free(world->entries);
}
