// Text files as other systems save them, turned into UTF-8.
#pragma once

#include "base/buffer.h"

// Judges a file by its first bytes. Gives "UTF-8" for that byte order mark, the name of a UTF-16 or UTF-32 form with or
// without one, and otherwise NULL. `mark_size` is the number of bytes to skip.
const char *encoding_detect(Text head, size_t *mark_size);

void encoding_append_windows_1252(Buffer *out, Text bytes);

// Without the spaces, tabs, carriage returns, no-break spaces and stray byte order marks at either end.
Text encoding_trimmed(Text text);

// Appends the UTF-8 of `*bytes`, and leaves there what starts with an invalid or unfinished character.
Status encoding_decode(const char *encoding, Text *bytes, Buffer *out, Error *error);

// The same for text that comes in pieces.
typedef struct Decoder Decoder;

// `encoding` is any name that iconv knows.
Status decoder_open(const char *encoding, Decoder **decoder, Error *error);

// Takes NULL.
void decoder_close(Decoder *decoder);

// Appends the UTF-8 of `*bytes`, and leaves there what it could not convert: the start of a character that needs more
// bytes or, if it returns false, what starts with an invalid one.
bool decoder_append(Decoder *decoder, Text *bytes, Buffer *out);
