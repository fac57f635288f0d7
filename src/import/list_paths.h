// Takes paths as lists spell them (relative, with `..`, from Windows, in a code page) and adds them to a tree.
#pragma once

#include "import/list_input.h"

// What to make of a path that is not UTF-8.
typedef enum {
    STRAY_KEEP,      // they are the name's bytes
    STRAY_DOUBT,     // likewise, with a warning; but a Windows path is in Windows-1252
    STRAY_CODE_PAGE, // Windows-1252
} StrayBytes;

// Set the first four, and zero the rest.
typedef struct {
    ListInput *input;
    PathTree *tree;
    StrayBytes stray;
    bool backslashes; // they separate the folders of a relative path that has no slash
    uint64_t absolute_count;
    uint64_t relative_line; // of the first relative path, or 0
    Buffer decoded;
    Buffer whole;
} ListPaths;

// `path` is not empty. With a closing separator it is a folder, whatever `facts` say.
Status list_paths_add(ListPaths *paths, Text path, const EntryFacts *facts, Error *error);

void list_paths_free(ListPaths *paths);

// Appends `text` with each %XX as its byte and, with `plus_is_space`, each + as a space. False at any other %.
bool list_append_percent_decoded(Buffer *out, Text text, bool plus_is_space);

// Whether a path needs no base.
bool list_is_absolute(Text path);
