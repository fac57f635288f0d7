// What the builder's own files share.
//
//     nodes in memory -> a sorted run -> the merge of all runs -> flags, hard links and totals -> the writer
//
// The nodes that were added since the last spill are a *batch*: a whole tree, with its own copy of the folders above
// what it holds. Spilling sorts a batch into a *run*, which lists its distinct names in name order and its entries in
// path order. Every later step reads and writes such lists from front to back. A small build is one run that stays in
// memory, and has nothing to merge.
//
// A node is 16 bytes and a record, which holds the name and the packed facts. Nodes lie in chunks that an input fills
// alone, so adding takes no lock, and the ids have a gap at the end of each input's last chunk.
#pragma once

#include "base/arena.h"
#include "base/huge_array.h"
#include "base/name_merge.h"
#include "builder/builder.h"
#include "builder/packed_facts.h"

enum {
    CACHE_LINE = 64,
    CHUNK_NODES = 4096,
    MAX_CHUNKS = MAX_ENTRIES / CHUNK_NODES + 65536, // with room for the inputs' gaps
    RECORD_HEAD = 4,                                // the name's size and the depth, in 16 bits each
};

// More flags that are not stored.
enum {
    NODE_LINKED = 1 << 30,   // a non-folder of several links
    NODE_COMBINED = 1 << 27, // it was added more than once
    NODE_GRAFTED = 1 << 26,
    PRIVATE_FLAGS = NODE_LINKED | NODE_COMBINED | NODE_GRAFTED | BUILDER_OCCUPIED | BUILDER_IMPLIED,
};

typedef struct {
    const char *record; // the head, the name, a NUL, the packed facts, 8 readable bytes
    uint32_t parent;
    uint32_t flags;
} BuilderNode;

typedef struct {
    uint32_t count;
    BuilderNode nodes[CHUNK_NODES];
} NodeChunk;

typedef struct {
    uint32_t node;
    uint32_t entry;  // the node's place in its run, once that is made; NO_ID if it has none
    IdRange members; // in the donor; not empty
} Graft;

typedef struct {
    int64_t key;
    RecordKind kind;
    bool used;
} RecordKey;

// What precedes an entry's packed facts in a run.
typedef struct __attribute__((packed)) {
    uint32_t flags;
    uint16_t depth;
} RunEntry;

typedef struct {
    NameRun dictionary; // its ids are the entries' names
    Spool entries;
    uint32_t entry_count;
    bool has_links; // some entry has NODE_LINKED
} SortedRun;

// A run in a journal starts with this, and its parts follow.
typedef enum { PART_NAMES, PART_ENTRIES, PART_IDS, PART_NOTES, PART_RECORDS, PART_COUNT } RunPart;

typedef struct {
    uint64_t checksum; // of the rest of the run; set when it is saved
    uint64_t layout;   // see journal_layout()
    uint64_t sizes[PART_COUNT];
    uint32_t name_count;
    uint32_t has_links;
} RunHeader;

