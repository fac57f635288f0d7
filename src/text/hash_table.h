// From hashes, which are evenly spread as they are, to numbers.
#pragma once

#include "base/error.h"
#include "index-format/layout.h"

// Zero-initialise it, and free() `slots`.
typedef struct {
    struct HashSlot *slots;
    size_t capacity;
    size_t count;
} HashTable;

// NO_ID if it is not there.
uint32_t hash_table_find(const HashTable *table, uint64_t low, uint64_t high);

// Replaces any number that the hash has. `number` is not NO_ID.
Status hash_table_put(HashTable *table, uint64_t low, uint64_t high, uint32_t number, Error *error);
