#include "refresh/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "refresh/crawl.h"
#include "refresh/remarks.h"
#include "refresh/sharing.h"
#include "store/advice.h"
#include "store/counts.h"
#include "store/files.h"
#include "store/history.h"
#include "store/outcome.h"
#include "store/publish.h"
#include "store/store.h"

Status run_begin(RefreshRun *run, const RefreshOptions *options, RefreshReport *report, Error *error) {
    *run = (RefreshRun){.options = options, .report = report, .lock = -1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    TRY(store_lock(options->store, &run->lock, error));
    TRY(store_tidy(options->store, error));
    TRY(inventory_read(options->store, &run->inventory, error));
    if (options->resume)
        TRY(checkpoint_adopt(&run->inventory, error));
    for (size_t i = 0; i < run->inventory.count; i++)
        run->has_interrupted |= run->inventory.roots[i]->interrupted;
    return STATUS_OK;
}

void run_end(RefreshRun *run) {
    inventory_free(&run->inventory);
    file_close(&run->lock);
}

static Status add_report(RefreshRun *run, const char *id, RootReport line, Error *error) {
    RefreshReport *report = run->report;
    snprintf(line.id, sizeof line.id, "%s", id);
    line.path = arena_copy(&report->strings, text_of(line.path));
    if (!line.path || (line.message && !(line.message = arena_copy(&report->strings, text_of(line.message)))) ||
        !ARRAY_RESERVE(report->roots, report->capacity, report->count + 1))
        return error_no_memory(error);
    report->roots[report->count++] = line;
    return STATUS_OK;
}

Status run_report_failure(RefreshRun *run, const char *id, const char *path, Status status, Error *error) {
    if (status == STATUS_CANCELLED)
        return status;
    if (status == STATUS_NO_MEMORY)
        error_set(error, status, "out of memory while indexing %s", quoted(path).text);
    return add_report(run, id, (RootReport){.path = path, .outcome = ROOT_FAILED, .message = error->message}, error);
}

Status run_report_offline(RefreshRun *run, const KnownRoot *root, Error *error) {
    const char *path = root->record.path;
    error_set(error, STATUS_NOT_FOUND, "%s is offline (%s), so its snapshot stays as it was%s", quoted(path).text,
              drive_presence_text(root->presence), root->condition == STATUS_DAMAGED ? ", which is damaged" : "");
    if (root->condition == STATUS_DAMAGED)
        error_set(error, STATUS_NOT_FOUND, "%s: %s", error->message, root->problem);
    Buffer advice = {0};
    bool has_moved = advice_append_move(&advice, &run->inventory, root);
    if (has_moved)
        error_set(error, STATUS_NOT_FOUND, "%s; %s", error->message, buffer_string(&advice));
    buffer_free(&advice);
    if (!run->refreshing && (root->presence == DRIVE_UNMOUNTED || root->presence == DRIVE_AMBIGUOUS))
        error_set(error, STATUS_NOT_FOUND, "%s; if the drive is gone for good, run `warpfind forget %s`",
                  error->message, root->id);
    if (root->presence == DRIVE_REPLACED && !has_moved && !inventory_present_at(&run->inventory, path))
        error_set(error, STATUS_NOT_FOUND, "%s; index it again to add the drive that is there now", error->message);
    return add_report(run, root->id, (RootReport){.path = path, .outcome = ROOT_OFFLINE, .message = error->message},
                      error);
}

bool run_has_reported(const RefreshRun *run, const KnownRoot *root) {
    for (size_t i = 0; i < run->report->count; i++) {
        if (strcmp(run->report->roots[i].id, root->id) == 0)
            return true;
    }
    return false;
}

static Status report_written(const Crawl *crawl, const Snapshot *snapshot, double milliseconds, Error *error) {
    const KnownRoot *root = crawl->job->root;
    RootReport line = {.path = root->record.path,
                       .entries = snapshot->header.entries,
                       .size = snapshot->header.file_size,
                       .milliseconds = milliseconds,
                       .notice = crawl->notice,
                       .has_text = root->record.options.text};
    RootCounts counts = counts_of(snapshot, NULL);
    line.unreadable = counts.unreadable;
    line.skipped = counts.skipped;
    TRY(remarks_add(crawl->run, root, snapshot, &line, error));
    if (root->problem) {
        error_set(error, STATUS_DAMAGED, "the snapshot of %s was %s, and is rebuilt", quoted(line.path).text,
                  root->condition == STATUS_DAMAGED ? "damaged" : "unreadable");
        line.outcome = ROOT_REBUILT;
        line.message = error->message;
    }
    return add_report(crawl->run, root->id, line, error);
}

// Two drives that a better mark once told apart may look alike to this kernel, user or container.
static bool has_lookalike(const Inventory *inventory, const KnownRoot *root) {
    for (size_t i = 0; i < inventory->count; i++) {
        const RootRecord *other = &inventory->roots[i]->record;
        if (other->path && strcmp(other->path, root->record.path) == 0 &&
            !drive_same(&other->drive, &root->record.drive) &&
            drive_presence(&inventory->mounts, other->path, &other->drive) == DRIVE_PRESENT)
            return true;
    }
    return false;
}

Status run_look(RefreshRun *run, KnownRoot *root, Error *error) {
    MountTable *mounts = &run->inventory.mounts;
    const char *path = root->record.path;
    TRY(mounts_read(mounts, error));
    root->presence = drive_presence(mounts, path, &root->record.drive);
    const Mount *mount = mounts_holding(mounts, path);
    if (mount_may_hang(mount) && (root->presence == DRIVE_PRESENT || mount->kind == MOUNT_AUTOMATIC)) {
        root->presence = drive_knock(path, run->options->cancel);
        TRY(mounts_read(mounts, error));
        if (root->presence == DRIVE_PRESENT)
            root->presence = drive_presence(mounts, path, &root->record.drive);
    }
    if (root->presence == DRIVE_PRESENT && has_lookalike(&run->inventory, root))
        root->presence = DRIVE_AMBIGUOUS;
    return cancel_requested(run->options->cancel) ? error_cancelled(error) : STATUS_OK;
}

// Checks all of the old snapshot before any of it is used again, and brings the record up to date.
static Status prepare(RefreshRun *run, KnownRoot *root, Error *error) {
    Inventory *inventory = &run->inventory;
    RootRecord *record = &root->record;
    run_unlock(run);
    Status status = root->snapshot ? files_check_pages(root->snapshot, error) : STATUS_OK;
    run_lock(run);
    if (status != STATUS_OK)
        TRY(inventory_mark_unsound(inventory, root, status, error));
    TRY(history_last_generation(inventory->store, root->id, &record->generation, error));
    record->generation++;
    TRY(sharing_prepare(record, error));
    Drive drive;
    if (drive_identify(&inventory->mounts, record->path, &drive) == 0 && drive_same(&drive, &record->drive)) {
        drive_remember(&drive, &record->drive);
        record->drive = drive;
    }
    const Mount *mount = mounts_holding(&inventory->mounts, record->path);
    record->no_access_times = mount && mount->no_access_times;
    if (mount && !(record->mount = arena_copy(&record->strings, text_of(mount->path))))
        return error_no_memory(error);
    return STATUS_OK;
}

// A drive that leaves during the crawl looks like files that vanish or cannot be read. That must not be published.
static Status gather_while_present(Crawl *crawl, Error *error) {
    KnownRoot *root = crawl->job->root;
    // The rest of a snapshot from 1.0 lacks columns that a whole refresh would give it.
    const Snapshot *old = root->snapshot;
    bool has_rest =
        old && snapshot_is_native(old) && !(old->header.features & SNAPSHOT_FROM_VERSION_1) && !root->has_new_rules;
    Status status = crawl->job->folder_count && has_rest ? crawl_folders(crawl, error) : crawl_whole(crawl, error);
    if (status == STATUS_CANCELLED || status == STATUS_NO_MEMORY)
        return status;
    TRY(run_look(crawl->run, root, error));
    // FAT gives no error for a folder that it cannot read, but an empty listing.
    bool shrunk = old && crawl->totals.entries + crawl->members < old->header.entries;
    if ((status != STATUS_OK || crawl->totals.unreadable > 0 || shrunk) &&
        drive_was_pulled(mounts_holding(&crawl->run->inventory.mounts, root->record.path)))
        root->presence = DRIVE_SILENT;
    return status;
}

// The snapshot may be the last record of what a dying drive held. But one bad spot must not freeze it for ever, and
// `index` is the user's word that the rest will do.
static Status refuse_great_loss(Crawl *crawl, Error *error) {
    const Snapshot *old = crawl->job->root->snapshot;
    if (!crawl->run->refreshing || !old || !crawl->totals.faults ||
        !counts_fell(old->header.entries, crawl->totals.entries + crawl->members))
        return STATUS_OK;
    if (crawl->is_saved)
        checkpoint_discard(crawl->run->options->store, crawl->job->root->id);
    crawl->is_saved = false;
    return error_set(error, STATUS_FAILED,
                     "the drive of %s gives read errors, and much of it is missing, so its snapshot stays as it was; "
                     "check the drive, or index it again to keep only what can be read",
                     quoted(crawl->job->root->record.path).text);
}

static Status publish_crawl(Crawl *crawl, double start, Error *error) {
    const RefreshOptions *options = crawl->run->options;
    const KnownRoot *root = crawl->job->root;
    Publication *publication = NULL;
    TRY(publish_begin(options->store, &publication, error));
    SnapshotOutput output = publish_output(publication, crawl->pool, options->cancel);
    Status status = crawl_write(crawl, &output, error);
    if (status != STATUS_OK ||
        (status = publish_root(publication, root->id, root->snapshot != NULL, error)) != STATUS_OK)
        goto done;
    if (crawl->base)
        status = crawl_check_folders(crawl, publish_snapshot(publication), error);
    else
        checkpoint_discard(options->store, root->id);
    if (status == STATUS_OK)
        status = report_written(crawl, publish_snapshot(publication), clock_ms() - start, error);
done:
    publish_end(publication);
    return status;
}

static Status crawl_root(RefreshRun *run, const RootJob *job, Pool *pool, Error *error) {
    double start = clock_ms();
    Crawl crawl = {run, job, pool};
    TRY(prepare(run, job->root, error));
    Status status = gather_while_present(&crawl, error);
    if (status == STATUS_OK && job->root->presence == DRIVE_PRESENT &&
        (status = refuse_great_loss(&crawl, error)) == STATUS_OK)
        status = publish_crawl(&crawl, start, error);
    if (status != STATUS_OK && status != STATUS_CANCELLED && crawl.is_saved)
        error_set(error, status, "%s; the crawl so far is saved, and --resume goes on from there", error->message);
    crawl_close(&crawl);
    return status;
}

static bool is_below(const RootRecord *root, const char *folder) {
    return file_is_within(root->path, folder) && strcmp(root->path, folder) != 0;
}

// Whether the root was deleted from the drive of a root above it that is present.
static bool is_deleted(const RefreshRun *run, const KnownRoot *root) {
    const RootRecord *record = &root->record;
    if (!record->path || root->presence != DRIVE_MISSING || record->drive.mount_point ||
        root->condition == STATUS_TOO_NEW)
        return false;
    // A folder also goes missing when a subvolume or a bind mount above it, of the very same drive, is unmounted.
    const Mount *mount = mounts_holding(&run->inventory.mounts, record->path);
    if (mount && record->mount && strcmp(mount->path, record->mount) != 0)
        return false;
    for (size_t i = 0; i < run->inventory.count; i++) {
        const KnownRoot *above = run->inventory.roots[i];
        if (above->presence == DRIVE_PRESENT && is_below(record, above->record.path) &&
            drive_same(&above->record.drive, &record->drive) &&
            mounts_holding(&run->inventory.mounts, above->record.path) == mount)
            return true;
    }
    return false;
}

static Status drop(RefreshRun *run, const KnownRoot *root, Error *error) {
    const char *path = root->record.path;
    Status status = store_forget(run->options->store, root->id, error);
    if (status != STATUS_OK)
        return run_report_failure(run, root->id, path, status, error);
    error_set(error, STATUS_NOT_FOUND, "%s was deleted, and is no longer a root", quoted(path).text);
    return add_report(run, root->id, (RootReport){.path = path, .outcome = ROOT_DROPPED, .message = error->message},
                      error);
}

// `status` is that of looking for the root and crawling it.
static Status report_root(RefreshRun *run, const KnownRoot *root, Status status, Error *error) {
    const char *path = root->record.path;
    if (status == STATUS_CANCELLED || root->presence == DRIVE_PRESENT)
        return status == STATUS_OK ? STATUS_OK : run_report_failure(run, root->id, path, status, error);
    if (run->refreshing && is_deleted(run, root))
        return drop(run, root, error);
    if (root->snapshot || root->problem)
        return run_report_offline(run, root, error);
    error_set(error, STATUS_FAILED, "cannot index %s: %s", quoted(path).text, drive_presence_text(root->presence));
    return run_report_failure(run, root->id, path, STATUS_FAILED, error);
}

Status run_root(RefreshRun *run, const RootJob *job, Pool *pool, Error *error) {
    KnownRoot *root = job->root;
    if (!root->record.path && root->condition == STATUS_DAMAGED) {
        error_set(error, STATUS_DAMAGED,
                  "the snapshot %s is too damaged to tell its root; run `warpfind forget %s`, and index the root again",
                  root->id, root->id);
        return run_report_failure(run, root->id, root->id, STATUS_DAMAGED, error);
    }
    if (root->condition == STATUS_TOO_NEW || !root->record.path)
        return run_report_failure(run, root->id, inventory_title(root),
                                  error_set(error, root->condition, "%s", root->problem), error);
    int64_t started = time(NULL);
    double start = clock_ms();
    Status status = run_look(run, root, error);
    bool crawls = status == STATUS_OK && root->presence == DRIVE_PRESENT;
    bool is_whole = job->folder_count == 0; // else it says nothing of how the root is being kept
    if (crawls && is_whole && (root->snapshot || root->problem))
        outcome_begin(run->options->store, root->id);
    if (crawls)
        status = crawl_root(run, job, pool, error);
    status = report_root(run, root, status, error);
    // That any other root is offline, `status` sees for itself.
    if (is_whole && (crawls || root->presence == DRIVE_SILENT || root->presence == DRIVE_AMBIGUOUS))
        remarks_store_outcome(run, root, started, clock_ms() - start);
    return status;
}

static bool is_below_written(const RefreshReport *report, const KnownRoot *root) {
    for (size_t i = 0; i < report->count; i++) {
        const RootReport *line = &report->roots[i];
        if ((line->outcome == ROOT_WRITTEN || line->outcome == ROOT_REBUILT) && is_below(&root->record, line->path))
            return true;
    }
    return false;
}

Status run_drop_nested(RefreshRun *run, Error *error) {
    for (size_t i = 0; i < run->inventory.count; i++) {
        const KnownRoot *root = run->inventory.roots[i];
        if (is_deleted(run, root) && !run_has_reported(run, root) && is_below_written(run->report, root))
            TRY(drop(run, root, error));
    }
    return STATUS_OK;
}
