// Path order between an overlay and its base, without building paths. A merge asks this many times for each hit of the
// overlay, and nearly all its cost is in the names that it reads.
#pragma once

#include "index-format/entry.h"

enum { SAME_FOLDER_SLOTS = 256 };

// Remembers folders of overlays that turned out to have the path of one in their base. Zero-initialise it.
typedef struct {
    struct SameFolder {
        const Snapshot *overlay;
        uint32_t folder;
        uint32_t base_folder;
    } slots[SAME_FOLDER_SLOTS];
} OverlayOrder;

// Sets `order` as path_compare() would for the overlay's entry and the base's. False if they lie too deep for that.
bool overlay_order_compare(OverlayOrder *overlay_order, const Snapshot *overlay, uint32_t entry, const Snapshot *base,
                           uint32_t base_entry, int *order);
