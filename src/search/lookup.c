#include "search/lookup.h"

#include <stdlib.h>

#include "index-format/id_range.h"
#include "search/remote/remote_search.h"

Status lookup_hit(const StoreView *view, const char *path, uint32_t preferred, Hit *hit, Error *error) {
    *hit = (Hit){0};
    for (const ViewLayer *layer = view->layers; layer < view->layers + view->layer_count; layer++) {
        if (hit->snapshot && layer->root != preferred && (hit->root == preferred || (layer->offline && !hit->offline)))
            continue;
        PathPlace place;
        TRY(path_locate(layer->snapshot, text_of(path), &place, error));
        if (place.found && !id_range_holds(layer->hidden, layer->hidden_count, place.entry))
            *hit = (Hit){layer->snapshot, place.entry, layer->root, layer->offline};
    }
    return STATUS_OK;
}

Status lookup_hit_of_row(const StoreView *view, const Row *row, Hit *hit, Error *error) {
    char *path = row_stored_path(row);
    Status status = path ? lookup_hit(view, path, row->root, hit, error) : error_no_memory(error);
    free(path);
    return status;
}

Status lookup_row(const StoreView *view, const char *path, uint32_t preferred, Row *row, Error *error) {
    *row = (Row){0};
    if (view->peers)
        return remote_lookup_row(view, NULL, path, row, error);
    Hit hit;
    TRY(lookup_hit(view, path, preferred, &hit, error));
    if (!hit.snapshot)
        return STATUS_OK;
    RowList list = {0};
    Status status = rows_append(&list, &hit, 1, error);
    if (status == STATUS_OK)
        status = row_copy(list.rows, row, error);
    rows_free(&list);
    return status == STATUS_OK ? snapshot_status(hit.snapshot, error) : status;
}

Status lookup_lines(const StoreView *view, LineFinder *finder, const Row *row, LineVisitor *visit, void *context,
                    Error *error) {
    if (view->peers)
        return remote_lookup_lines(finder, row, visit, context, error);
    Hit hit;
    TRY(lookup_hit_of_row(view, row, &hit, error));
    if (!hit.snapshot || hit_is_away(&hit))
        return STATUS_OK;
    TRY(lines_find(finder, hit.snapshot, hit.entry, visit, context, error));
    return snapshot_status(hit.snapshot, error);
}
