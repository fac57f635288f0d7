// A slot holds a node's number, and above it 8 bits of its hash, so that a name that is not there seldom reads a node.
#include "query/path_trie.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/huge_array.h"

enum { NODE_MASK = PATH_TRIE_MAX_NODES - 1, USUAL_NAME = 16 };

typedef struct {
    const TrieNode *nodes;
    const uint32_t *slots;
    size_t slot_count;
    const char *names;
} TrieParts;

static TrieParts parts_of(const PathTrie *trie) {
    const uint32_t *slots = (const uint32_t *)(path_trie_nodes(trie) + trie->node_count);
    return (TrieParts){path_trie_nodes(trie), slots, trie->slot_count, (const char *)(slots + trie->slot_count)};
}

static TrieParts parts_of_builder(const TrieBuilder *builder) {
    return (TrieParts){builder->nodes, builder->slots, builder->slot_count, builder->names.data};
}

static Text name_of(TrieParts parts, uint32_t node) {
    return (Text){parts.names + parts.nodes[node].name, parts.nodes[node].name_size};
}

TrieName path_trie_name_of(Text text) {
    return (TrieName){text, (uint32_t)XXH3_64bits(text.data, text.size)};
}

// It follows from the path alone, so that a path's slots can be fetched before its nodes are known.
static inline uint32_t hash_of(uint32_t parent_hash, TrieName name) {
    return name.hash + parent_hash * 0x9e3779b1U;
}

static inline uint32_t tag_of(uint32_t hash) {
    return hash & ~(uint32_t)NODE_MASK;
}

// The place of the node's slot, or of the empty one that it would take.
static inline size_t find_slot(TrieParts parts, uint32_t parent, Text name, uint32_t hash) {
    for (size_t at = hash;; at++) {
        at &= parts.slot_count - 1;
        uint32_t node = parts.slots[at] & NODE_MASK;
        if (!node || ((parts.slots[at] ^ node) == tag_of(hash) && parts.nodes[node].parent == parent &&
                      text_equal(name_of(parts, node), name)))
            return at;
    }
}

Text path_trie_name(const PathTrie *trie, uint32_t node) {
    return name_of(parts_of(trie), node);
}

uint32_t path_trie_child(const PathTrie *trie, uint32_t parent, Text name) {
    TrieParts parts = parts_of(trie);
    uint32_t hash = hash_of(parts.nodes[parent].hash, path_trie_name_of(name));
    return parts.slots[find_slot(parts, parent, name, hash)] & NODE_MASK;
}

// The node in the slot where a search starts, if it may be the one.
static uint32_t likely_node(TrieParts parts, uint32_t hash) {
    uint32_t slot = parts.slots[hash & (parts.slot_count - 1)];
    return tag_of(slot) == tag_of(hash) ? slot & NODE_MASK : 0;
}

