#include "tests/reference/model.h"

#include <stdlib.h>

#include "store/layers.h"
#include "tests/reference/naive.h"
#include "tests/reference/words.h"
#include "tests/support/testing.h"

static void append_name(TreeMaker *maker, Buffer *name) {
    words_append_name(name, &maker->random);
}

static bool is_within(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (size == 1 || path[size] == '/' || !path[size]);
}

// Makes a layer's entries part of the world, but for those that are `gone` or that a deeper root answers for.
static void show(World *world, RandomTree *layer, const bool *gone, const char *deeper) {
    for (size_t i = 0; i < layer->count; i++) {
        layer->entries[i].offline = world->roots[layer->index].offline;
        if (!(gone && gone[i]) && !(deeper && is_within(layer->entries[i].path, deeper)))
            world->entries[world->count++] = layer->entries[i];
    }
    free(layer->entries);
}

static const char *random_folder(TreeMaker *maker, const RandomTree *layer) {
    for (int attempt = 0; attempt < 1000; attempt++) {
        const ModelEntry *entry = &layer->entries[test_below(&maker->random, layer->count)];
        if (entry->depth && entry->depth < 4 && entry->has_children)
            return entry->path;
    }
    Buffer path = {0};
    buffer_printf(&path, "%s/apart", strcmp(layer->root, "/") == 0 ? "" : layer->root);
    const char *copy = arena_copy(maker->strings, buffer_text(&path));
    buffer_free(&path);
    return copy;
}

// Repeats an entry of `from`, and its ancestors, in `to`, with new facts. `copies` maps their indexes.
static uint32_t repeat(TreeMaker *maker, const RandomTree *from, uint32_t index, RandomTree *to, uint32_t *copies) {
    if (index == NO_ID || copies[index] != NO_ID)
        return index == NO_ID ? NO_ID : copies[index];
    ModelEntry entry = from->entries[index];
    entry.parent = repeat(maker, from, entry.parent, to, copies);
    entry.facts.value[COLUMN_SIZE] = tree_random_value(maker, 3, 0);
    tree_push(to, entry);
    return copies[index] = (uint32_t)to->count - 1;
}

// Deletes some subtrees of the base, changes some entries, and adds others. The base's paths are still taken.
static RandomTree make_overlay(TreeMaker *maker, const RandomTree *base, bool *gone, Buffer *hidden) {
    RandomTree overlay = {.root = base->root, .index = base->index};
    uint32_t *copies = malloc(base->count * sizeof *copies);
    REQUIRE(copies);
    memset(copies, 0xff, base->count * sizeof *copies);
    for (uint32_t i = 1; i < base->count; i++)
        gone[i] = gone[base->entries[i].parent] || test_below(&maker->random, 60) == 0;
    for (uint32_t i = 0; i < base->count; i++)
        if (!gone[i] && (i == 0 || test_below(&maker->random, 40) == 0))
            repeat(maker, base, i, &overlay, copies);
    tree_grow(maker, &overlay, overlay.count + base->count / 20);

    ModelEntry *sorted = malloc(base->count * sizeof *sorted);
    REQUIRE(sorted);
    for (uint32_t i = 0; i < base->count; i++) {
        gone[i] |= copies[i] != NO_ID;
        sorted[i] = base->entries[i];
        sorted[i].offline = gone[i];
    }
    naive_rank(sorted, base->count, maker->strings);
    for (uint32_t id = 0; id < base->count; id++)
        if (sorted[id].offline)
            buffer_append(hidden, &(IdRange){id, id + 1}, sizeof(IdRange));
    free(sorted);
    free(copies);
    return overlay;
}

// An import with some of a root's paths, more around them, and a Windows drive.
static RandomTree make_import(TreeMaker *maker, const RandomTree *source, uint16_t index, size_t size) {
    RandomTree import = {.index = index};
    uint32_t *copies = malloc(source->count * sizeof *copies);
    REQUIRE(copies);
    tree_forget_paths(maker);
    tree_add(maker, &import, NO_ID, "C:", TYPE_DIR);
    uint32_t top = NO_ID;
    for (const char *at = source->root + 1; *at; at += *at == '/') {
        size_t length = strcspn(at, "/");
        tree_add(maker, &import, top, arena_copy(maker->strings, (Text){at, length}), TYPE_DIR);
        top = (uint32_t)import.count - 1;
        at += length;
    }
    copies[0] = top;
    for (size_t i = 1; i < source->count; i++) {
        const ModelEntry *entry = &source->entries[i];
        bool wanted = (entry->parent == 0 || copies[entry->parent] != NO_ID) && import.count < size / 2 &&
                      test_below(&maker->random, 3);
        wanted = wanted && tree_add(maker, &import, copies[entry->parent], entry->name, TYPE_DIR);
        copies[i] = wanted ? (uint32_t)import.count - 1 : NO_ID;
    }
    tree_grow(maker, &import, size);
    tree_add(maker, &import, NO_ID, "top.txt", TYPE_FILE);
    free(copies);
    return import;
}

static void make_mixed(World *world, TreeMaker *maker, const char *root, uint32_t size) {
    RandomTree outer = tree_make_root(maker, root, 0, size);
    bool *gone = calloc(outer.count + 1, sizeof *gone);
    REQUIRE(gone);
    Buffer hidden = {0};
    RandomTree overlay = make_overlay(maker, &outer, gone, &hidden);
    RandomTree middle = tree_make_root(maker, random_folder(maker, &outer), 1, size / 2 + 1);
    RandomTree inner = tree_make_root(maker, random_folder(maker, &middle), 2, size / 4 + 1);
    RandomTree absent = tree_make_root(maker, random_folder(maker, &outer), 3, size / 8 + 1);
    RandomTree import = make_import(maker, &outer, 4, size / 2);
    RandomTree *layers[MAX_ROOTS] = {&outer, &middle, &inner, &absent, &import};
    for (size_t i = 0; i < MAX_ROOTS; i++)
        world->roots[i] = (StoreRoot){.snapshot = tree_build(layers[i], (SnapshotLabel){0}), .offline = i >= 3};
    SnapshotLabel label = {.base = &world->roots[0].snapshot->header.id,
                           .hidden = (const IdRange *)hidden.data,
                           .hidden_count = hidden.size / sizeof(IdRange)};
    world->roots[0].overlay = tree_build(&overlay, label);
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
    REQUIRE(world->entries);
    TreeMaker maker = tree_maker_open(&world->strings, seed, room, append_name);
    maker.distinct = shape == WORLD_DISTINCT;
    const char *root = roots[seed % COUNT_OF(roots)];
    if (shape == WORLD_MIXED) {
        make_mixed(world, &maker, root, size);
    } else {
        RandomTree layer = tree_make_root(&maker, root, 0, size);
        world->roots[world->view.count++].snapshot = tree_build(&layer, (SnapshotLabel){0});
        show(world, &layer, NULL, NULL);
    }
    Error error;
    REQUIRE_OK(layers_make(&world->view, &error));
    naive_rank(world->entries, world->count, &world->strings);
    tree_maker_close(&maker);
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
