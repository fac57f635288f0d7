#include "search/layer_texts.h"

#include <stdlib.h>

#include "text/cache.h"

Status layer_texts_open(LayerTexts *texts, Searcher *searcher, const StoreView *view, Error *error) {
    *texts = (LayerTexts){view, (StoredText **)calloc(view->layer_count + 1, sizeof *texts->by_layer)};
    if (!texts->by_layer)
        return error_no_memory(error);
    for (size_t i = 0; i < view->layer_count; i++) {
        TRY(text_cache_get(searcher_text_cache(searcher), view, &view->layers[i], &texts->by_layer[i], error));
        const StoredText *stored = texts->by_layer[i];
        texts->any |= stored != NULL;
        texts->is_partial |= stored && stored->is_partial;
        texts->has_unread |= !stored || stored->unread;
    }
    return STATUS_OK;
}

void layer_texts_close(LayerTexts *texts) {
    for (size_t i = 0; texts->by_layer && i < texts->view->layer_count; i++)
        stored_text_close(texts->by_layer[i]);
    free((void *)texts->by_layer);
    *texts = (LayerTexts){0};
}

const StoredText *layer_texts_of(const LayerTexts *texts, const Snapshot *snapshot) {
    for (size_t i = 0; texts->any && i < texts->view->layer_count; i++)
        if (texts->view->layers[i].snapshot == snapshot)
            return texts->by_layer[i];
    return NULL;
}
