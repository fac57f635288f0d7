#include "store/forget.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/format.h"
#include "base/quote.h"
#include "store/checkpoint.h"
#include "store/store.h"

// A snapshot of a drive in a drawer cannot be made again, so a path that could mean several is never guessed at.
static Status refuse_ambiguous(const Inventory *inventory, const bool *named, const char *name, Buffer *choices,
                               Error *error) {
    for (size_t i = 0; i < inventory->count; i++) {
        const KnownRoot *root = inventory->roots[i];
        if (named[i])
            buffer_printf(choices, "  %s  %s, crawled %s\n", root->id,
                          root->presence == DRIVE_PRESENT ? "present" : "offline",
                          format_time(root->snapshot ? root->snapshot->header.crawled : VALUE_UNKNOWN).text);
    }
    return error_set(error, STATUS_BAD_INPUT, "%s is a root on several drives; name one by its id:", quoted(name).text);
}

// `chosen` has a flag for each root, and then as many again for scratch.
static Status choose(const Inventory *inventory, const char *name, bool *chosen, Buffer *choices, Error *error) {
    bool *named = memset(chosen + inventory->count, 0, inventory->count * sizeof *named);
    TRY(inventory_find(inventory, name, named, error));
    size_t count = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        if (named[i] && inventory->roots[i]->condition == STATUS_TOO_NEW)
            return error_set(error, STATUS_TOO_NEW, "%s, or delete that file", inventory->roots[i]->problem);
        count += named[i];
        chosen[i] |= named[i];
    }
    return count > 1 ? refuse_ambiguous(inventory, named, name, choices, error) : STATUS_OK;
}

Status forget_roots(const char *store, const char *const *names, size_t count, Buffer *choices, Error *error) {
    int lock = -1;
    if (access(store, F_OK) == 0)
        TRY(store_lock(store, &lock, error));
    Inventory inventory = {0};
    Status status = inventory_read(store, &inventory, error);
    if (status == STATUS_OK)
        status = checkpoint_adopt(&inventory, error);
    bool *chosen = calloc(2 * inventory.count + 1, sizeof *chosen);
    if (!chosen)
        status = error_no_memory(error);
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = choose(&inventory, names[i], chosen, choices, error);
    for (size_t i = 0; status == STATUS_OK && i < inventory.count; i++) {
        if (chosen[i])
            status = store_forget(store, inventory.roots[i]->id, error);
    }
    free(chosen);
    inventory_free(&inventory);
    file_close(&lock);
    return status;
}
