#include <stdlib.h>
#include <sys/mman.h>

#include "base/quote.h"
#include "builder/builder_parts.h"

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20,
    FIRST_SLAB = 32 << 10,
    RECORD_TAIL = 1 + 8 * FACT_COUNT + 8, // the most that follows a name: see Node
};

// Records lie in slabs, which double in size up to a huge page.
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
};

void *builder_array(size_t count, size_t item_size) {
    size_t size = count * item_size;
    if (size < HUGE_PAGE)
        return malloc(size ? size : 1);
    size = round_up(size, HUGE_PAGE);
    void *array = aligned_alloc(HUGE_PAGE, size);
    if (array)
        madvise(array, size, MADV_HUGEPAGE);
    return array;
}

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
    pthread_mutex_init(&made->lock, NULL);
    *builder = made;
    return STATUS_OK;
}

void builder_destroy(Builder *builder) {
    if (!builder)
        return;
    while (builder->inputs) {
        BuilderInput *input = builder->inputs;
        builder->inputs = input->next;
        while (input->slab) {
            Slab *slab = input->slab;
            input->slab = slab->earlier;
            free(slab);
        }
        free(input);
    }
    for (uint32_t i = 0; i < builder->chunk_count; i++)
        free(builder->chunks[i]);
    free(builder->chunks);
    snapshot_close(builder->donor);
    free(builder->grafts);
    free(builder->notes);
    arena_free(&builder->note_text);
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
    size_t size = input->slab ? min_u64(2 * (sizeof(Slab) + input->slab_size), HUGE_PAGE) : FIRST_SLAB;
    Slab *slab = builder_array(size, 1);
    if (!slab)
        return false;
    slab->earlier = input->slab;
    input->slab = slab;
    input->slab_size = size - sizeof(Slab);
    input->slab_used = 0;
    return true;
}

// Stores all 8 bytes, of which the next value overwrites those that are not needed. Returns the width's code.
static uint64_t pack_value(char **at, int64_t value) {
    if (value == VALUE_UNKNOWN)
        return WIDTH_UNKNOWN;
    unsigned width = value ? 8 - (unsigned)__builtin_clzll((uint64_t)value) / 8 : 0;
    memcpy(*at, &value, sizeof value);
    *at += width;
    return width;
}

// Gives a node its record and flags. Flags that finishing derives are dropped, so that stale ones do no harm.
static Status fill_node(BuilderInput *input, BuilderNode *node, Text name, const EntryFacts *facts, Error *error) {
    if (input->slab_size - input->slab_used < RECORD_HEAD + name.size + RECORD_TAIL && !add_slab(input))
        return error_no_memory(error);
    uint32_t flags = (uint32_t)facts->value[COLUMN_FLAGS] & ~(uint32_t)(ENTRY_HIDDEN | ENTRY_EMPTY | NODE_LINKED);
    uint32_t type = flags & ENTRY_TYPE_MASK;
    if (name.size && name.data[0] == '.')
        flags |= ENTRY_HIDDEN;
    if (type == TYPE_FILE && facts->value[COLUMN_SIZE] == 0)
        flags |= ENTRY_EMPTY;
    if (input->builder->mode == BUILDER_DERIVE) {
        flags &= ~(uint32_t)ENTRY_REPEAT;
        if (type != TYPE_DIR && facts->value[COLUMN_LINKS] > 1 && facts->value[COLUMN_INODE] != VALUE_UNKNOWN)
            flags |= NODE_LINKED;
    }

    char *record = input->slab->bytes + input->slab_used;
    char *at = record + RECORD_HEAD;
    if (name.size)
        memcpy(at, name.data, name.size);
    at += name.size;
    *at++ = 0;
    uint64_t head = 0;
    for (int column = COLUMN_SIZE; column < FACT_COUNT; column++)
        head |= pack_value(&at, facts->value[column]) << 4 * (column - 1);
    head |= pack_value(&at, flags & NODE_LINKED ? (int64_t)input->device : 0) << 4 * (FACT_COUNT - 1);
    memcpy(record, &(uint16_t){(uint16_t)name.size}, sizeof(uint16_t));
    memcpy(record + sizeof(uint16_t), &head, sizeof head);
    input->slab_used += (size_t)(at - record);
    node->record = record;
    node->flags = flags;
    return STATUS_OK;
}

Status builder_add(BuilderInput *input, uint32_t parent, Text name, const EntryFacts *facts, uint32_t *node,
                   Error *error) {
    uint32_t depth = parent == NO_ID ? 0 : builder_node(input->builder, parent)->depth + 1U;
    if (name.size > MAX_NAME_SIZE)
        return error_set(error, STATUS_BAD_INPUT, "the name %s is longer than the limit of %d bytes",
                         quoted_text(name).text, MAX_NAME_SIZE);
    if (depth > MAX_DEPTH)
        return error_set(error, STATUS_BAD_INPUT, "%s lies deeper than the limit of %d levels", quoted_text(name).text,
                         MAX_DEPTH);
    if (!input->chunk || input->chunk->count == CHUNK_NODES)
        TRY(add_chunk(input, error));
    BuilderNode *added = &input->chunk->nodes[input->chunk->count];
    TRY(fill_node(input, added, name, facts, error));
    added->parent = parent;
    added->depth = (uint16_t)depth;
    if (node)
        *node = input->chunk_first + input->chunk->count;
    input->chunk->count++;
    return STATUS_OK;
}

