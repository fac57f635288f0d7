// Adding nodes to the batch.
#include <stdlib.h>
#include <unistd.h>

#include "base/quote.h"
#include "builder/builder_parts.h"
#include "index-format/clutter_names.h"

enum {
    FIRST_SLAB = 32 << 10,
    SLABS_A_BATCH = 256,                   // at least, so that many inputs leave little unused
    RECORD_TAIL = 1 + PACKED_MAX_SIZE + 8, // the most that follows a name: see BuilderNode
    NODE_COST = sizeof(BuilderNode) + 40,  // beside its record, and with the arrays that sort it
    CHARGE_STEP = 4096,                    // an input tells the builder of so many bytes at once
};

// Records lie in slabs, which grow in size up to a huge page.
typedef struct Slab {
    struct Slab *earlier;
    char bytes[];
} Slab;

struct BuilderInput {
    _Alignas(CACHE_LINE) Builder *builder;
    BuilderInput *next;
    NodeChunk *chunk;
    uint32_t chunk_first; // the id of its first node
    uint64_t device;
    Slab *slab;
    size_t slab_size;
    size_t slab_used;
    size_t uncharged;
};

Status builder_create(BuilderMode mode, Builder **builder, Error *error) {
    Builder *made = calloc(1, sizeof *made);
    NodeChunk **chunks = malloc(MAX_CHUNKS * sizeof *chunks);
    *builder = NULL;
    if (!made || !chunks) {
        free(made);
        free(chunks);
        return error_no_memory(error);
    }
    made->mode = mode;
    made->chunks = chunks;
    made->journal.scratch = &made->scratch;
    builder_limit(made, (ScratchLimits){0}, NULL, NULL);
    pthread_mutex_init(&made->lock, NULL);
    *builder = made;
    return STATUS_OK;
}

void builder_limit(Builder *builder, ScratchLimits limits, Pool *pool, const Cancel *cancel) {
    scratch_start(&builder->scratch, limits);
    builder->batch_limit = 2 * scratch_quarter(&builder->scratch);
    builder->pool = pool;
    builder->cancel = cancel;
}

bool builder_is_full(const Builder *builder) {
    return __atomic_load_n(&builder->batch_bytes, __ATOMIC_RELAXED) >= builder->batch_limit;
}

void builder_charge(BuilderInput *input, size_t bytes) {
    input->uncharged += bytes;
    if (input->uncharged >= CHARGE_STEP) {
        __atomic_fetch_add(&input->builder->batch_bytes, input->uncharged, __ATOMIC_RELAXED);
        input->uncharged = 0;
    }
}

void builder_clear_batch(Builder *builder) {
    for (BuilderInput *input = builder->inputs; input; input = input->next) {
        while (input->slab) {
            Slab *slab = input->slab;
            input->slab = slab->earlier;
            free(slab);
        }
        *input = (BuilderInput){.builder = builder, .next = input->next, .device = input->device};
    }
    while (builder->chunk_count)
        free(builder->chunks[--builder->chunk_count]);
    builder->batch_bytes = 0;
}

void builder_destroy(Builder *builder) {
    if (!builder)
        return;
    builder_clear_batch(builder);
    while (builder->inputs) {
        BuilderInput *input = builder->inputs;
        builder->inputs = input->next;
        free(input);
    }
    for (size_t i = 0; i < builder->loaded_count; i++)
        close(builder->loaded[i].fd);
    free(builder->loaded);
    spool_free(&builder->journal);
    free(builder->chunks);
    snapshot_close(builder->donor);
    free(builder->grafts);
    buffer_free(&builder->notes);
    buffer_free(&builder->records);
    pthread_mutex_destroy(&builder->lock);
    free(builder);
}

BuilderInput *builder_input(Builder *builder) {
    BuilderInput *input = aligned_alloc(CACHE_LINE, sizeof *input);
    if (!input)
        return NULL;
    pthread_mutex_lock(&builder->lock);
    *input = (BuilderInput){.builder = builder, .next = builder->inputs};
    builder->inputs = input;
    pthread_mutex_unlock(&builder->lock);
    return input;
}

Builder *builder_of_input(const BuilderInput *input) {
    return input->builder;
}

void builder_set_device(BuilderInput *input, uint64_t device) {
    input->device = device;
}

Status builder_too_many_entries(Error *error) {
    return error_set(error, STATUS_BAD_INPUT,
                     "a snapshot holds at most %d entries; split them among several roots or lists", MAX_ENTRIES);
}

static Status add_chunk(BuilderInput *input, Error *error) {
    Builder *builder = input->builder;
    NodeChunk *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return error_no_memory(error);
    chunk->count = 0;
    pthread_mutex_lock(&builder->lock);
    uint32_t index = builder->chunk_count;
    if (index < MAX_CHUNKS)
        builder->chunks[builder->chunk_count++] = chunk;
    pthread_mutex_unlock(&builder->lock);
    if (index == MAX_CHUNKS) {
        free(chunk);
        return builder_too_many_entries(error);
    }
    input->chunk = chunk;
    input->chunk_first = index * CHUNK_NODES;
    return STATUS_OK;
}

