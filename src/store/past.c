#include "store/past.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/quote.h"
#include "store/history.h"
#include "store/upgrade.h"

static Status go_back(const char *store, const StoreRoot *present, int64_t when, Buffer *warnings, StoreRoot *root,
                      Error *error) {
    *root = (StoreRoot){.offline = present->offline};
    memcpy(root->id, present->id, ROOT_ID_SIZE);
    TRY(history_open_since(store, present, when, &root->snapshot, error));
    Snapshot *found = root->snapshot;
    if (found->header.crawled > when)
        buffer_printf(warnings, "%s has no snapshot that old; searching its oldest, of %s\n",
                      quoted(root_title(found)).text, format_time(found->header.crawled).text);
    if (!upgrade_needed(found))
        return STATUS_OK;
    root->snapshot = NULL;
    Status status = history_explain(found->file, upgrade_in_memory(found, NULL, NULL, &root->snapshot, error), error);
    snapshot_close(found);
    return status;
}

Status past_open_view(const char *store, const StoreView *present, int64_t when, Buffer *warnings, StoreView **past,
                      Error *error) {
    *past = NULL;
    StoreRoot *roots = calloc(present->count + 1, sizeof *roots);
    if (!roots)
        return error_no_memory(error);
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < present->count; i++)
        status = go_back(store, &present->roots[i], when, warnings, &roots[i], error);
    if (status == STATUS_OK)
        status = view_of_roots(store, roots, present->count, past, error);
    for (size_t i = 0; i < present->count; i++)
        snapshot_close(roots[i].snapshot);
    free(roots);
    return status;
}
