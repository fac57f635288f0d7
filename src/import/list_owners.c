#include "import/list_owners.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>

#include "base/quote.h"
#include "index-format/layout.h"

static int compare_ids(const void *left, const void *right) {
    const ListOwner *a = left, *b = right;
    if (a->is_group != b->is_group)
        return a->is_group - b->is_group;
    return (a->id > b->id) - (a->id < b->id);
}

static int compare_names(const void *left, const void *right) {
    const ListOwner *a = left, *b = right;
    return a->is_group != b->is_group ? a->is_group - b->is_group : strcmp(a->name, b->name);
}

Status list_owners_add(ListOwners *owners, bool is_group, Text name, int64_t *id, Error *error) {
    assert(name.size && name.size <= OWNER_MAX_NAME);
    if (quote_needed(name))
        return error_set(error, STATUS_BAD_INPUT, "%s is not the name of a user or a group", quoted_text(name).text);
    if (*id != VALUE_UNKNOWN && tfind(&(ListOwner){*id, is_group}, &owners->by_id, compare_ids))
        return STATUS_OK;
    ListOwner *owner = calloc(1, sizeof *owner + name.size + 1);
    if (!owner || !ARRAY_RESERVE(owners->all, owners->capacity, owners->count + 1)) {
        free(owner);
        return error_no_memory(error);
    }
    owner->is_group = is_group;
    memcpy(owner->name, name.data, name.size);
    ListOwner **same = *id == VALUE_UNKNOWN ? tfind(owner, &owners->by_name, compare_names) : NULL;
    if (same) {
        *id = (*same)->id;
        free(owner);
        return STATUS_OK;
    }
    owners->all[owners->count++] = owner;
    *id = owner->id = *id == VALUE_UNKNOWN ? -(int64_t)owners->count : *id;
    if (!tsearch(owner, &owners->by_id, compare_ids) || !tsearch(owner, &owners->by_name, compare_names))
        return error_no_memory(error);
    return STATUS_OK;
}

static void keep(void *owner) {
    (void)owner;
}

void list_owners_free(ListOwners *owners) {
    tdestroy(owners->by_id, keep);
    tdestroy(owners->by_name, keep);
    for (size_t i = 0; i < owners->count; i++)
        free(owners->all[i]);
    free(owners->all);
    *owners = (ListOwners){0};
}
