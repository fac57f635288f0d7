// Keys and order of names. Nothing here depends on the locale.
#pragma once

#include "base/buffer.h"
#include "base/utf8.h"

bool text_is_ascii(Text text);
bool text_is_utf8(Text text);

// The size of the valid UTF-8 with which the text starts.
size_t text_valid_size(Text text);

// Appends a character as utf8_next() returns it.
void text_append_character(Buffer *out, uint32_t character);

// Appends the key, which is the text as someone would type it who has seen it: without case, accents, compatibility
// forms and the like. text_key.c has the steps. Invalid bytes stay, and the key has the slashes that the text has.
void text_append_key(Buffer *out, Text text);

enum { TEXT_KEY_GROWTH = 11 }; // the most bytes of key for one of text, which U+FDFA reaches

// The Unicode version that keys follow, as major << 16 | minor << 8 | patch.
uint32_t text_unicode_version(void);

// A name with its key. An ASCII name may stand as its own key, as comparisons fold A-Z.
typedef struct {
    Text name;
    Text key;
} KeyedName;

// Keys `name`, using `scratch` if it is not ASCII. The result lasts until `scratch` changes.
KeyedName text_keyed(Text name, Buffer *scratch);

// Compares bytewise with A-Z folded, except that two runs of ASCII digits compare by value.
int text_compare_keys(Text a, Text b);

// Name order: text_compare_keys(), then the names' own bytes. Zero only for the same name.
int text_compare_names(KeyedName a, KeyedName b);

// What follows the last dot that does not start the key. Empty if there is none.
Text text_extension(Text key);
