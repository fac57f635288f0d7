// The distinct labels of one key of a tally, numbered as they come. Internal to src/search/.
//
// An engine's keys mean nothing across snapshots, so extensions and folders are told apart by their text. The other
// labels are numbers, and only those that are shown get a text, since looking up a user can be slow.
#pragma once

#include "base/arena.h"
#include "index-format/path.h"
#include "search/group_keys.h"

// Set `key` and `arena`, and zero the rest. After a failed allocation it gives 0 for any label, and sets `failed`.
typedef struct {
    GroupKey key;
    Arena *arena; // gets the texts
    struct KnownLabel *known;
    size_t count;
    size_t capacity;
    uint32_t *slots; // an index in `known` + 1, or 0
    size_t slot_count;
    const Snapshot *snapshot; // of the last label that came from one
    bool has_several_sources;
    bool has_named_numbers;
    PathBuilder path;
    Buffer scratch[2];
    bool failed;
} GroupLabels;

// The id of a label, by what an engine gives as the key, except that a class or a year is its label's number.
uint32_t group_labels_of_key(GroupLabels *labels, const Snapshot *snapshot, int64_t key);

// The id of another report's label.
uint32_t group_labels_of_label(GroupLabels *labels, const GroupLabel *label);

// The id that stands for all labels with the same text as this one. They differ only if `has_named_numbers`.
uint32_t group_labels_unify(GroupLabels *labels, uint32_t id);

// Sorts some ids: for --group-sort label if `by_label`, else as engines order equal groups.
void group_labels_sort(GroupLabels *labels, bool by_label, uint32_t *ids, size_t count);

// The label as a report has it. Its text lasts as long as the arena.
GroupLabel group_labels_get(GroupLabels *labels, uint32_t id);

void group_labels_free(GroupLabels *labels);
