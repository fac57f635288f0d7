// Scanning text costs far more than any other test, so a text leaf goes last, and only the texts of entries that it can
// still decide are wanted. Its entries are wrong for the others, where no result depends on them.
#include "engine/cpu/text_filter.h"

#include <stdlib.h>

#include "engine/text_search.h"
#include "index-format/id_range.h"

typedef struct {
    const FormulaNode *node;
    const StoredText *texts;
    uint8_t *states;
} TextChoice;

static bool is_open_text(const FormulaNode *node, const Plan *plan) {
    return node->kind == NODE_LEAF && !node->exact && plan_leaf(plan, node->leaf)->kind == LEAF_STORED_TEXT;
}

static bool holds_open_text(const FormulaNode *node, const Plan *plan) {
    bool found = is_open_text(node, plan);
    for (const FormulaNode *child = node->child; child && !found; child = child->next)
        found = holds_open_text(child, plan);
    return found;
}

// Drops the entries for which a sibling of the node, or of a node above it, has already decided.
static void keep_undecided(const FormulaNode *node, Worker *worker, Tile *tile) {
    if (!node->parent)
        return;
    keep_undecided(node->parent, worker, tile);
    for (const FormulaNode *other = node->parent->child; other && tile->present; other = other->next) {
        if (holds_open_text(other, worker->workers->job.plan))
            continue;
        Tile taken = *tile;
        formula_filter(other, worker, &taken);
        if (node->parent->kind == NODE_ALL)
            *tile = taken;
        else
            tile_subtract(tile, &taken);
    }
}

static void want_texts(uint8_t *states, const TextLink *link, uint64_t wanted) {
    uint8_t *state = states + link->text;
    if (wanted == link->entries)
        for (uint8_t *end = state + bits_count(wanted); state < end; state++)
            __atomic_store_n(state, TEXT_WANTED, __ATOMIC_RELAXED);
    else
        EACH_BIT (bit, wanted)
            __atomic_store_n(&states[link_text(link, bit)], TEXT_WANTED, __ATOMIC_RELAXED);
}

static void choose_in_tile(void *context, Worker *worker, uint32_t index) {
    const TextChoice *choice = context;
    const TextLink *first = stored_text_links_from(choice->texts, index * TILE_WORDS);
    const TextLink *end = stored_text_links_from(choice->texts, (index + 1) * TILE_WORDS);
    if (first == end)
        return;
    Tile tile = {.first = index * TILE_IDS};
    for (const TextLink *link = first; link < end; link++)
        if (link->text != TEXT_UNREAD)
            tile_put(&tile, link->word % TILE_WORDS, tile.words[link->word % TILE_WORDS] | link->entries);
    const EngineJob *job = &worker->workers->job;
    for (uint32_t i = id_range_next(job->hidden, job->hidden_count, tile.first);
         i < job->hidden_count && job->hidden[i].first < tile.first + TILE_IDS; i++)
        tile_drop_range(&tile, job->hidden[i]);
    keep_undecided(choice->node, worker, &tile);
    for (const TextLink *link = first; link < end; link++)
        if (link->text != TEXT_UNREAD)
            want_texts(choice->states, link, tile.words[link->word % TILE_WORDS] & link->entries);
}

static void add_found(IdSet *entries, const TextLink *link, const uint8_t *states, bool takes_unread) {
    if (link->text == TEXT_UNREAD ? !takes_unread : !memchr(states + link->text, TEXT_FOUND, bits_count(link->entries)))
        return;
    EACH_BIT (bit, link->entries)
        if (link->text == TEXT_UNREAD || states[link_text(link, bit)] == TEXT_FOUND)
            idset_add(entries, link->word * 64 + (uint32_t)bit);
}

static Status find_entries(FormulaNode *node, Workers *workers, uint8_t *states, Error *error) {
    const EngineJob *job = &workers->job;
    const StoredText *texts = job->texts;
    const PlanLeaf *leaf = plan_leaf(job->plan, node->leaf);
    uint64_t nanoseconds = (uint64_t)texts->linked * (node->parent ? 20 : 2);
    TRY(workers_sweep(workers, node->entries.tiles, nanoseconds, choose_in_tile, &(TextChoice){node, texts, states},
                      error));
    TRY(text_search_run(&(TextSearch){texts, job->plan, leaf, states, workers->pool, job->cancel}, error));
    for (const TextLink *link = texts->links; link < texts->links + texts->link_count; link++)
        add_found(&node->entries, link, states, leaf_takes_unread(leaf));
    return STATUS_OK;
}

static Status prepare_leaf(FormulaNode *node, Workers *workers, Error *error) {
    const StoredText *texts = workers->job.texts;
    uint32_t entries = workers->snapshot->header.entries;
    TRY(idset_make(&node->entries, entries, error));
    if (texts && texts->link_count) {
        uint8_t *states = calloc((size_t)stored_text_count(texts) + 1, 1);
        Status status = states ? find_entries(node, workers, states, error) : error_no_memory(error);
        free(states);
        TRY(status);
    } else if (!texts && entries && leaf_takes_unread(plan_leaf(workers->job.plan, node->leaf))) {
        idset_add_range(&node->entries, (IdRange){0, entries});
    }
    node->exact = true;
    node->weight = idset_count(&node->entries);
    return STATUS_OK;
}

Status text_filter_prepare(Formula *formula, Workers *workers, Error *error) {
    for (FormulaNode *node = formula->nodes; node < formula->nodes + formula->count; node++) {
        if (is_open_text(node, workers->job.plan)) {
            TRY(prepare_leaf(node, workers, error));
            formula_arrange(formula->root, workers);
        }
    }
    return STATUS_OK;
}