struct Builder {
    BuilderMode mode;
    Scratch scratch;
    Pool *pool; // these two are for spills
    const Cancel *cancel;
    Spool journal;       // this builder's runs, one after another
    uint64_t saved_size; // how much of it builder_save() has done
    Spool *loaded;       // other builders' journals, whose files are this one's to close
    size_t loaded_count;
    size_t loaded_capacity;
    uint64_t batch_bytes; // what the batch takes, and will take to sort
    uint64_t batch_limit;
    Snapshot *donor;      // or NULL
    NodeChunk **chunks;   // MAX_CHUNKS of them, so that it never moves
    pthread_mutex_t lock; // for all that follows
    uint32_t chunk_count;
    BuilderInput *inputs;
    BuilderInput *own_input; // one of those, for the nodes that the builder adds itself; or NULL
    Graft *grafts;
    size_t graft_count;
    size_t graft_capacity;
    Buffer notes;   // of the batch, from writer_add_note()
    Buffer records; // of the batch, from writer_add_record()
    RecordKey recent_records[1024];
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

static inline uint16_t node_depth(const BuilderNode *node) {
    uint16_t depth;
    memcpy(&depth, node->record + sizeof(uint16_t), sizeof depth);
    return depth;
}

static inline const char *node_packed(const BuilderNode *node) {
    return node->record + RECORD_HEAD + node_name(node).size + 1;
}

Status builder_too_many_entries(Error *error);

// Frees the batch's nodes, and leaves the inputs usable.
void builder_clear_batch(Builder *builder);

// The flags of an entry that turns out to have children.
uint32_t builder_flags_with_children(uint32_t flags, bool holds_members);

// Several entries of one path on their way to being one. Zero-initialise it.
typedef struct {
    int64_t values[2][PACKED_VALUES]; // of the last that was given, and of the implied ones
    bool has[2];
} Combination;

void combination_add(Combination *combination, uint32_t flags, const char *packed);

// Appends the one entry to a run, and returns its flags.
uint32_t combination_write(Combination *combination, uint16_t depth, Spool *entries);

// What the sorting of a batch makes. Each array is to free().
typedef struct {
    Builder *builder;
    Pool *pool;
    const Cancel *cancel;
    uint32_t node_count;

    const char **names; // distinct, in name order
    uint32_t name_count;
    uint32_t *ranks; // by node: its index in `names`; after ordering_write_entries(), by entry

    uint32_t entry_count;
    bool has_links;
} Ordering;

// Fills `names` and `ranks`.
Status ordering_rank_names(Ordering *ordering, Error *error);

// Appends the entries in path order, and fills the rest, and each graft's `entry`.
Status ordering_write_entries(Ordering *ordering, Spool *entries, Error *error);

// Sorts the batch, and appends it to the journal as a run. The caller frees the ordering's arrays in any case.
Status journal_add_batch(Ordering *ordering, Error *error);

// The runs of all journals, oldest first, to free(). They borrow from the builder. Their notes and records are
// appended.
Status journal_list_runs(Builder *builder, SortedRun **runs, size_t *count, Buffer *notes, Buffer *records,
                         Error *error);

// Reads the next entry of a run. `*packed` lasts until the reader is used again.
static inline bool run_next_entry(SpoolReader *reader, RunEntry *entry, const char **packed) {
    const char *bytes = spool_peek(reader, sizeof *entry + 1);
    if (!bytes || !(bytes = spool_take(reader, sizeof *entry + packed_size(bytes + sizeof *entry))))
        return false;
    memcpy(entry, bytes, sizeof *entry);
    *packed = bytes + sizeof *entry;
    return true;
}

// Makes one run of several. Its spools are the caller's to free in any case.
Status runs_merge(Scratch *scratch, const SortedRun *runs, size_t count, const Cancel *cancel, SortedRun *merged,
                  Error *error);

// What follows from the whole tree, by entry unless it says otherwise.
typedef struct {
    const SortedRun *run;
    bool rooted;         // the top entry is the root of a crawl
    bool adds_sizes;     // it derives ENTRY_REPEAT and the folders' sizes
    bool counts_entries; // it derives COLUMN_ENTRIES
    Spool flags;         // uint32_t
    Spool depths;        // uint16_t
    Spool totals;        // for each folder
    Spool marks;         // where every so many entries lie in the run and in `totals`
} Derivation;

// Fills the spools, which derivation_free() frees in any case.
Status derivation_run(Derivation *derivation, const Cancel *cancel, Error *error);
void derivation_free(Derivation *derivation);

// SnapshotDraft's read_facts, for a Derivation.
void derivation_read_facts(void *context, uint32_t first, uint32_t count, EntryFacts *facts);

// Turns the grafts into nodes, as only the one run of a build that never spills can take them. Makes `own_input`.
Status grafts_expand(Builder *builder, Error *error);

// writer_write() for the draft `own` of the ordered nodes, with the builder's grafts spliced in.
Status ordering_write_grafted(const Ordering *ordering, const SnapshotLabel *label, const SnapshotDraft *own,
                              const SnapshotOutput *output, uint32_t *entries, Error *error);
