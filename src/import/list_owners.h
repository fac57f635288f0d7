// The names that a list gives its users and groups, which need not exist on this machine.
#pragma once

#include "base/buffer.h"

enum { OWNER_MAX_NAME = 255 };

typedef struct {
    int64_t id; // negative if the list gives only the name
    bool is_group;
    char name[];
} ListOwner;

// Zero-initialise it.
typedef struct {
    ListOwner **all;
    size_t count;
    size_t capacity;
    void *by_id;
    void *by_name;
} ListOwners;

// Notes the name of `*id`, unless that has one. If `*id` is VALUE_UNKNOWN, it becomes the id that has this name, or
// else a new, negative one. The name has 1 to OWNER_MAX_NAME bytes and no NUL.
Status list_owners_add(ListOwners *owners, bool is_group, Text name, int64_t *id, Error *error);

void list_owners_free(ListOwners *owners);
