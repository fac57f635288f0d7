#include "engine/cpu/shortlist.h"

#include <stdlib.h>

#include "engine/cpu/name_set.h"

Status shortlist_open(Shortlist *list, const Workers *workers, bool reversed, uint32_t capacity, Error *error) {
    *list = (Shortlist){workers, workers->job.plan->order, reversed ? UINT64_MAX : 0, capacity};
    memset(&list->limit, 0xff, sizeof list->limit);
    list->records = malloc((size_t)capacity * list->order.count * sizeof *list->records);
    return list->records ? STATUS_OK : error_no_memory(error);
}

void shortlist_close(Shortlist *list) {
    free(list->records);
}

static int64_t decode(const Shortlist *list, uint32_t key, uint64_t encoded) {
    encoded ^= list->flip;
    return (int64_t)((list->order.keys[key].descending ? ~encoded : encoded + 1) ^ UINT64_C(1) << 63);
}

bool shortlist_value_range(const Shortlist *list, int64_t *low, int64_t *high) {
    *low = INT64_MIN + 1;
    *high = INT64_MAX;
    if (list->limit.keys[0] == UINT64_MAX)
        return true;
    int64_t value = decode(list, 0, list->limit.keys[0]);
    *(shortlist_descends(list, 0) ? low : high) = value;
    return value != VALUE_UNKNOWN;
}

static uint64_t *record_at(const Shortlist *list, uint32_t place) {
    return list->records + (size_t)place * list->order.count;
}

static bool precedes(const Shortlist *list, const uint64_t *a, const uint64_t *b) {
    uint32_t key = 0;
    while (key + 1 < list->order.count && a[key] == b[key])
        key++;
    return a[key] < b[key];
}

static void copy_record(const Shortlist *list, uint64_t *to, const uint64_t *from) {
    for (uint32_t key = 0; key < list->order.count; key++)
        to[key] = from[key];
}

// Puts a record where the worst was.
static void replace_top(Shortlist *list, const uint64_t *record) {
    uint32_t place = 0;
    for (uint32_t child = 1; child < list->count; place = child, child = 2 * child + 1) {
        child += child + 1 < list->count && precedes(list, record_at(list, child), record_at(list, child + 1));
        if (!precedes(list, record, record_at(list, child)))
            break;
        copy_record(list, record_at(list, place), record_at(list, child));
    }
    copy_record(list, record_at(list, place), record);
}

static void insert(Shortlist *list, const uint64_t *record) {
    if (list->count == list->capacity) {
        replace_top(list, record);
    } else {
        uint32_t place = list->count++;
        for (; place && precedes(list, record_at(list, (place - 1) / 2), record); place = (place - 1) / 2)
            copy_record(list, record_at(list, place), record_at(list, (place - 1) / 2));
        copy_record(list, record_at(list, place), record);
    }
    if (list->count == list->capacity)
        copy_record(list, list->limit.keys, list->records);
}

const uint32_t *shortlist_entries_of_name(Shortlist *list, uint32_t name, uint32_t *count) {
    const Snapshot *snapshot = list->workers->snapshot;
    const uint32_t *entries = name_set_entries(snapshot, name, count);
    list->names_weight += *count;
    if (list->names_weight > snapshot->header.entries) {
        snapshot_mark_damaged(snapshot); // lists that overlap could take forever
        *count = 0;
    }
    return entries;
}

void shortlist_offer(Shortlist *list, uint64_t first, uint32_t entry) {
    if (!shortlist_may_take(list, first, entry))
        return;
    const Workers *workers = list->workers;
    Bound record = {{first}};
    bool tied = first == list->limit.keys[0];
    for (uint32_t key = 1; key < list->order.count; key++) {
        int64_t value = binding_sort_value(workers->snapshot, workers->job.plan, list->order.keys[key].field, entry);
        record.keys[key] = shortlist_encode(list, key, value);
        if (tied && record.keys[key] > list->limit.keys[key])
            return;
        tied = tied && record.keys[key] == list->limit.keys[key];
    }
    insert(list, record.keys);
}

void shortlist_merge(Shortlist *list, Shortlist *other) {
    for (uint32_t place = 0; place < other->count; place++)
        if (precedes(list, record_at(other, place), list->limit.keys))
            insert(list, record_at(other, place));
    other->count = 0;
}

void shortlist_drain(Shortlist *list, uint32_t *entries) {
    uint32_t last = list->order.count - 1;
    while (list->count) {
        entries[--list->count] = (uint32_t)decode(list, last, list->records[last]);
        replace_top(list, record_at(list, list->count));
    }
}
