// The query that was probably meant, when the one in the prompt matches nothing.
#pragma once

#include "tui/list_view.h"

// Appends the first correction of `text` that is known to match without reading files, if there is one.
void suggestion_find(const ViewInput *input, const char *text, Buffer *suggestion);
