#include "refresh/refresh.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "refresh/choice.h"
#include "refresh/texts.h"
#include "store/checkpoint.h"

static Status fail_for_no_roots(Error *error) {
    return error_set(error, STATUS_NOT_FOUND, "there is no snapshot yet; make one with `warpfind index DIR`");
}

static Status refresh_chosen(RefreshRun *run, const char *const *names, size_t count, Error *error) {
    if (run->inventory.count == 0)
        return fail_for_no_roots(error);
    RootChoice choice = {0};
    Status status = choice_make(&run->inventory, names, count, &choice, error);
    if (status == STATUS_OK)
        status = run_roots(run, choice.jobs, choice.count, error);
    choice_free(&choice);
    return status;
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

static bool is_on_fuse(const MountTable *mounts, const char *path) {
    const Mount *mount = path ? mounts_holding(mounts, path) : NULL;
    return mount && mount->kind == MOUNT_FUSE;
}

bool refresh_may_meet_fuse(const char *store, const char *const *folders, size_t count) {
    Inventory inventory = {0};
    Buffer path = {0};
    Error ignored;
    bool has_fuse = false;
    bool meets = false;
    mounts_read(&inventory.mounts, &ignored);
    for (size_t i = 0; i < inventory.mounts.count; i++)
        has_fuse |= inventory.mounts.mounts[i].kind == MOUNT_FUSE;
    if (has_fuse && inventory_read(store, &inventory, &ignored) == STATUS_OK)
        checkpoint_adopt(&inventory, &ignored);
    for (size_t i = 0; i < inventory.count && !meets; i++)
        meets = is_on_fuse(&inventory.mounts, inventory.roots[i]->record.path);
    for (size_t i = 0; has_fuse && i < count && !meets; i++, path.size = 0)
        meets = file_append_resolved(&path, folders[i], &ignored) == STATUS_OK &&
                is_on_fuse(&inventory.mounts, buffer_string(&path));
    buffer_free(&path);
    inventory_free(&inventory);
    return meets;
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
