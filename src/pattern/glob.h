// Globs: `*`, `?`, POSIX's classes, and a backslash that escapes.
#pragma once

#include "pattern/pattern.h"

enum {
    GLOB_ON_PATH = 1 << 0,      // only ** crosses a slash, and a glob that starts with none covers the last components
    GLOB_STAR_CROSSES = 1 << 1, // with GLOB_ON_PATH: so does *
    GLOB_FOLDS_ASCII = 1 << 2,  // A-Z equal a-z
    GLOB_FOLDS_ALL = 1 << 3,    // with GLOB_FOLDS_ASCII: likewise for the other letters, one for one
    GLOB_ON_KEY = 1 << 4,       // with GLOB_FOLDS_ASCII: the subject is a key
};

enum { GLOB_MAX_ITEMS = 32 << 10 };

typedef enum {
    ITEM_ONE,     // a character of the set
    ITEM_ANY,     // any number of them
    ITEM_FOLDERS, // the next two items, which are `**` and a slash, or neither
} GlobItemKind;

typedef struct {
    GlobItemKind kind;
    CharSet set;
} GlobItem;

typedef struct {
    const GlobItem *items;
    size_t count;
    bool on_bytes; // each byte of a subject is a character, as one that is not UTF-8 always is
} Glob;

static inline uint32_t glob_next_character(Text subject, size_t *at, bool on_bytes) {
    if (on_bytes && (uint8_t)subject.data[*at] >= FIRST_NON_ASCII)
        return UTF8_INVALID + (uint8_t)subject.data[(*at)++];
    return utf8_next(subject.data, subject.size, at);
}

// The items lie in `heap`. A bad glob is STATUS_BAD_INPUT, and `fault`, which may be NULL, gets the part of `text`.
Status glob_parse(Heap *heap, Text text, unsigned options, Glob *glob, Text *fault, Error *error);

// Appends text so that a glob takes it literally.
void glob_append_escaped(Buffer *out, Text text);

// Whether the glob covers the pieces, joined. No character spans two of them.
bool glob_matches(Glob glob, const Text *pieces, size_t count);

// For a glob on paths, one that the name of each path that it covers fits.
Glob glob_implied_name(Glob glob);

ParsedPattern glob_to_pattern(Heap *heap, Glob glob);
