#include "refresh/crawl.h"
#include "refresh/sharing.h"

#include "base/clock.h"
#include "index-format/record.h"

// Of several crawls that run side by side, the first has the progress line until it ends.
void crawl_tell(Crawl *crawl, uint64_t entries, uint64_t members, bool writing) {
    const RefreshOptions *options = crawl->run->options;
    const void *shown = NULL;
    if (!options->progress ||
        (!__atomic_compare_exchange_n(&crawl->run->shown, &shown, crawl, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED) &&
         shown != crawl))
        return;
    RefreshProgress progress = {crawl->job->root->record.path, entries + members, writing};
    double seconds = (clock_ms() - crawl->began_ms) / 1e3;
    if (!writing && entries > crawl->resumed && seconds > 0) {
        progress.rate = (double)(entries - crawl->resumed) / seconds;
        if (crawl->expected > entries)
            progress.seconds_left = (int64_t)((double)(crawl->expected - entries) / progress.rate) + 1;
    }
    options->progress(options->context, &progress);
}

static void report(void *context, uint64_t entries, uint64_t members) {
    Crawl *crawl = context;
    crawl_tell(crawl, crawl->others.entries + entries, members, false);
}

Status crawl_open(Crawl *crawl, const char *omitted, Error *error) {
    const RefreshRun *run = crawl->run;
    const KnownRoot *root = crawl->job->root;
    const Mount *mount = mounts_holding(&run->inventory.mounts, root->record.path);
    const CrawlPeers *peers = crawl->base ? NULL : run->options->peers;
    GatherPlan plan = {.record = &root->record,
                       .previous = run->refreshing && !root->has_new_rules ? root->snapshot : NULL,
                       .limits = run->limits,
                       .pool = crawl->pool,
                       .cancel = run->options->cancel,
                       .is_remote = mount && (mount->kind == MOUNT_NETWORK || mount->kind == MOUNT_FUSE),
                       .joins_snapshot = crawl->base != NULL,
                       .sharers = 1 + (peers ? peers->count : 0),
                       .neighbours = run->lanes,
                       .report = report,
                       .context = crawl};
    RootRules *rules = NULL;
    TRY(rules_make(&run->inventory, &root->record, &rules, error));
    Status status = omitted ? rules_add_fence(rules, (WalkFence){omitted, .omit = true}, error) : STATUS_OK;
    if (status != STATUS_OK) {
        rules_close(rules);
        return status;
    }
    crawl->began_ms = clock_ms();
    run_unlock(crawl->run);
    crawl_tell(crawl, crawl->resumed, 0, false);
    status = gatherer_open(&plan, rules, &crawl->gatherer, error);
    run_lock(crawl->run);
    return status;
}

Status crawl_write(Crawl *crawl, const SnapshotOutput *output, Error *error) {
    const RootRecord *record = &crawl->job->root->record;
    Buffer metadata = {0};
    root_append_metadata(&metadata, record);
    SnapshotLabel label = {.root = record->path, .crawled = crawl->crawled, .metadata = buffer_text(&metadata)};
    if (crawl->base)
        label.records = snapshot_all_records(crawl->base);
    Status status = sharing_finish(record, &crawl->run->inventory.mounts, crawl->gatherer->builder, &label, error);
    run_unlock(crawl->run);
    crawl_tell(crawl, crawl->totals.entries, crawl->members, true);
    if (status == STATUS_OK && (status = buffer_status(&metadata, error)) == STATUS_OK)
        status = builder_finish(crawl->gatherer->builder, &label, output, NULL, error);
    run_lock(crawl->run);
    buffer_free(&metadata);
    TRY(status);
    if (crawl->base)
        TRY(snapshot_status(crawl->base, error));
    return cancel_status(output->cancel, error);
}

void crawl_close(Crawl *crawl) {
    gatherer_close(crawl->gatherer);
    snapshot_close(crawl->base);
    const void *own = crawl;
    __atomic_compare_exchange_n(&crawl->run->shown, &own, NULL, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}