// Until the last pass, `child` holds the hash.
void path_trie_children(const PathTrie *trie, TrieLookup *lookups, size_t count) {
    TrieParts parts = parts_of(trie);
    for (TrieLookup *one = lookups; one < lookups + count; one++) {
        one->child = hash_of(parts.nodes[one->parent].hash, path_trie_name_of(one->name));
        __builtin_prefetch(&parts.slots[one->child & (parts.slot_count - 1)]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&parts.nodes[likely_node(parts, lookups[i].child)].name);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(name_of(parts, likely_node(parts, lookups[i].child)).data);
    for (TrieLookup *one = lookups; one < lookups + count; one++)
        one->child = parts.slots[find_slot(parts, one->parent, one->name, one->child)] & NODE_MASK;
}

bool path_trie_follow(const PathTrie *trie, Text path, uint32_t *node) {
    *node = 0;
    for (size_t at = 0; at < path.size && !path_trie_nodes(trie)[*node].is_listed; at++) {
        const char *slash = memchr(path.data + at, '/', path.size - at);
        Text name = {path.data + at, slash ? (size_t)(slash - path.data) - at : path.size - at};
        if (name.size && !(*node = path_trie_child(trie, *node, name)))
            return false;
        at += name.size;
    }
    return true;
}

bool path_trie_covers(const PathTrie *trie, Text path) {
    uint32_t node = 0;
    return path_trie_follow(trie, path, &node) && path_trie_nodes(trie)[node].is_listed;
}

void path_trie_append_path(Buffer *out, const PathTrie *trie, uint32_t node) {
    size_t size = 0;
    for (uint32_t above = node; above; above = path_trie_nodes(trie)[above].parent)
        size += 1 + path_trie_name(trie, above).size;
    buffer_append_zeros(out, size);
    for (size_t end = out->size; node && !out->failed; node = path_trie_nodes(trie)[node].parent) {
        Text name = path_trie_name(trie, node);
        end -= name.size;
        memcpy(out->data + end, name.data, name.size);
        out->data[--end] = '/';
    }
    if (!size)
        buffer_append_byte(out, '/');
}

static bool node_is_valid(const PathTrie *trie, uint32_t index, size_t names_size) {
    const TrieNode *nodes = path_trie_nodes(trie);
    const TrieNode *node = &nodes[index];
    if ((uint64_t)node->name + node->name_size > names_size || (index && node->parent >= index))
        return false;
    if (node->first_child && (node->first_child >= trie->node_count || nodes[node->first_child].parent != index))
        return false;
    return !node->next_sibling || (node->next_sibling < index && nodes[node->next_sibling].parent == node->parent);
}

bool path_trie_is_valid(const PathTrie *trie, size_t size) {
    if (size < sizeof *trie || !trie->node_count || trie->node_count > PATH_TRIE_MAX_NODES ||
        trie->slot_count & (trie->slot_count - 1))
        return false;
    uint64_t head = sizeof *trie + trie->node_count * sizeof(TrieNode) + trie->slot_count * sizeof(uint32_t);
    if (head > size)
        return false;
    for (uint32_t node = 0; node < trie->node_count; node++)
        if (!node_is_valid(trie, node, size - head))
            return false;
    size_t used = 0;
    const uint32_t *slots = parts_of(trie).slots;
    for (size_t at = 0; at < trie->slot_count; at++) {
        if ((slots[at] & NODE_MASK) >= trie->node_count)
            return false;
        used += (slots[at] & NODE_MASK) != 0;
    }
    return used < trie->slot_count;
}

// At most three slots in four are used.
static void reserve_nodes(TrieBuilder *builder, size_t count) {
    size_t size = max_u64(builder->slot_count, 16);
    while (size / 4 * 3 < count)
        size *= 2;
    free(builder->slots);
    builder->slots = huge_array(size, sizeof *builder->slots);
    builder->slot_count = size;
    builder->failed = !builder->slots || !ARRAY_RESERVE(builder->nodes, builder->node_capacity, size / 4 * 3) ||
                      !buffer_reserve(&builder->names, count * USUAL_NAME);
    if (builder->failed)
        return;
    memset(builder->slots, 0, size * sizeof *builder->slots);
    TrieParts parts = parts_of_builder(builder);
    for (uint32_t node = 1; node < builder->node_count; node++) {
        const TrieNode *own = &builder->nodes[node];
        builder->slots[find_slot(parts, own->parent, name_of(parts, node), own->hash)] = tag_of(own->hash) | node;
    }
}

void path_trie_start(TrieBuilder *builder, size_t expected) {
    reserve_nodes(builder, min_u64(expected, PATH_TRIE_MAX_NODES));
    if (!builder->failed)
        builder->nodes[builder->node_count++] = (TrieNode){0};
}

uint32_t path_trie_add(TrieBuilder *builder, uint32_t parent, TrieName name) {
    if (!builder->failed && builder->node_count == builder->slot_count / 4 * 3)
        reserve_nodes(builder, builder->node_count + 1);
    builder->failed = builder->failed || builder->node_count == PATH_TRIE_MAX_NODES || builder->names.failed;
    if (builder->failed)
        return 0;
    uint32_t hash = hash_of(builder->nodes[parent].hash, name);
    uint32_t *slot = &builder->slots[find_slot(parts_of_builder(builder), parent, name.text, hash)];
    if (*slot)
        return *slot & NODE_MASK;
    uint32_t node = (uint32_t)builder->node_count++;
    TrieNode *above = &builder->nodes[parent];
    builder->nodes[node] =
        (TrieNode){parent, 0, above->first_child, 0, (uint32_t)builder->names.size, hash, (uint16_t)name.text.size};
    above->first_child = node;
    above->child_count++;
    buffer_append_text(&builder->names, name.text);
    *slot = tag_of(hash) | node;
    return node;
}

uint32_t path_trie_expect(const TrieBuilder *builder, uint32_t parent_hash, TrieName name) {
    uint32_t hash = hash_of(parent_hash, name);
    if (!builder->failed)
        __builtin_prefetch(&builder->slots[hash & (builder->slot_count - 1)]);
    return hash;
}

Status path_trie_finish(TrieBuilder *builder, uint32_t serial, Arena *arena, Text *block, Error *error) {
    bool is_full = builder->node_count == PATH_TRIE_MAX_NODES;
    PathTrie head = {(uint32_t)builder->node_count, (uint32_t)builder->slot_count, .serial = serial};
    for (size_t node = 0; node < builder->node_count; node++)
        head.path_count += builder->nodes[node].is_listed;
    size_t nodes_size = builder->node_count * sizeof *builder->nodes;
    size_t slots_size = builder->slot_count * sizeof *builder->slots;
    size_t size = sizeof head + nodes_size + slots_size + builder->names.size;
    char *bytes = builder->failed || builder->names.failed ? NULL : arena_allocate(arena, size);
    if (bytes) {
        char *slots = mempcpy(mempcpy(bytes, &head, sizeof head), builder->nodes, nodes_size);
        memcpy(mempcpy(slots, builder->slots, slots_size), buffer_text(&builder->names).data, builder->names.size);
        *block = (Text){bytes, size};
    }
    free(builder->nodes);
    free(builder->slots);
    buffer_free(&builder->names);
    *builder = (TrieBuilder){0};
    if (is_full)
        return error_set(error, STATUS_BAD_INPUT, "the list's paths pass through too many folders");
    return bytes ? STATUS_OK : error_no_memory(error);
}
