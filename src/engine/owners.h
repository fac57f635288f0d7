// An imported list may name its users and groups itself, and then a name in a term means the list's owner.
#pragma once

#include "index-format/snapshot.h"
#include "query/plan.h"

// The id to which the snapshot gives this name, or VALUE_UNKNOWN. `column` is COLUMN_USER or COLUMN_GROUP.
int64_t owners_find(const Snapshot *snapshot, Column column, Text name);

// A copy of the plan with the snapshot's ids for the names in it, to free(). NULL if the plan serves as it is.
Status owners_bind(const Snapshot *snapshot, const Plan *plan, Plan **bound, Error *error);

// The name that the snapshot gives an id. Its `data` is NULL if it gives none.
Text owners_name(const Snapshot *snapshot, Column column, int64_t id);