Text builder_name(const Builder *builder, uint32_t node) {
    return node_name(builder_node(builder, node));
}

uint32_t builder_flags(const Builder *builder, uint32_t node) {
    return builder_node(builder, node)->flags & ~(uint32_t)NODE_LINKED;
}

EntryFacts builder_facts(const Builder *builder, uint32_t node) {
    EntryFacts facts;
    node_values(builder_node(builder, node), FACT_COUNT, facts.value);
    facts.value[COLUMN_FLAGS] = builder_flags(builder, node);
    return facts;
}

Status builder_set_facts(BuilderInput *input, uint32_t node, const EntryFacts *facts, Error *error) {
    BuilderNode *amended = builder_node(input->builder, node);
    return fill_node(input, amended, node_name(amended), facts, error);
}

void builder_add_flags(Builder *builder, uint32_t node, uint32_t flags) {
    __atomic_fetch_or(&builder_node(builder, node)->flags, flags, __ATOMIC_RELAXED);
}

void builder_note(Builder *builder, SnapshotNote note) {
    pthread_mutex_lock(&builder->lock);
    SnapshotNote copy = {arena_copy(&builder->note_text, text_of(note.kind)),
                         arena_copy(&builder->note_text, text_of(note.path)),
                         arena_copy(&builder->note_text, text_of(note.reason))};
    if (copy.kind && copy.path && copy.reason &&
        ARRAY_RESERVE(builder->notes, builder->note_capacity, builder->note_count + 1))
        builder->notes[builder->note_count++] = copy;
    else
        builder->note_lost = true;
    pthread_mutex_unlock(&builder->lock);
}

static int compare_notes(const void *left, const void *right) {
    const SnapshotNote *a = left;
    const SnapshotNote *b = right;
    int order = strcmp(a->path, b->path);
    order = order ? order : strcmp(a->kind, b->kind);
    return order ? order : strcmp(a->reason, b->reason);
}

static Status gather_notes(Builder *builder, Text given, Buffer *notes, Error *error) {
    buffer_append_text(notes, given);
    if (builder->note_count)
        qsort(builder->notes, builder->note_count, sizeof *builder->notes, compare_notes);
    for (size_t i = 0; i < builder->note_count; i++)
        writer_add_note(notes, builder->notes[i]);
    return builder->note_lost ? error_no_memory(error) : buffer_status(notes, error);
}

static Status put_in_order(Ordering *ordering, Error *error) {
    const Builder *builder = ordering->builder;
    uint64_t count = 0;
    for (uint32_t i = 0; i < builder->chunk_count; i++)
        count += builder->chunks[i]->count;
    if (count > MAX_ENTRIES)
        return builder_too_many_entries(error);
    ordering->node_count = (uint32_t)count;
    TRY(ordering_rank_names(ordering, error));
    TRY(ordering_arrange(ordering, error));
    return builder->mode == BUILDER_DERIVE ? ordering_add_up(ordering, error) : STATUS_OK;
}

Status builder_finish(Builder *builder, const SnapshotLabel *label, const SnapshotOutput *output, uint32_t *entries,
                      Error *error) {
    Ordering ordering = {.builder = builder, .pool = output->pool, .cancel = output->cancel, .rooted = label->root};
    Buffer notes = {0};
    Status status = gather_notes(builder, label->notes, &notes, error);
    if (status == STATUS_OK)
        status = put_in_order(&ordering, error);
    free(ordering.ranks);
    free(ordering.first_child);
    free(ordering.children);
    free(ordering.linked);
    uint32_t count = ordering.entry_count;
    if (status == STATUS_OK) {
        SnapshotLabel noted = *label;
        noted.notes = buffer_text(&notes);
        SnapshotDraft draft = {.name_count = ordering.name_count,
                               .names = ordering.names,
                               .entry_count = ordering.entry_count,
                               .entry_names = ordering.entry_names,
                               .depths = ordering.depths,
                               .read_facts = ordering_read_facts,
                               .context = &ordering};
        status = builder->graft_count ? ordering_write_grafted(&ordering, &noted, &draft, output, &count, error)
                                      : writer_write(&noted, &draft, output, error);
    }
    if (entries)
        *entries = count;
    free(ordering.names);
    free(ordering.entry_nodes);
    free(ordering.entry_names);
    free(ordering.depths);
    free(ordering.branches);
    buffer_free(&notes);
    return status;
}
