// What the user has trashed, restored or renamed that the snapshots do not know yet. Pages are corrected by it.
#pragma once

#include "tui/page.h"

typedef struct {
    Text from;
    int64_t inode;  // tells the file from another that was later given its path
    const char *to; // NULL for the trash; `from` again for the way back
} FileMove;

// Zero-initialise it.
typedef struct {
    FileMove *items; // oldest first
    size_t count;
    size_t capacity;
    Arena strings;
} Moves;

Status moves_add(Moves *moves, const Row *row, const char *to, Error *error);

// Gives each moved row, and each beneath a moved folder, its new path, or makes it `gone`. Once for each page.
Status moves_apply(const Moves *moves, Page *page, Error *error);

// Leaves them empty and usable.
void moves_free(Moves *moves);
