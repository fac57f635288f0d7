#include "text/hash_table.h"

#include <stdlib.h>

typedef struct HashSlot {
    uint64_t low;
    uint64_t high;
    uint32_t successor; // of the number, so that 0 is a free slot
} HashSlot;

static HashSlot *find_slot(const HashTable *table, uint64_t low, uint64_t high) {
    for (size_t at = low;; at++) {
        HashSlot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->successor || (slot->low == low && slot->high == high))
            return slot;
    }
}

uint32_t hash_table_find(const HashTable *table, uint64_t low, uint64_t high) {
    return table->count ? find_slot(table, low, high)->successor - 1 : NO_ID;
}

static Status grow(HashTable *table, Error *error) {
    HashTable larger = {.capacity = max_u64(2 * table->capacity, 1024), .count = table->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return error_no_memory(error);
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].successor)
            *find_slot(&larger, table->slots[i].low, table->slots[i].high) = table->slots[i];
    free(table->slots);
    *table = larger;
    return STATUS_OK;
}

Status hash_table_put(HashTable *table, uint64_t low, uint64_t high, uint32_t number, Error *error) {
    if (4 * table->count >= 3 * table->capacity)
        TRY(grow(table, error));
    HashSlot *slot = find_slot(table, low, high);
    table->count += !slot->successor;
    *slot = (HashSlot){low, high, number + 1};
    return STATUS_OK;
}
