#include "search/listed_owners.h"

#include "engine/owners.h"
#include "store/view.h"

bool listed_owners_include(const char *store, Column column, Text name) {
    Error ignored;
    StoreView *view = NULL;
    bool found = false;
    if (view_open_partial(store, NULL, &view, &ignored) == STATUS_OK)
        for (size_t i = 0; i < view->count && !found; i++)
            found = owners_find(view->roots[i].snapshot, column, name) != VALUE_UNKNOWN;
    view_close(view);
    return found;
}
