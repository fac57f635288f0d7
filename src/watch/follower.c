// Work comes in rounds, at once after a quiet spell and paced after that. A round reads what events have named, then
// publishes. Long reading goes in slices between the rounds, and between slices the watch takes in events, so that the
// kernel's queue does not overflow and a rescan does not hold up a change.
#include "watch/follower.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/quote.h"
#include "fs/access.h"
#include "refresh/rules.h"
#include "store/counts.h"
#include "store/publish.h"
#include "store/root.h"
#include "watch/fold.h"
#include "watch/links.h"
#include "watch/members.h"
#include "watch/overlay.h"
#include "watch/saving.h"

enum {
    GATHER_MS = 5, // from the first event to its round: one save or rename is several events
    // Rounds are this many times as far apart as an overlay takes to publish, within these bounds. On a disk each costs
    // two syncs, and they are as far apart as they may be.
    ROUND_PACE = 10,
    LEAST_INTERVAL_MS = 25,
    MOST_INTERVAL_MS = 250,
    ROUND_MS = 300, // after which a round publishes what it has
    SLICE_MS = 20,
    LIMBO_MS = 2000,
    RETRY_MS = 2000, // after a failed write
    FOLD_RETRY_MS = 60000,
    ABOVE_MS = 500,    // between looks at the permissions of the folders above a shared root
    OUTSIDE_MS = 3000, // between looks at git's rules outside the root
    // Rescans wait this many times as long as the last one took, and at least so many milliseconds.
    UNWATCHED_PACE = 20,
    UNWATCHED_MS = 2000,
    AUDIT_PACE = 200,
    AUDIT_MS = 1000,
    REMOTE_AUDIT_MS = 3000,
    SILENT_MS = 60000, // until a mount that did not answer is asked again
};

struct Follower {
    Watching *watching;
    char id[ROOT_ID_SIZE];
    Mirror mirror;
    Reconciler reconciler;
    RootRecord record;
    RootRules *rules;
    Snapshot *overlay;      // the last one published
    uint64_t overlay_bytes; // of all since the last fold
    RootCounts counts;      // when the base was taken, or the user was last warned
    Fold fold;
    WatchJob listing_job;
    MemberListing *listing;

    bool caught_up;
    bool remote;      // another machine may change it, with no event here
    bool save_failed; // the last time
    bool holding;     // an earlier watch's overlay says more than the mirror, until that has caught up
    // Times by watching_now(); 0 where nothing is planned.
    int64_t round_due;
    int64_t round_began;
    int64_t earliest_round;
    int64_t earliest_fold;
    int64_t unsaved_since;
    int64_t limbo_due;
    int64_t above_due;
    int64_t outside_due;
    int64_t unwatched_due;
    int64_t audit_due;
    int64_t scan_ms;  // spent on the rescan under way
    bool scan_is_all; // and not just of the unwatched folders
    int64_t whole_scan_ms;
    int64_t unwatched_scan_ms;
};

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static void end_listing(Follower *follower) {
    Error ignored;
    job_end(&follower->listing_job, &ignored);
    members_free(follower->listing);
    follower->listing = NULL;
}

void follower_destroy(Follower *follower) {
    if (!follower)
        return;
    fold_end(&follower->fold);
    end_listing(follower);
    reconcile_free(&follower->reconciler);
    mirror_free(&follower->mirror);
    root_free(&follower->record);
    rules_close(follower->rules);
    snapshot_close(follower->overlay);
    free(follower);
}

Status follower_update_rules(Follower *follower, Error *error) {
    RootRules *rules = NULL;
    const Inventory *inventory = NULL;
    TRY(watching_inventory(follower->watching, &inventory, error));
    TRY(rules_make(inventory, &follower->record, &rules, error));
    const Mount *mount = mounts_holding(&inventory->mounts, follower->record.path);
    follower->remote = mount && (mount->kind == MOUNT_NETWORK || mount->kind == MOUNT_FUSE);
    if (follower->rules) {
        reconcile_fences(&follower->mirror, rules_walk(follower->rules));
        reconcile_fences(&follower->mirror, rules_walk(rules));
    }
    rules_close(follower->rules);
    follower->rules = rules;
    follower->reconciler.rules = rules_walk(rules);
    return STATUS_OK;
}

