// What the builder's own files share.
//
// A node is 20 bytes and a record. The record holds the name and the facts, each value in as few bytes as it needs,
// which is about a third of an EntryFacts. Nodes lie in chunks that an input fills alone, so adding takes no lock, and
// the ids have a gap at the end of each input's last chunk.
#pragma once

#include "base/arena.h"
#include "builder/builder.h"

enum {
    CHUNK_NODES = 4096,
    MAX_CHUNKS = MAX_ENTRIES / CHUNK_NODES + 65536, // with room for the inputs' gaps
    NODE_LINKED = 1 << 28,                          // a flag that is not stored: a non-folder of several links
    RECORD_HEAD = 10,                               // the name's size in 16 bits, then 4 bits for each value's width
    WIDTH_UNKNOWN = 15,
};

_Static_assert(FACT_COUNT <= 16, "a record's head has room for the width of each fact and of the device");

typedef struct {
    // The head, the name, a NUL, the facts from COLUMN_SIZE on, the device, and 8 readable bytes.
    const char *record __attribute__((packed, aligned(4)));
    uint32_t parent;
    uint32_t flags;
    uint16_t depth;
} BuilderNode;

typedef struct {
    uint32_t count;
    BuilderNode nodes[CHUNK_NODES];
} NodeChunk;

typedef struct {
    uint32_t node;
    IdRange members; // in the donor; not empty
} Graft;

struct Builder {
    BuilderMode mode;
    Snapshot *donor;      // or NULL
    NodeChunk **chunks;   // MAX_CHUNKS of them, so that it never moves
    pthread_mutex_t lock; // for all that follows
    uint32_t chunk_count;
    BuilderInput *inputs;
    Graft *grafts;
    size_t graft_count;
    size_t graft_capacity;
    SnapshotNote *notes;
    size_t note_count;
    size_t note_capacity;
    Arena note_text;
    bool note_lost;
};

static inline BuilderNode *builder_node(const Builder *builder, uint32_t node) {
    return &builder->chunks[node / CHUNK_NODES]->nodes[node % CHUNK_NODES];
}

// One more than any node's id.
static inline size_t builder_id_limit(const Builder *builder) {
    if (!builder->chunk_count)
        return 0;
    return (size_t)(builder->chunk_count - 1) * CHUNK_NODES + builder->chunks[builder->chunk_count - 1]->count;
}

static inline Text node_name(const BuilderNode *node) {
    uint16_t size;
    memcpy(&size, node->record, sizeof size);
    return (Text){node->record + RECORD_HEAD, size};
}

// Decodes the values of the columns before `end`. The one after the facts, FACT_COUNT, is the device.
static inline void node_values(const BuilderNode *node, int end, int64_t *values) {
    uint64_t head;
    memcpy(&head, node->record + sizeof(uint16_t), sizeof head);
    const char *at = node->record + RECORD_HEAD + node_name(node).size + 1;
    values[COLUMN_FLAGS] = node->flags;
    for (int column = COLUMN_SIZE; column < end; column++, head >>= 4) {
        unsigned width = head & 15;
        uint64_t bits;
        memcpy(&bits, at, sizeof bits);
        bits = width < 8 ? bits & ((UINT64_C(1) << 8 * width) - 1) : bits;
        values[column] = width == WIDTH_UNKNOWN ? VALUE_UNKNOWN : (int64_t)bits;
        at += width == WIDTH_UNKNOWN ? 0 : width;
    }
}

// An array that is not zeroed, in huge pages if it is large. To free(). Never NULL for a count of 0.
void *builder_array(size_t count, size_t item_size);

Status builder_too_many_entries(Error *error);

// An entry that has children.
typedef struct {
    uint32_t entry;
    uint32_t node;
    uint32_t parent;  // an earlier branch, or NO_ID
    int64_t total[2]; // COLUMN_SIZE and COLUMN_ALLOCATED
} Branch;

// What the steps of builder_finish() make, in order. Each array is to free().
typedef struct {
    Builder *builder;
    Pool *pool;
    const Cancel *cancel;
    bool rooted; // the top entry is the root of a crawl
    uint32_t node_count;

    const char **names; // distinct, in name order
    uint32_t name_count;
    uint32_t *ranks; // by node: its index in `names`

    uint32_t *first_child; // by node, then for the top, then the end: where the children start in `children`
    uint64_t *children;    // rank << 32 | node, ascending for each parent; CHILD_DROPPED for a sibling's duplicate
    uint32_t entry_count;
    uint32_t *entry_nodes;
    uint32_t *entry_names;
    uint16_t *depths;
    Branch *branches; // in path order
    size_t branch_count;
    uint32_t *linked; // the nodes with NODE_LINKED that are no members, in path order
    size_t linked_count;
} Ordering;

#define CHILD_DROPPED UINT64_MAX

// Fills `names` and `ranks`.
Status ordering_rank_names(Ordering *ordering, Error *error);

// Fills the rest but for the totals, frees `ranks`, and sets the flags that follow from the tree.
Status ordering_arrange(Ordering *ordering, Error *error);

// Sets ENTRY_REPEAT and the branches' totals.
Status ordering_add_up(Ordering *ordering, Error *error);

// SnapshotDraft's read_facts, for an Ordering.
void ordering_read_facts(void *context, uint32_t first, uint32_t count, EntryFacts *facts);

// writer_write() for the draft `own` of the ordered nodes, with the builder's grafts spliced in.
Status ordering_write_grafted(const Ordering *ordering, const SnapshotLabel *label, const SnapshotDraft *own,
                              const SnapshotOutput *output, uint32_t *entries, Error *error);
