// For QueryOptions.is_listed_owner.
#pragma once

#include "index-format/column.h"

// Whether an import in the store gives a user or a group this name.
bool listed_owners_include(const char *store, Column column, Text name);
