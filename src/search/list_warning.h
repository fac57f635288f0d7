#pragma once

#include "query/path_trie.h"
#include "store/view.h"

// Appends a line if some paths of the list in the file `name` are in no snapshot of the view.
Status list_warning_append(Buffer *out, const StoreView *view, const PathTrie *trie, Text name, Error *error);
