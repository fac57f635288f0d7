#include "search/list_warning.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/quote.h"
#include "index-format/id_range.h"

typedef struct {
    const ViewLayer *layer;
    bool *found; // by node
    uint32_t serial;
    Buffer *kept; // or NULL
} ListFinding;

static void note_found(void *context, uint32_t node, IdRange entries) {
    const ListFinding *finding = context;
    const ViewLayer *layer = finding->layer;
    finding->found[node] |= !id_range_holds(layer->hidden, layer->hidden_count, entries.first);
    if (finding->kept)
        buffer_append(finding->kept, &(ListedFind){finding->serial, node, entries}, sizeof(ListedFind));
}

// A path beneath another listed one is not looked for, and counts as settled.
static void append_missing(Buffer *out, const PathTrie *trie, Text name, bool *settled) {
    const TrieNode *nodes = path_trie_nodes(trie);
    uint32_t count = 0;
    uint32_t first = 0;
    for (uint32_t node = 0; node < trie->node_count; node++) {
        settled[node] |= node && settled[nodes[node].parent];
        if (nodes[node].is_listed && !settled[node] && count++ == 0)
            first = node;
        settled[node] |= nodes[node].is_listed;
    }
    if (!count)
        return;
    Buffer path = {0};
    path_trie_append_path(&path, trie, first);
    buffer_printf(out, "no snapshot holds %s of the paths in %s%s %s\n", format_count(count).text,
                  quoted_text(name).text, count == 1 ? ":" : ", such as", quoted_text(buffer_text(&path)).text);
    out->failed |= path.failed;
    buffer_free(&path);
}

Status list_warning_append(Buffer *out, const StoreView *view, const Plan *plan, const PlanLeaf *leaf, LayerLists *kept,
                           Error *error) {
    if (kept && !kept->by_layer) {
        if (!(kept->by_layer = calloc(view->layer_count + 1, sizeof *kept->by_layer)))
            return error_no_memory(error);
        kept->layer_count = view->layer_count;
    }
    const PathTrie *trie = plan_at(plan, leaf->automaton);
    bool *found = calloc(trie->node_count, sizeof *found);
    Status status = found ? STATUS_OK : error_no_memory(error);
    Pool *pool = pool_create(0);
    for (size_t i = 0; status == STATUS_OK && i < view->layer_count; i++) {
        ListFinding finding = {&view->layers[i], found, trie->serial, kept ? &kept->by_layer[i].finds : NULL};
        status = listed_find(&(EngineJob){view->layers[i].snapshot, plan}, leaf, pool, note_found, &finding, error);
        if (status == STATUS_OK && kept)
            status = buffer_status(finding.kept, error);
    }
    pool_destroy(pool);
    if (found && status == STATUS_OK)
        append_missing(out, trie, (Text){plan_at(plan, leaf->text), leaf->text.size}, found);
    free(found);
    return status;
}

void layer_lists_free(LayerLists *lists) {
    for (size_t i = 0; i < lists->layer_count; i++)
        buffer_free(&lists->by_layer[i].finds);
    free(lists->by_layer);
    *lists = (LayerLists){0};
}
