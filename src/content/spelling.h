// The other ways in which a file may spell what a person types: with accents as characters of their own, or in
// Windows-1252. The usual spelling is UTF-8 in NFC.
#pragma once

#include "base/buffer.h"

// Whether the bytes are UTF-8 with nothing that could join the character before it.
bool spelling_is_usual(Text bytes);

// Appends the usual spelling: each byte that is not UTF-8 as in Windows-1252, and each letter composed with its marks.
// It stops before the character that would take it past `limit` bytes, and gives how many of `bytes` it has used.
size_t spelling_append_usual(Buffer *out, Text bytes, size_t limit);

// Where the last character starts that further marks could still change.
size_t spelling_last_letter(Text bytes);

// Appends a PCRE2 pattern for a UTF-8 string, in which each letter may be composed, decomposed or in between. False if
// the string has only one such form.
bool spelling_append_forms(Buffer *pattern, Text string);
