// One archive's listing, on its way from a helper into a builder. It is gathered whole before any of it is added,
// because a later member may replace an earlier one, with all that an inner archive holds.
#pragma once

#include "archive/archive_helper.h"
#include "builder/builder.h"

struct ExcludeSet; // query/exclude_set.h

// Zero-initialise it and set the first two. It serves one archive after another.
typedef struct {
    uint32_t max_members;
    const struct ExcludeSet *excludes; // or NULL
    uint32_t flags;                    // for the archive: ENTRY_UNREADABLE, ENTRY_PARTIAL and ENTRY_ENCRYPTED
    Buffer reason;                     // what went wrong, with it or with an inner archive; safe to show
    uint64_t added;                    // entries
    struct ListedMember *members;
    size_t count, capacity;
    Buffer names;
    Buffer path;     // of the archive whose members are being added
    Buffer occupied; // the nodes of folders that hold something excluded
} ArchiveListing;

// Reads the answer to UNPACK_LIST. What the archive or the helper does wrong only ends the listing early.
Status listing_receive(ArchiveListing *listing, Helper *helper, Error *error);

// The name and the facts of the member at `*index`, which moves on past what an inner archive holds.
Text listing_next_member(const ArchiveListing *listing, size_t *index, EntryFacts *facts);

// Adds the members beneath the node `archive`, whose absolute path is `path`.
Status listing_add(ArchiveListing *listing, BuilderInput *input, uint32_t archive, Text path, Error *error);

void listing_free(ArchiveListing *listing);
