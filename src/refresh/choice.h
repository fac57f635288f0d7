// What the operands of `refresh` mean. For src/refresh/ only.
#pragma once

#include "refresh/run.h"

// Zero-initialise it.
typedef struct {
    RootJob *jobs; // in the order of the inventory
    size_t count;
    Arena strings;
} RootChoice;

// Each name is a root's path or id, or a folder inside a root. No names mean all roots. Imports are left out.
Status choice_make(const Inventory *inventory, const char *const *names, size_t count, RootChoice *choice,
                   Error *error);

void choice_free(RootChoice *choice);
