#include "refresh/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "archive/archive.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "refresh/remarks.h"
#include "refresh/rules.h"
#include "store/advice.h"
#include "store/counts.h"
#include "store/files.h"
#include "store/history.h"
#include "store/outcome.h"
#include "store/publish.h"
#include "store/store.h"

// The making of one snapshot.
typedef struct {
    RefreshRun *run;
    KnownRoot *root;
    int64_t started;
    Builder *builder;
    WalkProgress totals;
} Crawl;

Status run_begin(RefreshRun *run, const RefreshOptions *options, RefreshReport *report, Error *error) {
    *run = (RefreshRun){.options = options, .report = report, .lock = -1};
    TRY(store_lock(options->store, &run->lock, error));
    TRY(store_tidy(options->store, error));
    return inventory_read(options->store, &run->inventory, error);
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

static void tell(const Crawl *crawl, uint64_t entries, bool writing) {
    const RefreshOptions *options = crawl->run->options;
    if (options->progress)
        options->progress(options->context, &(RefreshProgress){crawl->root->record.path, entries, writing});
}

static void tell_of_walk(void *context, const WalkProgress *progress) {
    tell(context, progress->entries, false);
}

static void tell_of_archives(void *context, uint64_t done, uint64_t archives, uint64_t members) {
    (void)done;
    (void)archives;
    const Crawl *crawl = context;
    tell(crawl, crawl->totals.entries + members, false);
}

static Status gather(Crawl *crawl, Error *error) {
    const RefreshOptions *options = crawl->run->options;
    const RootRecord *record = &crawl->root->record;
    RootRules *rules = NULL;
    TRY(rules_make(&crawl->run->inventory, record, &rules, error));
    WalkRequest request = {record->path, *rules_walk(rules), options->pool, options->cancel, tell_of_walk, crawl};
    ArchiveOptions archives = {.charset = record->options.archive_charset,
                               .excludes = request.rules.excludes,
                               .previous = crawl->run->refreshing ? crawl->root->snapshot : NULL,
                               .cancel = options->cancel,
                               .report = tell_of_archives,
                               .report_context = crawl};
    ArchiveLister *lister = NULL;
    Status status = record->options.archives ? archive_lister_open(&archives, &lister, error) : STATUS_OK;
    if (lister)
        request.rules.hook = archive_lister_hook(lister);
    if (status == STATUS_OK)
        status = walker_run(&request, crawl->builder, &crawl->totals, error);
    uint64_t members = 0;
    if (status == STATUS_OK && lister)
        status = archive_lister_run(lister, crawl->builder, options->pool, &members, error);
    crawl->totals.entries += members;
    archive_lister_close(lister);
    rules_close(rules);
    return status;
}

static Status report_written(const Crawl *crawl, const Snapshot *snapshot, double milliseconds, Error *error) {
    const KnownRoot *root = crawl->root;
    RootReport line = {.path = root->record.path,
                       .entries = snapshot->header.entries,
                       .size = snapshot->header.file_size,
                       .milliseconds = milliseconds,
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

static Status write_snapshot(const Crawl *crawl, Publication *publication, Error *error) {
    const RefreshOptions *options = crawl->run->options;
    const KnownRoot *root = crawl->root;
    tell(crawl, crawl->totals.entries, true);
    Buffer metadata = {0};
    root_append_metadata(&metadata, &root->record);
    SnapshotLabel label = {.root = root->record.path, .crawled = crawl->started, .metadata = buffer_text(&metadata)};
    SnapshotOutput output = publish_output(publication, options->pool, options->cancel);
    Status status = buffer_status(&metadata, error);
    if (status == STATUS_OK)
        status = builder_finish(crawl->builder, &label, &output, NULL, error);
    buffer_free(&metadata);
    if (status == STATUS_OK && cancel_requested(options->cancel))
        status = error_cancelled(error);
    return status == STATUS_OK ? publish_root(publication, root->id, root->snapshot != NULL, error) : status;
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

// Judges the root's presence as of now. A drive that may hang is asked whether it is alive, which also wakes an
// automounter.
static Status look(RefreshRun *run, KnownRoot *root, Error *error) {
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
    Status status = root->snapshot ? files_check_pages(root->snapshot, error) : STATUS_OK;
    if (status != STATUS_OK)
        TRY(inventory_mark_unsound(inventory, root, status, error));
    TRY(history_last_generation(inventory->store, root->id, &record->generation, error));
    record->generation++;
    Drive drive;
    if (drive_identify(&inventory->mounts, record->path, &drive) == 0 && drive_same(&drive, &record->drive)) {
        drive_remember(&drive, &record->drive);
        record->drive = drive;
    }
    const Mount *mount = mounts_holding(&inventory->mounts, record->path);
    if (mount && !(record->mount = arena_copy(&record->strings, text_of(mount->path))))
        return error_no_memory(error);
    return STATUS_OK;
}

// A drive that leaves during the crawl looks like files that vanish or cannot be read. That must not be published.
static Status gather_while_present(Crawl *crawl, Error *error) {
    KnownRoot *root = crawl->root;
    Status status = gather(crawl, error);
    if (status == STATUS_CANCELLED || status == STATUS_NO_MEMORY)
        return status;
    TRY(look(crawl->run, root, error));
    // FAT gives no error for a folder that it cannot read, but an empty listing.
    bool shrunk = root->snapshot && crawl->totals.entries < root->snapshot->header.entries;
    if ((status != STATUS_OK || crawl->totals.unreadable > 0 || shrunk) &&
        drive_was_pulled(mounts_holding(&crawl->run->inventory.mounts, root->record.path)))
        root->presence = DRIVE_SILENT;
    return status;
}

// The snapshot may be the last record of what a dying drive held. But one bad spot must not freeze it for ever, and
// `index` is the user's word that the rest will do.
static Status refuse_great_loss(const Crawl *crawl, Error *error) {
    const Snapshot *old = crawl->root->snapshot;
    if (!crawl->run->refreshing || !old || !crawl->totals.faults ||
        !counts_fell(old->header.entries, crawl->totals.entries))
        return STATUS_OK;
    return error_set(error, STATUS_FAILED,
                     "the drive of %s gives read errors, and much of it is missing, so its snapshot stays as it was; "
                     "check the drive, or index it again to keep only what can be read",
                     quoted(crawl->root->record.path).text);
}

static Status crawl_root(RefreshRun *run, KnownRoot *root, Error *error) {
    double start = clock_ms();
    Crawl crawl = {.run = run, .root = root, .started = time(NULL)};
    Publication *publication = NULL;
    TRY(prepare(run, root, error));
    tell(&crawl, 0, false);
    Status status = builder_create(BUILDER_DERIVE, &crawl.builder, error);
    if (status == STATUS_OK)
        status = gather_while_present(&crawl, error);
    if (status == STATUS_OK && root->presence == DRIVE_PRESENT) {
        status = refuse_great_loss(&crawl, error);
        if (status == STATUS_OK)
            status = publish_begin(run->options->store, &publication, error);
        if (status == STATUS_OK)
            status = write_snapshot(&crawl, publication, error);
        if (status == STATUS_OK)
            status = report_written(&crawl, publish_snapshot(publication), clock_ms() - start, error);
    }
    publish_end(publication);
    builder_destroy(crawl.builder);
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

Status run_root(RefreshRun *run, KnownRoot *root, Error *error) {
    if (root->condition == STATUS_TOO_NEW || !root->record.path)
        return run_report_failure(run, root->id, inventory_title(root),
                                  error_set(error, root->condition, "%s", root->problem), error);
    int64_t started = time(NULL);
    double start = clock_ms();
    Status status = look(run, root, error);
    bool crawls = status == STATUS_OK && root->presence == DRIVE_PRESENT;
    if (crawls && (root->snapshot || root->problem))
        outcome_begin(run->options->store, root->id);
    if (crawls)
        status = crawl_root(run, root, error);
    status = report_root(run, root, status, error);
    // That any other root is offline, `status` sees for itself.
    if (crawls || root->presence == DRIVE_SILENT || root->presence == DRIVE_AMBIGUOUS)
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
