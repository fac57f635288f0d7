// The two ways in which `status` shows a store.
#pragma once

#include "cli/output.h"
#include "store/summary.h"

// Without `all`, long lists of what was skipped are cut short.
void status_append_text(Output *output, const StoreStatus *status, bool all);

void status_append_json(Buffer *out, const StoreStatus *status);
