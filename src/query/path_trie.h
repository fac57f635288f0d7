// A set of paths as a tree of their names, in one block of plain data: the head, the nodes, a hash table that finds a
// node by its parent and name, and the names. Node 0 is "/".
#pragma once

#include "base/arena.h"

typedef struct {
    uint32_t node_count;
    uint32_t slot_count; // a power of two
    uint32_t path_count;
    uint32_t serial; // tells the lists of one query apart, also in the plans that are derived from it
} PathTrie;

// 0 stands for no child and no sibling.
typedef struct {
    uint32_t parent;       // an earlier node
    uint32_t first_child;  // a later one
    uint32_t next_sibling; // an earlier one
    uint32_t child_count;
    uint32_t name; // its offset among the names
    uint32_t hash; // of its whole path
    uint16_t name_size;
    uint16_t is_listed; // else it only leads to paths that are
} TrieNode;

static inline const TrieNode *path_trie_nodes(const PathTrie *trie) {
    return (const TrieNode *)(trie + 1);
}

Text path_trie_name(const PathTrie *trie, uint32_t node);

// The child of this name, or 0.
uint32_t path_trie_child(const PathTrie *trie, uint32_t parent, Text name);

typedef struct {
    Text name;
    uint32_t parent;
    uint32_t child; // the answer
} TrieLookup;

// The same for many at once, whose cache misses then overlap.
void path_trie_children(const PathTrie *trie, TrieLookup *lookups, size_t count);

// Goes down `path`, which has slashes, and stops at a listed node. False if it leaves the trie before its end.
bool path_trie_follow(const PathTrie *trie, Text path, uint32_t *node);

// Whether the path is listed, or lies beneath one that is.
bool path_trie_covers(const PathTrie *trie, Text path);

void path_trie_append_path(Buffer *out, const PathTrie *trie, uint32_t node);

// Whether `size` bytes from another process are a trie that is safe to use.
bool path_trie_is_valid(const PathTrie *trie, size_t size);

// Zero-initialise it. After a failure it gives node 0 for any name, and path_trie_finish() says so.
typedef struct {
    TrieNode *nodes;
    size_t node_count;
    size_t node_capacity;
    uint32_t *slots;
    size_t slot_count;
    Buffer names;
    bool failed;
} TrieBuilder;

enum { PATH_TRIE_MAX_NODES = 1 << 24 };

// Makes room for about so many nodes, and adds node 0.
void path_trie_start(TrieBuilder *builder, size_t expected);

typedef struct {
    Text text;
    uint32_t hash;
} TrieName;

TrieName path_trie_name_of(Text text);

// The child of this name, which is added unless it is there. A name has 1 to UINT16_MAX bytes.
uint32_t path_trie_add(TrieBuilder *builder, uint32_t parent, TrieName name);

// Starts loading what adding a name will read. `parent_hash` is 0 for "/", and else what this returned for the parent.
uint32_t path_trie_expect(const TrieBuilder *builder, uint32_t parent_hash, TrieName name);

// Writes the block into the arena, and frees the builder.
Status path_trie_finish(TrieBuilder *builder, uint32_t serial, Arena *arena, Text *block, Error *error);
