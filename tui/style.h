// Colours and attributes of text, apart from any terminal.
#pragma once

#include "base/buffer.h"

enum { STYLE_BOLD = 1, STYLE_DIM = 2, STYLE_ITALIC = 4, STYLE_UNDERLINE = 8, STYLE_REVERSE = 16 };

// Zero-initialised, it is the terminal's own look.
typedef struct {
    uint16_t foreground; // 0 for none, else 1 more than the colour's number among xterm's 256
    uint16_t background;
    uint8_t attributes;
} Style;

// Reads words such as "bold yellow on 236". On failure `*bad` is the word that makes no sense.
bool style_parse(const char *words, Style *style, Text *bad);

// Reads SGR parameters such as "01;34", and ignores those that it does not know.
Style style_of_sgr(const char *parameters);

// Takes the next run of plain text from a program's output. The SGR sequences before it change `*style`, and all other
// escape sequences are dropped.
Text style_take_run(Text *output, Style *style);

// `above` wherever it says anything, else `below`.
Style style_over(Style above, Style below);

// The nearest of the first `available` colours, which are at least 8.
int style_reduce_color(int color, int available);
