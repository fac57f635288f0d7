#include "engine/group_list.h"

#include <stdlib.h>

static int compare_groups(const void *left, const void *right, void *shape) {
    const Group *a = left;
    const Group *b = right;
    bool by_count = ((const GroupShape *)shape)->order == GROUP_BY_COUNT;
    int order = by_count ? compare_u64(b->count, a->count) : compare_u64(b->bytes, a->bytes);
    for (size_t i = 0; !order && i < GROUP_MAX_KEYS; i++)
        order = (a->keys[i] > b->keys[i]) - (a->keys[i] < b->keys[i]);
    return order;
}

void group_list_trim(GroupList *list) {
    if (list->count <= list->shape->limit)
        return;
    qsort_r(list->groups, list->count, sizeof *list->groups, compare_groups, (void *)list->shape);
    list->count = list->shape->limit;
    list->trimmed = true;
}

// Whenever twice the limit have gathered, the worse half goes.
bool group_list_add(GroupList *list, const Group *group) {
    size_t limit = list->shape->limit;
    if (!limit || (list->trimmed && compare_groups(group, &list->groups[limit - 1], (void *)list->shape) > 0))
        return true;
    if (list->count == list->capacity && !ARRAY_RESERVE(list->groups, list->capacity, list->count + 1))
        return false;
    list->groups[list->count++] = *group;
    if (list->count / 2 >= limit)
        group_list_trim(list);
    return true;
}

bool group_shape_is_valid(const GroupShape *shape) {
    if (shape->axis_count > GROUP_MAX_KEYS || shape->order >= GROUP_ORDER_COUNT)
        return false;
    for (const GroupAxis *axis = shape->axes; axis < shape->axes + shape->axis_count; axis++) {
        if (axis->kind >= AXIS_KIND_COUNT || axis->column >= FACT_COUNT || axis->bounds.first > axis->bounds.end ||
            axis->bounds.end > shape->bound_count)
            return false;
    }
    return true;
}
