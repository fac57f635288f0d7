// The best few of the entries that one thread has looked at.
#pragma once

#include "engine/cpu/workers.h"

// A record is an entry's encoded keys. The last one tells its id.
typedef struct {
    _Alignas(64) const Workers *workers; // each worker's has cache lines of its own
    SortOrder order;
    uint64_t flip; // all ones to turn the order round
    uint32_t capacity;
    uint32_t count;
    uint64_t *records;     // a heap with the worst on top
    Bound limit;           // only what comes before it can still be among the best
    uint64_t names_weight; // the entries that shortlist_entries_of_name() has given
} Shortlist;

Status shortlist_open(Shortlist *list, const Workers *workers, bool reversed, uint32_t capacity, Error *error);

// Takes a zeroed list.
void shortlist_close(Shortlist *list);

// The encoded form of a value of the `key`th key.
static inline uint64_t shortlist_encode(const Shortlist *list, uint32_t key, int64_t value) {
    return order_encode(value, list->order.keys[key].descending) ^ list->flip;
}

// Whether higher values of the `key`th key come first.
static inline bool shortlist_descends(const Shortlist *list, uint32_t key) {
    return (list->order.keys[key].descending != 0) != (list->flip != 0);
}

// Whether an entry can be among the best if its first key is not below `first`. It reads nothing.
static inline bool shortlist_may_take(const Shortlist *list, uint64_t first, uint32_t entry) {
    if (first != list->limit.keys[0])
        return first < list->limit.keys[0];
    return list->order.count > 2 || shortlist_encode(list, 1, entry) < list->limit.keys[1];
}

// The known values of the first key that are not beyond the limit. False if there are none.
bool shortlist_value_range(const Shortlist *list, int64_t *low, int64_t *high);

// The entries of a name, ascending. None once the snapshot shows damage.
const uint32_t *shortlist_entries_of_name(Shortlist *list, uint32_t name, uint32_t *count);

// Considers an entry whose first key is `first`, and reads its others only as far as it needs them.
void shortlist_offer(Shortlist *list, uint64_t first, uint32_t entry);

// Considers all that another list holds, and empties that.
void shortlist_merge(Shortlist *list, Shortlist *other);

// Empties the list into `count` entries, the best first.
void shortlist_drain(Shortlist *list, uint32_t *entries);
