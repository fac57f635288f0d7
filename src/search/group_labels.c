#include "search/group_labels.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "index-format/record.h"

typedef struct KnownLabel {
    Text text;      // of a folder, with slashes; its data is NULL for a number that has no text yet
    int64_t number; // VALUE_UNKNOWN for the unknown label
    int64_t key;    // an engine's; the order of these is right within one snapshot
    uint32_t hash;
    bool is_text; // it is told from others by its text
} KnownLabel;

typedef struct {
    GroupLabels *labels;
    bool by_label;
} LabelOrder;

static bool is_same(const GroupLabels *labels, const KnownLabel *a, const KnownLabel *b) {
    if (a->hash != b->hash || a->is_text != b->is_text)
        return false;
    if (!a->is_text)
        return a->number == b->number;
    bool printed_alike = labels->key.field != GROUP_FOLDER || !((a->number ^ b->number) & GROUP_FOLDER_BACKSLASHES);
    return printed_alike && text_equal(a->text, b->text);
}

static uint32_t *find_slot(const GroupLabels *labels, const KnownLabel *wanted) {
    for (size_t at = wanted->hash;; at++) {
        uint32_t *slot = &labels->slots[at & (labels->slot_count - 1)];
        if (!*slot || is_same(labels, &labels->known[*slot - 1], wanted))
            return slot;
    }
}

static bool make_room(GroupLabels *labels) {
    if (labels->count < labels->slot_count / 2)
        return true;
    size_t size = max_u64(labels->slot_count * 4, 256);
    if (size / 2 > UINT32_MAX || !ARRAY_RESERVE(labels->known, labels->capacity, size / 2))
        return false;
    free(labels->slots);
    labels->slots = calloc(size, sizeof *labels->slots);
    labels->slot_count = size;
    for (size_t i = 0; labels->slots && i < labels->count; i++)
        *find_slot(labels, &labels->known[i]) = (uint32_t)i + 1;
    return labels->slots != NULL;
}

static Text keep_text(GroupLabels *labels, Text text) {
    const char *copy = arena_copy(labels->arena, text);
    labels->failed |= !copy;
    return copy ? (Text){copy, text.size} : (Text){"", 0};
}

static uint32_t intern(GroupLabels *labels, KnownLabel label) {
    labels->failed = labels->failed || !make_room(labels);
    if (labels->failed)
        return 0;
    label.hash = (uint32_t)(label.is_text ? XXH3_64bits(label.text.data, label.text.size)
                                          : (uint64_t)label.number * 0x9e3779b97f4a7c15 >> 32);
    uint32_t *slot = find_slot(labels, &label);
    if (!*slot) {
        if (label.is_text)
            label.text = keep_text(labels, label.text);
        labels->known[labels->count++] = label;
        *slot = (uint32_t)labels->count;
    }
    return *slot - 1;
}

static KnownLabel label_of_folder(GroupLabels *labels, const Snapshot *snapshot, uint32_t folder) {
    if (folder == NO_ID)
        return (KnownLabel){{snapshot->prefix, max_u64(strlen(snapshot->prefix) - 1, 1)}, GROUP_FOLDER_TOP};
    Folder row = folder_get(snapshot, folder);
    labels->path.style = PATH_STORED;
    KnownLabel label = {path_build(&labels->path, snapshot, row.entry)};
    labels->failed |= labels->path.text.failed;
    if (labels->path.windows && !(entry_flags(snapshot, row.entry) & ENTRY_SLASHES))
        label.number |= GROUP_FOLDER_BACKSLASHES;
    if (row.depth == labels->key.depth)
        label.number |= GROUP_FOLDER_WHOLE;
    return label;
}

static bool is_owner(const GroupLabels *labels) {
    return labels->key.field == GROUP_USER || labels->key.field == GROUP_OWNING_GROUP;
}

uint32_t group_labels_of_key(GroupLabels *labels, const Snapshot *snapshot, int64_t key) {
    labels->has_several_sources |= labels->snapshot && labels->snapshot != snapshot;
    labels->snapshot = snapshot;
    KnownLabel label = {.number = key};
    if (labels->key.field == GROUP_EXTENSION) {
        label = (KnownLabel){extension_text(snapshot, (uint32_t)key)};
    } else if (labels->key.field == GROUP_FOLDER) {
        label = label_of_folder(labels, snapshot, (uint32_t)key);
    } else if (is_owner(labels) && !snapshot->root && key != VALUE_UNKNOWN) {
        label.text =
            snapshot_record(snapshot, labels->key.field == GROUP_USER ? RECORD_USER_NAME : RECORD_GROUP_NAME, key);
        labels->has_named_numbers |= label.text.data != NULL;
    }
    label.key = key;
    label.is_text = label.text.data != NULL;
    return intern(labels, label);
}

