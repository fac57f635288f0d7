#include "refresh/refresh.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "refresh/run.h"
#include "refresh/texts.h"

static Status fail_for_no_roots(Error *error) {
    return error_set(error, STATUS_NOT_FOUND, "there is no snapshot yet; make one with `warpfind index DIR`");
}

// A path at which one of several drives is present names that one.
static Status choose_named(const Inventory *inventory, const char *name, bool *chosen, Error *error) {
    bool *named = chosen + inventory->count;
    memset(named, 0, inventory->count * sizeof *named);
    TRY(inventory_find(inventory, name, named, error));
    bool any_present = false;
    for (size_t i = 0; i < inventory->count; i++)
        any_present |= named[i] && inventory->roots[i]->presence == DRIVE_PRESENT;
    for (size_t i = 0; i < inventory->count; i++)
        chosen[i] |= named[i] && (!any_present || inventory->roots[i]->presence == DRIVE_PRESENT);
    return STATUS_OK;
}

static Status refresh_one(RefreshRun *run, KnownRoot *root, Error *error) {
    if (root->record.name)
        return STATUS_OK;
    if (!root->record.path && root->condition == STATUS_DAMAGED) {
        error_set(error, STATUS_DAMAGED,
                  "the snapshot %s is too damaged to tell its root; run `warpfind forget %s`, and index the root again",
                  root->id, root->id);
        return run_report_failure(run, root->id, root->id, STATUS_DAMAGED, error);
    }
    return run_root(run, root, error);
}

static Status refresh_chosen(RefreshRun *run, const char *const *names, size_t count, Error *error) {
    const Inventory *inventory = &run->inventory;
    if (inventory->count == 0)
        return fail_for_no_roots(error);
    bool *chosen = calloc(2 * inventory->count, sizeof *chosen); // the second half is choose_named()'s
    if (!chosen)
        return error_no_memory(error);
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = choose_named(inventory, names[i], chosen, error);
    for (size_t i = 0; status == STATUS_OK && i < inventory->count; i++) {
        if (count == 0 || chosen[i])
            status = refresh_one(run, inventory->roots[i], error);
    }
    free(chosen);
    return status == STATUS_OK ? run_drop_nested(run, error) : status;
}

Status refresh_run(const RefreshOptions *options, const char *const *names, size_t count, RefreshReport *report,
                   Error *error) {
    if (access(options->store, F_OK) != 0 && errno == ENOENT)
        return fail_for_no_roots(error);
    RefreshRun run;
    Status status = run_begin(&run, options, report, error);
    run.refreshing = true;
    if (status == STATUS_OK)
        status = refresh_chosen(&run, names, count, error);
    run_end(&run);
    return status == STATUS_OK ? texts_refresh(options, report, error) : status;
}

size_t refresh_count(const RefreshReport *report, RootOutcome outcome) {
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++)
        count += report->roots[i].outcome == outcome;
    return count;
}

void refresh_report_free(RefreshReport *report) {
    free(report->roots);
    arena_free(&report->strings);
    *report = (RefreshReport){0};
}