// The drive is checked while the root is open, and so cannot be unmounted: an empty mount point must never be taken
// for the root. From then on, each folder is checked for the same device.
static Status start_reading(Follower *follower, Error *error) {
    const char *path = follower->mirror.base->root;
    root_free(&follower->record);
    follower->record = (RootRecord){0};
    TRY(root_read(follower->mirror.base, &follower->record, error));
    TRY(follower_update_rules(follower, error));
    follower->counts = counts_of(follower->mirror.base, NULL);
    follower->reconciler.archives = follower->record.options.archives;
    follower->scan_is_all = true;
    int fd = file_open_long(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (fd < 0)
        return error_system(error, errno, "cannot watch %s", quoted(path).text);
    MountTable mounts = {0};
    Status status = mounts_read(&mounts, error);
    if (status == STATUS_OK && drive_presence(&mounts, path, &follower->record.drive) != DRIVE_PRESENT)
        status = error_set(error, STATUS_NOT_FOUND, "the root %s is offline", quoted(path).text);
    if (status == STATUS_OK)
        status = reconcile_start(&follower->reconciler, fd, error);
    mounts_free(&mounts);
    file_close(&fd);
    return status;
}

Status follower_create(Watching *watching, const StoreRoot *root, Follower **follower, Error *error) {
    Follower *made = calloc(1, sizeof *made);
    *follower = NULL;
    if (!made)
        return error_no_memory(error);
    made->watching = watching;
    made->holding = root->overlay;
    made->reconciler.mirror = &made->mirror;
    memcpy(made->id, root->id, sizeof made->id);
    Status status = mirror_open(&made->mirror, root->snapshot, watching->monitor, error);
    if (status == STATUS_OK)
        status = start_reading(made, error);
    // An overlay that is there must go even if nothing differs, and the store does not show a damaged one.
    made->mirror.unpublished = true;
    if (status == STATUS_OK)
        *follower = made;
    else
        follower_destroy(made);
    return status;
}

static void set_overlay(Follower *follower, const Snapshot *overlay) {
    snapshot_close(follower->overlay);
    follower->overlay = overlay ? snapshot_retain(overlay) : NULL;
    follower->overlay_bytes = overlay ? follower->overlay_bytes + overlay->header.file_size : 0;
    if (!overlay)
        follower->unsaved_since = 0;
}

Status follower_update(Follower *follower, const StoreRoot *root, Error *error) {
    if (memcmp(&root->snapshot->header.id, &follower->mirror.base->header.id, sizeof(SnapshotId)) == 0) {
        follower->mirror.unpublished |= follower->overlay && !root->overlay;
        return STATUS_OK;
    }
    fold_end(&follower->fold);
    end_listing(follower);
    set_overlay(follower, NULL);
    follower->holding = false;
    follower->round_due = watching_now(); // the crawl may lack what changed while it ran
    TRY(mirror_take_crawl(&follower->mirror, root->snapshot, error));
    return start_reading(follower, error);
}

void follower_rescan(Follower *follower) {
    Mirror *mirror = &follower->mirror;
    reconcile_rescan(mirror, mirror->root, false, QUEUE_BACKGROUND);
    reconcile_rescan(mirror, &mirror->limbo, false, QUEUE_BACKGROUND);
    follower->scan_is_all = true;
}

// Right after an overlay was published, when it says all that the mirror does.
static Status start_fold(Follower *follower, Error *error) {
    const Watching *watching = follower->watching;
    if (follower->fold.job.running || !follower->overlay || watching_now() < follower->earliest_fold ||
        !fold_is_worthwhile(follower->mirror.base, follower->overlay, follower->overlay_bytes,
                            watching->options.fold_at))
        return STATUS_OK;
    TRY(fold_start(&follower->fold, watching->options.store, follower->mirror.base, follower->overlay, watching->pool,
                   watching->wake, error));
    mirror_begin_fold(&follower->mirror);
    return STATUS_OK;
}

static Status finish_listing(Follower *follower, Error *error) {
    if (job_end(&follower->listing_job, error) != STATUS_OK)
        watching_warn(follower->watching, error->message);
    Status status = members_graft(&follower->mirror, follower->listing, error);
    end_listing(follower);
    return status;
}

static Status start_listing(Follower *follower, Error *error) {
    if (!follower->mirror.unlisted || follower->listing)
        return STATUS_OK;
    TRY(members_gather(&follower->mirror, &follower->record.options, follower->watching->pool, &follower->listing,
                       error));
    if (follower->listing)
        job_start(&follower->listing_job, members_list, follower->listing, follower->watching->wake);
    return STATUS_OK;
}

// No event tells of the folders above the root. On a mount that may hang, they are looked at only in a round.
static Status look_above(Follower *follower, Error *error) {
    const Inventory *inventory = NULL;
    Buffer above = {0};
    if (!follower->record.options.shared)
        return STATUS_OK;
    TRY(watching_inventory(follower->watching, &inventory, error));
    access_append_above(&above, &inventory->mounts, follower->record.path);
    Status status = buffer_status(&above, error);
    if (status == STATUS_OK)
        mirror_set_above(&follower->mirror, buffer_text(&above));
    buffer_free(&above);
    follower->above_due = follower->remote ? 0 : watching_now() + ABOVE_MS;
    return status;
}

static Status publish_to(Follower *follower, bool live, Error *error) {
    Publication *publication = NULL;
    TRY((live ? publish_begin_live : publish_begin)(follower->watching->options.store, &publication, error));
    SnapshotOutput output = publish_output(publication, follower->watching->pool, NULL);
    Status status = overlay_write(&follower->mirror, &output, error);
    if (status == STATUS_OK)
        status = publish_overlay(publication, follower->id, error);
    if (status == STATUS_OK)
        set_overlay(follower, publish_snapshot(publication));
    publish_end(publication);
    return status;
}

static Status write_and_publish(Follower *follower, Error *error) {
    if (!follower->mirror.root->changed) {
        TRY(publish_no_overlay(follower->watching->options.store, follower->id, error));
        set_overlay(follower, NULL);
        return STATUS_OK;
    }
    if (publish_to(follower, true, error) != STATUS_OK) {
        TRY(publish_to(follower, false, error));
        follower->unsaved_since = 0;
        follower->save_failed = false;
    } else if (!follower->unsaved_since) {
        follower->unsaved_since = watching_now();
    }
    return STATUS_OK;
}

static void check_for_loss(Follower *follower) {
    RootCounts now = counts_of(follower->mirror.base, follower->overlay);
    Error warning;
    bool lost = counts_lost_access(follower->record.path, follower->counts, now, &warning);
    if (lost && follower->watching->options.warn)
        follower->watching->options.warn(follower->watching->options.context, warning.message);
    if (lost || now.unreadable <= follower->counts.unreadable)
        follower->counts = now;
}

// A failed write is tried again later. STATUS_BUSY means a new base, of which follower_update() will hear.
static Status publish(Follower *follower, bool may_fold, Error *error) {
    Mirror *mirror = &follower->mirror;
    TRY(look_above(follower, error));
    if (!mirror->unpublished || follower->holding)
        return STATUS_OK;
    Status status = write_and_publish(follower, error);
    if (status == STATUS_OK) {
        mirror->unpublished = false;
        if (!follower->save_failed)
            follower->watching->problem[0] = 0;
        check_for_loss(follower);
        if (may_fold)
            status = start_fold(follower, error);
    }
    if (status == STATUS_OK)
        return STATUS_OK;
    TRY(mirror_status(mirror, error));
    if (status != STATUS_BUSY && status != STATUS_CANCELLED)
        watching_warn_of_write(follower->watching, error);
    follower->earliest_round = watching_now() + RETRY_MS;
    return STATUS_OK;
}

// The mirror changes to the fold before that is published, so that the overlay with the later changes follows at once.
static Status finish_fold(Follower *follower, Error *error) {
    const Snapshot *folded = NULL;
    if (fold_result(&follower->fold, &folded, error) != STATUS_OK) {
        watching_warn_of_write(follower->watching, error);
        fold_end(&follower->fold);
        follower->mirror.fold_epoch = 0;
        follower->earliest_fold = watching_now() + FOLD_RETRY_MS;
        return mirror_status(&follower->mirror, error);
    }
    TRY(mirror_take_fold(&follower->mirror, folded, error));
    Status status = fold_publish(&follower->fold, follower->id, error);
    fold_end(&follower->fold);
    set_overlay(follower, NULL);
    if (status == STATUS_OK)
        return publish(follower, true, error);
    return status == STATUS_BUSY ? STATUS_OK : status;
}

// Reads folders of the queues up to `least`, for one slice.
static Status read_slice(Follower *follower, Queue least, Error *error) {
    ScanQueue *scan_queue = &follower->mirror.scan_queue;
    int64_t end = watching_now() + SLICE_MS;
    for (MirrorNode *folder; watching_now() < end && (folder = scan_queue_take(scan_queue, least));)
        TRY(reconcile_folder(&follower->reconciler, folder, error));
    return STATUS_OK;
}

static Status continue_round(Follower *follower, Error *error) {
    Mirror *mirror = &follower->mirror;
    if (!follower->round_began) {
        follower->round_began = watching_now();
        scan_queue_resume(&mirror->scan_queue);
    }
    TRY(read_slice(follower, QUEUE_URGENT, error));
    if (scan_queue_has(&mirror->scan_queue, QUEUE_URGENT) && watching_now() < follower->round_began + ROUND_MS)
        return STATUS_OK;
    TRY(links_settle(&follower->reconciler, error));
    TRY(mirror_status(mirror, error));
    TRY(start_listing(follower, error));
    mirror->epoch++;
    int64_t began = watching_now();
    if (mirror->unpublished && follower->caught_up && !follower->audit_due && !follower->watching->options.no_audit)
        follower->audit_due = began + later(AUDIT_MS, AUDIT_PACE * follower->whole_scan_ms);
    follower->round_due = follower->round_began = 0;
    bool lists = mirror->unlisted;
    bool publishes = mirror->unpublished;
    TRY(publish(follower, true, error));
    int64_t interval = later(LEAST_INTERVAL_MS, ROUND_PACE * (watching_now() - began));
    if (interval > MOST_INTERVAL_MS || lists || (publishes && follower->overlay && !follower->unsaved_since))
        interval = MOST_INTERVAL_MS;
    // However slow the disk, a rescan gets its turn.
    follower->earliest_round = later(follower->earliest_round, later(began + interval, watching_now() + SLICE_MS));
    return STATUS_OK;
}

static bool wants_round(const Follower *follower) {
    const Mirror *mirror = &follower->mirror;
    return scan_queue_has(&mirror->scan_queue, QUEUE_URGENT) || mirror->scan_queue.first[QUEUE_DEFERRED] ||
           mirror->inode_count || (mirror->unpublished && !follower->holding) ||
           (mirror->unlisted && !follower->listing);
}

static Status continue_rescan(Follower *follower, Error *error) {
    int64_t began = watching_now();
    TRY(read_slice(follower, QUEUE_BACKGROUND, error));
    follower->scan_ms += watching_now() - began;
    return STATUS_OK;
}

static void end_rescan(Follower *follower) {
    if (follower->scan_is_all)
        follower->whole_scan_ms = follower->scan_ms;
    if (follower->scan_is_all || follower->scan_ms)
        follower->unwatched_scan_ms = follower->scan_ms;
    follower->scan_ms = 0;
    follower->scan_is_all = follower->holding = false;
    follower->caught_up = true;
}

// Whether a planned time has come, in which case it is no longer planned.
static bool has_come(int64_t *due) {
    if (!*due || watching_now() < *due)
        return false;
    *due = 0;
    return true;
}

// Reading a dead mount would hang the watch of every root.
static Status start_audit(Follower *follower, Error *error) {
    if (follower->remote && drive_knock(follower->record.path, NULL) == DRIVE_SILENT) {
        follower->audit_due = watching_now() + SILENT_MS;
        return STATUS_OK;
    }
    follower_rescan(follower);
    return follower_update_rules(follower, error);
}

// What waits until no rescan is under way.
static Status keep_house(Follower *follower, Error *error) {
    Mirror *mirror = &follower->mirror;
    if (has_come(&follower->limbo_due))
        mirror_empty_limbo(mirror);
    if (has_come(&follower->outside_due))
        TRY(reconcile_check_outside(&follower->reconciler, error));
    if (!follower->outside_due && clutter_has_met_work_tree(follower->reconciler.clutter))
        follower->outside_due = watching_now() + OUTSIDE_MS;
    if (has_come(&follower->unwatched_due))
        reconcile_rescan(mirror, mirror->root, true, QUEUE_BACKGROUND);
    if (has_come(&follower->audit_due))
        TRY(start_audit(follower, error));
    if (follower->remote && !follower->audit_due && !mirror->scan_queue.first[QUEUE_BACKGROUND])
        follower->audit_due = watching_now() + later(REMOTE_AUDIT_MS, AUDIT_PACE * follower->whole_scan_ms);
    if (mirror->limbo.first_child && !follower->limbo_due)
        follower->limbo_due = watching_now() + LIMBO_MS;
    if (mirror->unwatched && !follower->unwatched_due && !mirror->scan_queue.first[QUEUE_BACKGROUND])
        follower->unwatched_due = watching_now() + later(UNWATCHED_MS, UNWATCHED_PACE * follower->unwatched_scan_ms);
    return STATUS_OK;
}

static void lower(int64_t *next, int64_t due) {
    if (due && due < *next)
        *next = due;
}

Status follower_step(Follower *follower, int64_t *next, Error *error) {
    const ScanQueue *scan_queue = &follower->mirror.scan_queue;
    if (has_come(&follower->above_due))
        TRY(look_above(follower, error));
    if (job_is_done(&follower->fold.job))
        TRY(finish_fold(follower, error));
    if (job_is_done(&follower->listing_job))
        TRY(finish_listing(follower, error));
    if (follower->round_due && watching_now() >= follower->round_due)
        TRY(continue_round(follower, error));
    else if (scan_queue->first[QUEUE_BACKGROUND] || scan_queue->first[QUEUE_URGENT])
        TRY(continue_rescan(follower, error));
    if (!scan_queue_has(scan_queue, QUEUE_BACKGROUND) ||
        (follower->caught_up && !scan_queue->first[QUEUE_BACKGROUND])) {
        end_rescan(follower);
        TRY(keep_house(follower, error));
    }
    int64_t now = watching_now();
    if (!follower->round_due && wants_round(follower))
        follower->round_due = later(now + GATHER_MS, follower->earliest_round);
    lower(next, scan_queue->first[QUEUE_BACKGROUND] || scan_queue->first[QUEUE_URGENT] ? now : 0);
    lower(next, follower->round_due);
    lower(next, follower->limbo_due);
    lower(next, follower->above_due);
    lower(next, follower->outside_due);
    lower(next, follower->unwatched_due);
    lower(next, follower->audit_due);
    return STATUS_OK;
}

Status follower_flush(Follower *follower, Error *error) {
    TRY(read_slice(follower, QUEUE_URGENT, error));
    TRY(links_settle(&follower->reconciler, error));
    return publish(follower, false, error);
}

int64_t follower_unsaved_since(const Follower *follower) {
    return follower->unsaved_since;
}

const Snapshot *follower_overlay(const Follower *follower) {
    return follower->overlay;
}

bool follower_save(Follower *follower) {
    if (!follower->unsaved_since)
        return true;
    Error error;
    Status status = saving_save(follower->watching, follower->id, follower->overlay, &error);
    bool failed = status != STATUS_OK && status != STATUS_BUSY;
    if (failed && status != STATUS_CANCELLED)
        watching_warn_of_write(follower->watching, &error);
    else if (follower->save_failed)
        follower->watching->problem[0] = 0;
    follower->save_failed = failed;
    follower->unsaved_since = failed ? watching_now() : 0;
    return !failed;
}

bool follower_has_caught_up(const Follower *follower) {
    return follower->caught_up;
}

uint64_t follower_unwatched(const Follower *follower) {
    return follower->mirror.unwatched;
}
