// The groups that an engine answers with: all that it is given, or the first few in the request's order.
#pragma once

#include "base/buffer.h"
#include "engine/group.h"

// Set `shape`, and zero the rest. `groups` is to free().
typedef struct {
    const GroupShape *shape;
    Group *groups;
    size_t count;
    size_t capacity;
    bool trimmed; // the list starts with `limit` groups in order, and none that comes after those is of use
} GroupList;

// Takes a group that is complete. False without memory.
bool group_list_add(GroupList *list, const Group *group);

// Leaves at most the limit of groups.
void group_list_trim(GroupList *list);

// Whether a request from another process is one that engines can run safely.
bool group_shape_is_valid(const GroupShape *shape);
