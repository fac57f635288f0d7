#include "store/layers.h"

#include <stdlib.h>

#include "base/file.h"
#include "index-format/path.h"
#include "store/ranges.h"

// In path order the roots inside one follow it directly, so no root is compared with all the others.
static size_t count_inner_roots(const StoreView *view, const StoreRoot *outer) {
    const StoreRoot *inner = outer + 1;
    while (inner < view->roots + view->count && inner->snapshot->root && outer->snapshot->root &&
           file_is_within(inner->snapshot->root, outer->snapshot->root))
        inner++;
    return (size_t)(inner - outer - 1);
}

Status layers_make_one(const StoreView *view, const StoreRoot *own, const Snapshot *snapshot, const IdRange *hidden,
                       size_t count, ViewLayer *layer, Error *error) {
    *layer = (ViewLayer){snapshot, .root = (uint16_t)(own - view->roots), .offline = own->offline};
    size_t inner_count = count_inner_roots(view, own);
    if (!(layer->hidden = malloc((count + inner_count + 1) * sizeof(IdRange))))
        return error_no_memory(error);
    if (count)
        memcpy(layer->hidden, hidden, count * sizeof(IdRange));
    for (const StoreRoot *inner = own + 1; inner <= own + inner_count; inner++) {
        bool answers;
        TRY(view_answers_for(inner, own, &answers, error));
        PathPlace place = {0};
        // Damage stays with the snapshot, and is reported by whoever reads it.
        if (answers && path_locate(snapshot, text_of(inner->snapshot->root), &place, error) == STATUS_NO_MEMORY)
            return STATUS_NO_MEMORY;
        if (place.found)
            layer->hidden[count++] = (IdRange){place.entry, place.beneath.end};
    }
    layer->visible = snapshot->header.entries;
    layer->hidden_count = (uint32_t)ranges_tidy(layer->hidden, count, layer->visible);
    for (uint32_t i = 0; i < layer->hidden_count; i++)
        layer->visible -= layer->hidden[i].end - layer->hidden[i].first;
    return STATUS_OK;
}

Status layers_make(StoreView *view, Error *error) {
    if (view->count > UINT16_MAX)
        return error_set(error, STATUS_BAD_INPUT, "a store holds at most %d roots; forget some", UINT16_MAX);
    if (!(view->layers = calloc(view->count * 2 + 1, sizeof *view->layers)))
        return error_no_memory(error);
    for (const StoreRoot *root = view->roots; root < view->roots + view->count; root++) {
        size_t count = 0;
        const IdRange *overlaid = root->overlay ? snapshot_hidden(root->overlay, &count) : NULL;
        TRY(layers_make_one(view, root, root->snapshot, overlaid, count, &view->layers[view->layer_count++], error));
        if (root->overlay)
            TRY(layers_make_one(view, root, root->overlay, NULL, 0, &view->layers[view->layer_count++], error));
    }
    return STATUS_OK;
}

void layers_free(StoreView *view) {
    while (view->layer_count)
        free(view->layers[--view->layer_count].hidden);
    free(view->layers);
}
