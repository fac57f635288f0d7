// The stored text of each layer of a view, held for one search.
#pragma once

#include "index-format/text/stored_text.h"
#include "search/searcher.h"

// Zero-initialise it, which stands for no stored text.
typedef struct {
    const StoreView *view;
    StoredText **by_layer; // NULL for a layer that has none
    bool any;
    bool has_unread; // some file that text: covers may have no stored text
    bool is_partial; // as in StoredText
} LayerTexts;

// Close it after a failure too.
Status layer_texts_open(LayerTexts *texts, Searcher *searcher, const StoreView *view, Error *error);
void layer_texts_close(LayerTexts *texts);

// NULL if the layer with this snapshot has none.
const StoredText *layer_texts_of(const LayerTexts *texts, const Snapshot *snapshot);
