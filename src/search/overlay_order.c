#include "search/overlay_order.h"

enum { MAX_LEVELS = 64 };

// An entry and the folders above it, from the bottom up. The entry itself has no folder id here.
typedef struct {
    uint32_t count;
    uint32_t folders[MAX_LEVELS];
    uint32_t names[MAX_LEVELS];
} Chain;

// Adds a folder, and returns its parent.
static uint32_t climb(Chain *chain, const Snapshot *snapshot, uint32_t folder) {
    Folder row = folder_get(snapshot, folder);
    chain->folders[chain->count] = folder;
    chain->names[chain->count++] = row.name;
    return row.parent;
}

static const struct SameFolder *find_same_folder(const OverlayOrder *overlay_order, const Snapshot *overlay,
                                                 uint32_t folder) {
    const struct SameFolder *same = &overlay_order->slots[folder % SAME_FOLDER_SLOTS];
    return same->overlay == overlay && same->folder == folder ? same : NULL;
}

static int compare_names(const Snapshot *overlay, uint32_t name, const Snapshot *base, uint32_t base_name) {
    if (text_equal(name_text(overlay, name), name_text(base, base_name)))
        return 0;
    return text_compare_names(name_keyed(overlay, name), name_keyed(base, base_name));
}

// Both chains end just below one folder.
static int compare_chains(OverlayOrder *overlay_order, const Snapshot *overlay, Chain *ours, const Snapshot *base,
                          Chain *theirs, uint32_t entry, uint32_t base_entry) {
    while (ours->count && theirs->count) {
        uint32_t our = --ours->count;
        uint32_t their = --theirs->count;
        int order = compare_names(overlay, our ? ours->names[our] : entry_name(overlay, entry), base,
                                  their ? theirs->names[their] : entry_name(base, base_entry));
        if (order)
            return order;
        if (our && their)
            overlay_order->slots[ours->folders[our] % SAME_FOLDER_SLOTS] =
                (struct SameFolder){overlay, ours->folders[our], theirs->folders[their]};
    }
    return compare_u64(ours->count, theirs->count);
}

bool overlay_order_compare(OverlayOrder *overlay_order, const Snapshot *overlay, uint32_t entry, const Snapshot *base,
                           uint32_t base_entry, int *order) {
    Chain ours = {.count = 1};
    const struct SameFolder *same = NULL;
    for (uint32_t folder = entry_parent(overlay, entry);
         folder != NO_ID && !(same = find_same_folder(overlay_order, overlay, folder));) {
        if (ours.count == MAX_LEVELS)
            return false;
        folder = climb(&ours, overlay, folder);
    }
    uint32_t common = same ? same->base_folder : NO_ID;
    if (same) {
        Folder row = folder_get(base, common);
        *order = base_entry <= row.entry ? 1 : -1;
        if (base_entry <= row.entry || base_entry >= row.end)
            return true;
    }
    Chain theirs = {.count = 1};
    for (uint32_t folder = entry_parent(base, base_entry); folder != common && folder != NO_ID;) {
        if (theirs.count == MAX_LEVELS)
            return false;
        folder = climb(&theirs, base, folder);
    }
    *order = compare_chains(overlay_order, overlay, &ours, base, &theirs, entry, base_entry);
    return true;
}
