// Ending a batch, and starting the next with the nodes that the source still needs.
#include <malloc.h>
#include <stdlib.h>

#include "builder/builder_parts.h"

// Nodes on their way from one batch to the next, each after its parent.
typedef struct {
    const Builder *builder;
    uint32_t *places; // by node: 1 + its place among the copies, or 0
    uint32_t count;
    Buffer copies; // for each a NodeCopy, and then its record
    Buffer chain;
} Carry;

typedef struct {
    uint32_t parent; // as in `places`
    uint32_t flags;
} NodeCopy;

static size_t record_size(const BuilderNode *node) {
    return (size_t)(node_packed(node) - node->record) + packed_size(node_packed(node));
}

static void copy_with_ancestors(Carry *carry, uint32_t id) {
    for (; id != NO_ID && !carry->places[id]; id = builder_node(carry->builder, id)->parent)
        buffer_append(&carry->chain, &id, sizeof id);
    while (carry->chain.size) {
        carry->chain.size -= sizeof id;
        memcpy(&id, carry->chain.data + carry->chain.size, sizeof id);
        const BuilderNode *node = builder_node(carry->builder, id);
        NodeCopy copy = {node->parent == NO_ID ? 0 : carry->places[node->parent], node->flags};
        buffer_append(&carry->copies, &copy, sizeof copy);
        buffer_append(&carry->copies, node->record, record_size(node));
        carry->places[id] = ++carry->count;
    }
}

// Replaces `nodes` by their places.
static Status copy_nodes(Carry *carry, uint32_t *nodes, size_t count, Error *error) {
    carry->places = calloc(builder_id_limit(carry->builder) + 1, sizeof *carry->places);
    if (!carry->places)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        copy_with_ancestors(carry, nodes[i]);
        nodes[i] = nodes[i] == NO_ID ? 0 : carry->places[nodes[i]];
    }
    buffer_append_zeros(&carry->copies, sizeof(uint64_t));
    TRY(buffer_status(&carry->chain, error));
    return buffer_status(&carry->copies, error);
}

// Uses `places` for the new id at each place. The copies come from an input of their own, which goes first, so that all
// that is added later counts as later.
static Status add_copies(Carry *carry, BuilderInput *input, uint32_t *nodes, size_t count, Error *error) {
    const char *at = carry->copies.data;
    carry->places[0] = NO_ID;
    for (uint32_t place = 1; place <= carry->count; place++) {
        NodeCopy copy;
        memcpy(&copy, at, sizeof copy);
        BuilderNode node = {.record = at + sizeof copy};
        int64_t values[PACKED_VALUES] = {copy.flags};
        packed_read(node_packed(&node), PACKED_VALUES, values);
        EntryFacts facts;
        memcpy(facts.value, values, sizeof facts.value);
        builder_set_device(input, (uint64_t)values[PACKED_DEVICE]);
        TRY(builder_add(input, carry->places[copy.parent], node_name(&node), &facts, &carry->places[place], error));
        at = node.record + record_size(&node);
    }
    for (size_t i = 0; i < count; i++)
        nodes[i] = carry->places[nodes[i]];
    return STATUS_OK;
}

static Status end_batch(Builder *builder, Error *error) {
    Ordering ordering = {builder, builder->pool, builder->cancel};
    TRY(grafts_expand(builder, error));
    Status status = journal_add_batch(&ordering, error);
    free((void *)ordering.names);
    free(ordering.ranks);
    return status;
}

Status builder_spill(Builder *builder, uint32_t *nodes, size_t count, Error *error) {
    Carry carry = {builder};
    Status status = end_batch(builder, error);
    if (status != STATUS_OK || (status = copy_nodes(&carry, nodes, count, error)) != STATUS_OK)
        goto done;
    builder_clear_batch(builder);
    status = add_copies(&carry, builder->own_input, nodes, count, error);
    // However much is carried, a batch must have room to get on.
    uint64_t quarter = scratch_quarter(&builder->scratch);
    builder->batch_limit = quarter + max_u64(quarter, builder->batch_bytes);
done:
    free(carry.places);
    buffer_free(&carry.copies);
    buffer_free(&carry.chain);
    // Otherwise what one thread has freed stays with it, while another takes more.
    malloc_trim(0);
    return status;
}
