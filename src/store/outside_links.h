// Symbolic links in a root that lead to a folder which no root holds. A crawl does not follow links, so what lies there
// cannot be found.
#pragma once

#include "store/inventory.h"

enum { OUTSIDE_LINKS_SHALLOW_DEPTH = 3 };

typedef struct {
    const char *path;
    const char *target; // absolute
} OutsideLink;

// Zero-initialise it, and free() `links`. The strings are in the inventory's arena.
typedef struct {
    OutsideLink *links;
    size_t count;
    size_t capacity;
    enum { LINKS_UNREAD, LINKS_SHALLOW, LINKS_ALL } extent;
} OutsideLinks;

// Reads the links as they are now. Unless `thorough`, it reads only the top levels of a large root, and nothing of one
// on a network or FUSE mount.
Status outside_links_find(Inventory *inventory, const KnownRoot *root, bool thorough, OutsideLinks *found,
                          Error *error);