static bool add_slab(BuilderInput *input) {
    size_t largest = min_u64(input->builder->batch_limit / SLABS_A_BATCH, HUGE_PAGE);
    size_t size = max_u64(FIRST_SLAB, min_u64(4 * (sizeof(Slab) + input->slab_size), largest));
    Slab *slab = size < HUGE_PAGE ? malloc(size) : huge_array(size, 1);
    if (!slab)
        return false;
    slab->earlier = input->slab;
    input->slab = slab;
    input->slab_size = size - sizeof(Slab);
    input->slab_used = 0;
    return true;
}

// Gives a node its record and flags. Flags that finishing derives are dropped, so that stale ones do no harm.
static Status fill_node(BuilderInput *input, BuilderNode *node, Text name, uint16_t depth, const EntryFacts *facts,
                        Error *error) {
    if (input->slab_size - input->slab_used < RECORD_HEAD + name.size + RECORD_TAIL && !add_slab(input))
        return error_no_memory(error);
    uint32_t flags =
        (uint32_t)facts->value[COLUMN_FLAGS] & ~(uint32_t)(ENTRY_HIDDEN | ENTRY_EMPTY | NODE_LINKED | NODE_GRAFTED);
    uint32_t type = flags & ENTRY_TYPE_MASK;
    if (name.size && name.data[0] == '.')
        flags |= ENTRY_HIDDEN;
    if (name_is_clutter(name, type == TYPE_DIR))
        flags |= ENTRY_CLUTTER;
    if (type == TYPE_FILE && facts->value[COLUMN_SIZE] == 0)
        flags |= ENTRY_EMPTY;
    if (input->builder->mode == BUILDER_DERIVE) {
        flags &= ~(uint32_t)ENTRY_REPEAT;
        if (type != TYPE_DIR && facts->value[COLUMN_LINKS] > 1 && facts->value[COLUMN_INODE] != VALUE_UNKNOWN)
            flags |= NODE_LINKED;
    }

    char *record = input->slab->bytes + input->slab_used;
    memcpy(record, &(uint32_t){(uint32_t)depth << 16 | (uint16_t)name.size}, RECORD_HEAD);
    char *at = record + RECORD_HEAD;
    if (name.size)
        memcpy(at, name.data, name.size);
    at += name.size;
    *at++ = 0;
    at += packed_write(at, facts->value, flags & NODE_LINKED ? (int64_t)input->device : 0);
    input->slab_used += (size_t)(at - record);
    builder_charge(input, (size_t)(at - record) + NODE_COST);
    node->record = record;
    node->flags = flags;
    return STATUS_OK;
}

Status builder_add(BuilderInput *input, uint32_t parent, Text name, const EntryFacts *facts, uint32_t *node,
                   Error *error) {
    uint32_t depth = parent == NO_ID ? 0 : node_depth(builder_node(input->builder, parent)) + 1U;
    if (name.size > MAX_NAME_SIZE)
        return error_set(error, STATUS_BAD_INPUT, "the name %s is longer than the limit of %d bytes",
                         quoted_text(name).text, MAX_NAME_SIZE);
    if (depth > MAX_DEPTH)
        return error_set(error, STATUS_BAD_INPUT, "%s lies deeper than the limit of %d levels", quoted_text(name).text,
                         MAX_DEPTH);
    if (!input->chunk || input->chunk->count == CHUNK_NODES)
        TRY(add_chunk(input, error));
    BuilderNode *added = &input->chunk->nodes[input->chunk->count];
    TRY(fill_node(input, added, name, (uint16_t)depth, facts, error));
    added->parent = parent;
    if (node)
        *node = input->chunk_first + input->chunk->count;
    input->chunk->count++;
    return STATUS_OK;
}

Text builder_name(const Builder *builder, uint32_t node) {
    return node_name(builder_node(builder, node));
}

uint32_t builder_flags(const Builder *builder, uint32_t node) {
    return builder_node(builder, node)->flags & ~(uint32_t)(NODE_LINKED | NODE_GRAFTED);
}

EntryFacts builder_facts(const Builder *builder, uint32_t node) {
    EntryFacts facts;
    packed_read(node_packed(builder_node(builder, node)), FACT_COUNT, facts.value);
    facts.value[COLUMN_FLAGS] = builder_flags(builder, node);
    return facts;
}

Status builder_set_facts(BuilderInput *input, uint32_t node, const EntryFacts *facts, Error *error) {
    BuilderNode *amended = builder_node(input->builder, node);
    return fill_node(input, amended, node_name(amended), node_depth(amended), facts, error);
}

void builder_add_flags(Builder *builder, uint32_t node, uint32_t flags) {
    __atomic_fetch_or(&builder_node(builder, node)->flags, flags, __ATOMIC_RELAXED);
}

void builder_note(Builder *builder, SnapshotNote note) {
    pthread_mutex_lock(&builder->lock);
    writer_add_note(&builder->notes, note);
    pthread_mutex_unlock(&builder->lock);
}

void builder_record(Builder *builder, RecordKind kind, int64_t key, Text bytes) {
    RecordKey *recent = &builder->recent_records[(uint64_t)key % COUNT_OF(builder->recent_records)];
    pthread_mutex_lock(&builder->lock);
    if (!recent->used || recent->kind != kind || recent->key != key)
        writer_add_record(&builder->records, kind, key, bytes);
    *recent = (RecordKey){key, kind, true};
    pthread_mutex_unlock(&builder->lock);
}