uint32_t group_labels_of_label(GroupLabels *labels, const GroupLabel *label) {
    labels->has_several_sources = true;
    if (!label->text)
        return intern(labels, (KnownLabel){.number = VALUE_UNKNOWN});
    labels->has_named_numbers |= is_owner(labels);
    Buffer *text = labels->scratch;
    bool backslashes = labels->key.field == GROUP_FOLDER && label->number & GROUP_FOLDER_BACKSLASHES;
    text->size = 0;
    for (const char *byte = label->text; *byte; byte++)
        buffer_append_byte(text, backslashes && *byte == '\\' ? '/' : *byte);
    labels->failed |= text->failed;
    return intern(labels, (KnownLabel){buffer_text(text), label->number, .is_text = true});
}

// NULL data for the unknown label.
static Text text_of_label(GroupLabels *labels, uint32_t id) {
    KnownLabel *label = &labels->known[id];
    if (!label->text.data && label->number != VALUE_UNKNOWN) {
        labels->scratch->size = 0;
        group_keys_append_label(labels->scratch, labels->key.field, label->number);
        labels->failed |= labels->scratch->failed;
        label->text = keep_text(labels, buffer_text(labels->scratch));
    }
    return label->text;
}

uint32_t group_labels_unify(GroupLabels *labels, uint32_t id) {
    if (!labels->has_named_numbers || labels->failed || labels->known[id].is_text || !text_of_label(labels, id).data)
        return id;
    return intern(labels, (KnownLabel){labels->known[id].text, labels->known[id].number, .is_text = true});
}

static int compare_signed(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static bool goes_by_text(const LabelOrder *order) {
    const GroupLabels *labels = order->labels;
    if (labels->key.field == GROUP_EXTENSION || labels->has_named_numbers)
        return true;
    return order->by_label && (is_owner(labels) || labels->key.field == GROUP_TYPE);
}

static int compare_folders(const LabelOrder *order, const KnownLabel *a, const KnownLabel *b) {
    int tops = compare_signed(a->number & GROUP_FOLDER_TOP, b->number & GROUP_FOLDER_TOP);
    if (!order->labels->has_several_sources && !tops)
        return compare_signed(a->key, b->key);
    int result = tops && !order->by_label ? tops : path_compare(a->text, b->text, order->labels->scratch);
    return result ? result : compare_signed(a->number, b->number);
}

static int compare_ids(const void *left, const void *right, void *context) {
    const LabelOrder *order = context;
    GroupLabels *labels = order->labels;
    const KnownLabel *a = &labels->known[*(const uint32_t *)left];
    const KnownLabel *b = &labels->known[*(const uint32_t *)right];
    if (labels->key.field == GROUP_FOLDER)
        return compare_folders(order, a, b);
    int unknowns = (a->number == VALUE_UNKNOWN) - (b->number == VALUE_UNKNOWN);
    if (unknowns)
        return order->by_label ? unknowns : -unknowns;
    if (goes_by_text(order) && a->text.data && b->text.data)
        return text_compare_names((KeyedName){a->text, a->text}, (KeyedName){b->text, b->text});
    // Engines number the classes of a time from the oldest on, and the labels run the other way.
    bool reversed = !order->by_label && (labels->key.field == GROUP_AGE || labels->key.field == GROUP_IDLE);
    return reversed ? compare_signed(b->number, a->number) : compare_signed(a->number, b->number);
}

void group_labels_sort(GroupLabels *labels, bool by_label, uint32_t *ids, size_t count) {
    LabelOrder order = {labels, by_label};
    for (size_t i = 0; goes_by_text(&order) && i < count; i++)
        text_of_label(labels, ids[i]);
    if (count > 1)
        qsort_r(ids, count, sizeof *ids, compare_ids, &order);
    labels->failed |= labels->scratch[0].failed || labels->scratch[1].failed;
}

GroupLabel group_labels_get(GroupLabels *labels, uint32_t id) {
    GroupLabel label = {text_of_label(labels, id).data, labels->known[id].number};
    if (labels->key.field != GROUP_FOLDER || !(label.number & GROUP_FOLDER_BACKSLASHES))
        return label;
    char *printed = arena_copy(labels->arena, labels->known[id].text);
    labels->failed |= !printed;
    for (char *slash = printed; slash && (slash = strchr(slash, '/'));)
        *slash = '\\';
    return (GroupLabel){printed, label.number};
}

void group_labels_free(GroupLabels *labels) {
    free(labels->known);
    free(labels->slots);
    path_free(&labels->path);
    buffer_free(&labels->scratch[0]);
    buffer_free(&labels->scratch[1]);
}
