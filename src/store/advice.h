// What to tell the user about a root that a plain refresh cannot bring back.
#pragma once

#include "store/inventory.h"

// If the root is offline because it seems to have moved, appends what changed and the command that follows it there.
// Else appends nothing, and returns false.
bool advice_append_move(Buffer *out, const Inventory *inventory, const KnownRoot *root);

// `error` tells of damage to the root `id`, and advises a refresh. Where that cannot work, as for an import or an
// absent drive, this replaces the advice.
void advice_correct_damage(const char *store, const char *id, Error *error);
