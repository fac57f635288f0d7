#include "store/health.h"

#include <time.h>

#include "base/format.h"
#include "base/quote.h"

static void append_root(Buffer *out, const RootStatus *root, int64_t most_age) {
    const KnownRoot *known = root->known;
    Quoted title = quoted(inventory_title(known));
    if (root->age > most_age)
        buffer_printf(out, "%s is %s old%s\n", title.text, format_age(root->age).text,
                      known->presence == DRIVE_PRESENT ? "" : ", and offline");
    // Such a root would never count as old.
    if (root->crawled > time(NULL) + most_age)
        buffer_printf(out, "%s was crawled at %s, which is in the future\n", title.text,
                      format_time(root->crawled).text);
    if (root->outcome.kind == OUTCOME_FAILED)
        buffer_printf(out, "the last refresh of %s failed: %s\n", title.text, root->outcome.message);
    if (root->outcome.kind == OUTCOME_INTERRUPTED)
        buffer_printf(out, "the last refresh of %s failed: it was interrupted\n", title.text);
}

void health_append_faults(Buffer *out, const StoreStatus *status, int64_t most_age) {
    for (const RootStatus *root = status->roots; root < status->roots + status->root_count; root++) {
        if (!root->known->record.name)
            append_root(out, root, most_age);
    }
    int64_t held = time(NULL) - status->run.since;
    if (status->run.held && held >= most_age)
        buffer_printf(out, "a run has held the lock for %s: %s\n", format_age(held).text, status->run.name);
}
