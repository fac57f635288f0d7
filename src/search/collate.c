#include "search/collate.h"

#include "engine/best_value.h"
#include "engine/binding.h"

static Text path_of(Collator *collator, int side, const Hit *hit) {
    collator->paths[side].style = PATH_STORED;
    return path_build(&collator->paths[side], hit->snapshot, hit->entry);
}

static int64_t value_of(const Collator *collator, SortField field, const Hit *hit) {
    return binding_sort_value(hit->snapshot, collator->plan, field, hit->entry);
}

// What a name id or an extension's rank stands for.
static KeyedName text_of_value(const Hit *hit, SortField field, int64_t value) {
    if (field == SORT_NAME)
        return name_keyed(hit->snapshot, (uint32_t)value);
    Text key = extension_text(hit->snapshot, (uint32_t)value);
    return (KeyedName){key, key};
}

// The hits are of different snapshots.
static int compare_paths(Collator *collator, const Hit *a, const Hit *b) {
    bool swapped = b->snapshot->header.flags & SNAPSHOT_OVERLAY;
    const Hit *over = swapped ? b : a;
    const Hit *under = swapped ? a : b;
    int order = 0;
    if (over->snapshot->header.flags & SNAPSHOT_OVERLAY &&
        !memcmp(&over->snapshot->header.base, &under->snapshot->header.id, sizeof(SnapshotId)) &&
        overlay_order_compare(&collator->overlay_order, over->snapshot, over->entry, under->snapshot, under->entry,
                              &order))
        return swapped ? -order : order;
    return path_compare(path_of(collator, 0, a), path_of(collator, 1, b), collator->keys);
}

static int compare_by(Collator *collator, SortKey key, const Hit *a, const Hit *b) {
    SortField field = key.field;
    int64_t left = value_of(collator, field, a);
    int64_t right = value_of(collator, field, b);
    if (a->snapshot == b->snapshot || (field != SORT_PATH && field != SORT_NAME && field != SORT_EXTENSION))
        return compare_u64(order_encode(left, key.descending), order_encode(right, key.descending));
    int order = field == SORT_PATH ? compare_paths(collator, a, b)
                                   : text_compare_names(text_of_value(a, field, left), text_of_value(b, field, right));
    return key.descending ? -order : order;
}

int collator_compare(Collator *collator, const Hit *a, const Hit *b) {
    const SortOrder *order = &collator->plan->order;
    for (uint32_t i = 0; i < order->count; i++) {
        int result = compare_by(collator, order->keys[i], a, b);
        if (result)
            return result;
    }
    return compare_u64(a->root, b->root);
}

Pivot collator_pivot(Collator *collator, const Hit *hit) {
    Pivot pivot = {path_of(collator, 0, hit), .root = hit->root};
    for (uint32_t i = 0; i < collator->plan->order.count; i++) {
        SortField field = collator->plan->order.keys[i].field;
        pivot.values[i] = value_of(collator, field, hit);
        if (field == SORT_NAME || field == SORT_EXTENSION)
            pivot.texts[i] = text_of_value(hit, field, pivot.values[i]);
    }
    return pivot;
}

Pivot collator_pivot_of_row(Collator *collator, const Row *row, Text path) {
    Pivot pivot = {path, .root = row->root};
    Text name = {path.data + row->name_start, path.size - row->name_start};
    collator->keys[0].size = 0;
    text_append_key(&collator->keys[0], name);
    Text key = buffer_text(&collator->keys[0]);
    Text extension = row_type(row) == TYPE_DIR ? text_of("") : text_extension(key);
    for (uint32_t i = 0; i < collator->plan->order.count; i++) {
        SortField field = collator->plan->order.keys[i].field;
        pivot.texts[i] = field == SORT_NAME ? (KeyedName){name, key} : (KeyedName){extension, extension};
        if (field == SORT_RANK)
            pivot.values[i] = binding_key_rank(collator->plan, key);
        else if (field == SORT_BEST)
            pivot.values[i] = best_of_path(collator->plan, path, (KeyedName){name, key}, row->value);
        else if (field_is_column(field))
            pivot.values[i] = row->value[order_column(field)];
    }
    return pivot;
}

Status collator_bound(Collator *collator, const Pivot *pivot, const Snapshot *snapshot, uint16_t root, Bound *bound,
                      Error *error) {
    const SortOrder *order = &collator->plan->order;
    *bound = (Bound){0};
    bool found = true;
    for (uint32_t i = 0; i < order->count && found; i++) {
        SortKey key = order->keys[i];
        int64_t value = pivot->values[i];
        if (key.field == SORT_NAME) {
            value = name_search(snapshot, pivot->texts[i], &found);
        } else if (key.field == SORT_EXTENSION) {
            value = extension_search(snapshot, pivot->texts[i].key, &found);
        } else if (key.field == SORT_PATH) {
            PathPlace place;
            TRY(path_locate(snapshot, pivot->path, &place, error));
            value = place.entry;
            found = place.found;
        }
        // A value that the snapshot lacks lies between value - 1 and value, and the keys after it do not matter.
        bound->keys[i] = order_encode(value - (!found && key.descending), key.descending);
        bound->keys[i] += key.field == SORT_PATH && found && root < pivot->root;
    }
    return collator_status(collator, error);
}

Status collator_status(const Collator *collator, Error *error) {
    for (int side = 0; side < 2; side++) {
        TRY(path_status(&collator->paths[side], error));
        TRY(buffer_status(&collator->keys[side], error));
    }
    return STATUS_OK;
}

void collator_free(Collator *collator) {
    for (int side = 0; side < 2; side++) {
        path_free(&collator->paths[side]);
        buffer_free(&collator->keys[side]);
    }
}
