// What a root's catalogs know of files, and the catalog of any snapshot of that root that follows from it.
//
// A catalog names a file by its path and its facts. So stored text is a cache: whichever snapshot it was made for, it
// is right for each file that it knows, and a file that it does not know is unread, which a search makes up for by
// reading it. That is why names can be published before their text, and why no crash can make the two disagree.
#pragma once

#include "index-format/snapshot.h"
#include "index-format/text/catalog.h"
#include "text/hash_table.h"

// Zero-initialise it.
typedef struct {
    Catalog all;        // the segments and files of every catalog that was added
    size_t first_count; // the files of the first, whose snapshot `all` has
    HashTable by_identity;
    HashTable by_stamp;
} KnownFiles;

// Adds the catalog at `path`. One that is not there adds nothing.
Status known_add(KnownFiles *known, const char *path, Error *error);

// Makes a catalog with every covered file of the snapshot, and with the segments of `all`. It has no links yet. Free it
// after a failure too.
Status known_make_catalog(KnownFiles *known, const Snapshot *snapshot, Catalog *catalog, Error *error);

// Sets `*file` to one that was read with this stamp, or to NULL.
Status known_find_stamp(KnownFiles *known, uint64_t stamp, const CatalogFile **file, Error *error);

void known_free(KnownFiles *known);
