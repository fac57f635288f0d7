// The one form of the text of documents, and of the phrases that are looked for in it.
#pragma once

#include "base/buffer.h"

// Appends UTF-8 in NFKC. A CR, alone or before a newline, and a NUL each become a newline; Unicode's other line ends
// become a space, so that lines keep the numbers that an editor gives them; an invalid byte becomes U+FFFD. It stops
// soon after `out` has grown past `limit`.
void normal_text_append(Buffer *out, Text text, size_t limit);
