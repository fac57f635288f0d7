// Every root and import of a store, damaged or not, for the commands that look after it. Queries use a view instead.
#pragma once

#include "store/root.h"

typedef struct {
    char id[ROOT_ID_SIZE];
    RootRecord record;      // has neither path nor name if nothing is left of them
    Snapshot *snapshot;     // NULL if it cannot be opened, or is yet to be made
    Snapshot *overlay;      // NULL until inventory_open_overlays()
    Status condition;       // STATUS_OK, STATUS_DAMAGED, STATUS_TOO_NEW, or STATUS_FAILED for another user's file
    const char *problem;    // the message that goes with it, or NULL
    DrivePresence presence; // DRIVE_MISSING for an import
    bool interrupted;       // see checkpoint_adopt()
    bool has_new_rules;     // likewise: they are not those of its snapshot
} KnownRoot;

// Zero-initialise it.
typedef struct {
    const char *store;
    KnownRoot **roots; // as in a view, and then those that were added
    size_t count;
    size_t capacity;
    MountTable mounts;
    Arena arena;
} Inventory;

// Checks only what opening a snapshot checks. `store` must outlive the inventory.
Status inventory_read(const char *store, Inventory *inventory, Error *error);

// Opens the overlays that apply. One that cannot be opened counts against its root.
Status inventory_open_overlays(Inventory *inventory, Error *error);

// Reads the mount table again, and judges every root's presence.
Status inventory_look(Inventory *inventory, Error *error);

// NULL if there is none.
KnownRoot *inventory_with_id(const Inventory *inventory, const char *id);

// A new, zeroed root. NULL without memory.
KnownRoot *inventory_add(Inventory *inventory);

// Takes a root out of the inventory, and not out of the store.
void inventory_remove(Inventory *inventory, KnownRoot *root);

// If `status` and `error` tell of damage or of a newer format, records that and closes the root's snapshot. Returns any
// other failure.
Status inventory_mark_unsound(Inventory *inventory, KnownRoot *root, Status status, Error *error);

// Its path, else its name, else its id.
const char *inventory_title(const KnownRoot *root);

// Sets named[i] for each root that `name` names, as its id, an import's name or a root's path, in this order. Several
// drives may share a path. STATUS_NOT_FOUND if there is none.
Status inventory_find(const Inventory *inventory, const char *name, bool *named, Error *error);

// The root at this path whose drive is present, or NULL.
KnownRoot *inventory_present_at(const Inventory *inventory, const char *path);

void inventory_free(Inventory *inventory);
