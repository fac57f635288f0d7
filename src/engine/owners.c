#include "engine/owners.h"

#include <stdlib.h>

#include "index-format/record.h"

static RecordKind kind_of(Column column) {
    return column == COLUMN_USER ? RECORD_USER_NAME : RECORD_GROUP_NAME;
}

Text owners_name(const Snapshot *snapshot, Column column, int64_t id) {
    return snapshot->root ? (Text){0} : snapshot_record(snapshot, kind_of(column), id);
}

int64_t owners_find(const Snapshot *snapshot, Column column, Text name) {
    Text records = snapshot->root ? (Text){0} : snapshot_all_records(snapshot);
    for (SnapshotRecord record; record_next(&records, &record);)
        if (record.kind == kind_of(column) && text_equal(record.bytes, name))
            return record.key;
    return VALUE_UNKNOWN;
}

// This machine's id for the name holds where the list has the number alone.
static int64_t id_in(const Snapshot *snapshot, const Plan *plan, const PlanLeaf *leaf) {
    Column column = (Column)leaf->column;
    int64_t id = owners_find(snapshot, column, (Text){plan_at(plan, leaf->text), leaf->text.size});
    if (id != VALUE_UNKNOWN)
        return id;
    return owners_name(snapshot, column, leaf->low).data ? PLAN_NO_OWNER : leaf->low;
}

Status owners_bind(const Snapshot *snapshot, const Plan *plan, Plan **bound, Error *error) {
    *bound = NULL;
    for (uint32_t i = 0; !snapshot->root && i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        int64_t id = leaf->kind == LEAF_RANGE && leaf->text.size ? id_in(snapshot, plan, leaf) : leaf->low;
        if (id == leaf->low)
            continue;
        if (!*bound && (*bound = malloc(plan->size)))
            memcpy(*bound, plan, plan->size);
        if (!*bound)
            return error_no_memory(error);
        PlanLeaf *copy = (PlanLeaf *)plan_leaf(*bound, i);
        copy->low = copy->high = id;
    }
    return STATUS_OK;
}
