#include "tests/support/walking.h"

static Status walk_to_end(Walk *walk, const Builder *builder, Error *error) {
    TRY(walker_add_root(walk, error));
    while (walker_load(walk).unfinished) {
        TRY(walker_wait(walk, 10, error));
        if (builder_is_full(builder)) {
            TRY(walker_pause(walk, error));
            TRY(walker_spill(walk, NULL, 0, error));
            walker_continue(walk);
        }
    }
    return walker_pause(walk, error);
}

Status walk_whole(const WalkRequest *request, Builder *builder, WalkProgress *totals, Error *error) {
    Walk *walk = NULL;
    Status status = walker_open(request, builder, &walk, error);
    if (status == STATUS_OK)
        status = walk_to_end(walk, builder, error);
    if (totals)
        *totals = walk ? walker_progress(walk) : (WalkProgress){0};
    walker_close(walk);
    return status;
}
