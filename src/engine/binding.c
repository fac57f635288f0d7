#include "engine/binding.h"

#include <stdlib.h>

#include "engine/best_value.h"
#include "index-format/path.h"
#include "pattern/dfa.h"
#include "pattern/fuzzy.h"

static Status bind_extensions(const Snapshot *snapshot, Text keys, LeafBinding *binding, Error *error) {
    size_t capacity = 0;
    uint32_t count = 0;
    for (size_t at = 0; at < keys.size;) {
        Text key = {keys.data + at, strnlen(keys.data + at, keys.size - at)};
        at += key.size + 1;
        bool found = false;
        uint32_t rank = extension_search(snapshot, key, &found);
        if (!found)
            continue;
        if (!ARRAY_RESERVE(binding->ranks, capacity, count + 1))
            return error_no_memory(error);
        binding->ranks[count++] = rank;
    }
    if (count > 1)
        qsort(binding->ranks, count, sizeof *binding->ranks, id_compare);
    for (uint32_t i = 0; i < count; i++)
        if (i == 0 || binding->ranks[i] != binding->ranks[binding->rank_count - 1])
            binding->ranks[binding->rank_count++] = binding->ranks[i];
    return STATUS_OK;
}

static Status bind_prefix(const Snapshot *snapshot, const Dfa *dfa, LeafSubject subject, LeafBinding *binding,
                          Error *error) {
    Buffer scratch = {0};
    Text prefix = text_of(snapshot->prefix);
    if (subject == SUBJECT_KEY)
        prefix = text_keyed(prefix, &scratch).key;
    binding->top_state = dfa_run(dfa, dfa->start, prefix.data, prefix.size);
    Status status = buffer_status(&scratch, error);
    buffer_free(&scratch);
    return status;
}

static Status bind_folder(const Snapshot *snapshot, Text path, bool children, LeafBinding *binding, Error *error) {
    PathPlace place;
    TRY(path_locate(snapshot, path, &place, error));
    if (place.beneath.first > place.beneath.end || place.beneath.end > snapshot->header.entries) {
        snapshot_mark_damaged(snapshot);
    } else if (!children || place.has_children) {
        binding->range = place.beneath;
        binding->folder = place.has_children ? place.folder : NO_ID;
    }
    return STATUS_OK;
}

static Status bind_leaf(const EngineJob *job, const PlanLeaf *leaf, LeafBinding *binding, Error *error) {
    Text text = {plan_at(job->plan, leaf->text), leaf->text.size};
    binding->folder = NO_ID;
    switch (leaf->kind) {
    case LEAF_EXTENSION:
        return bind_extensions(job->snapshot, text, binding, error);
    case LEAF_PATH_TEXT:
    case LEAF_PATH_DFA:
        return bind_prefix(job->snapshot, plan_at(job->plan, leaf->automaton), leaf->subject, binding, error);
    case LEAF_BENEATH:
    case LEAF_CHILD:
        return bind_folder(job->snapshot, text, leaf->kind == LEAF_CHILD, binding, error);
    case LEAF_OFFLINE:
        binding->range.end = job->offline ? job->snapshot->header.entries : 0;
        return STATUS_OK;
    default:
        return STATUS_OK;
    }
}

Status binding_make(const EngineJob *job, LeafBinding **bindings, Error *error) {
    uint32_t count = plan_leaf_count(job->plan);
    *bindings = NULL;
    LeafBinding *made = calloc(count + 1, sizeof *made);
    if (!made)
        return error_no_memory(error);
    for (uint32_t leaf = 0; leaf < count; leaf++) {
        Status status = bind_leaf(job, plan_leaf(job->plan, leaf), &made[leaf], error);
        if (status != STATUS_OK) {
            binding_free(job->plan, made);
            return status;
        }
    }
    *bindings = made;
    return STATUS_OK;
}

void binding_free(const Plan *plan, LeafBinding *bindings) {
    for (uint32_t leaf = 0; bindings && leaf < plan_leaf_count(plan); leaf++)
        free(bindings[leaf].ranks);
    free(bindings);
}

bool binding_has_rank(const LeafBinding *binding, int64_t rank) {
    uint32_t low = 0;
    for (uint32_t high = binding->rank_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (binding->ranks[middle] < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low < binding->rank_count && binding->ranks[low] == rank;
}

int64_t binding_key_rank(const Plan *plan, Text key) {
    uint32_t edits = 0;
    if (plan->rank_leaf != NO_ID)
        edits = fuzzy_edits(plan_at(plan, plan_leaf(plan, plan->rank_leaf)->automaton), key.data, key.size);
    return order_rank(edits, utf8_length(key.data, key.size));
}

int64_t binding_name_rank(const Snapshot *snapshot, const Plan *plan, uint32_t name) {
    return binding_key_rank(plan, name_keyed(snapshot, name).key);
}

int64_t binding_sort_value(const Snapshot *snapshot, const Plan *plan, SortField field, uint32_t entry) {
    switch (field) {
    case SORT_PATH:
        return entry;
    case SORT_NAME:
        return entry_name(snapshot, entry);
    case SORT_EXTENSION:
        if (entry_type(snapshot, entry) == TYPE_DIR)
            return 0;
        return column_value(snapshot, COLUMN_EXTENSION, entry_name(snapshot, entry));
    case SORT_RANK:
        return binding_name_rank(snapshot, plan, entry_name(snapshot, entry));
    case SORT_BEST:
        return best_of_entry(snapshot, plan, entry);
    default:
        return column_value(snapshot, order_column(field), entry);
    }
}
