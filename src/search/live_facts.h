// What the disk says now about an entry of a snapshot, for --recheck. One thread at a time.
#pragma once

#include "fs/opener.h"
#include "search/row.h"

// Zero-initialise it.
typedef struct {
    Opener opener;
    PathBuilder paths;
    EntryFacts facts; // the last entry's; what only a crawl can know, such as a folder's size, is the snapshot's
} LiveFacts;

typedef enum {
    LIVE_PRESENT,
    LIVE_GONE,    // also if a link has replaced a folder above it, or its archive has changed
    LIVE_UNKNOWN, // its drive is absent, or it cannot be examined
} LiveState;

// `lists_folders` also finds out whether a folder is empty.
Status live_facts_read(LiveFacts *live, const Hit *hit, bool lists_folders, LiveState *state, Error *error);

// Leaves it usable.
void live_facts_close(LiveFacts *live);
