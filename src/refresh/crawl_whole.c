// The crawl of a whole root, alone or with peers, which another process can resume.
//
// A checkpoint pauses the walk, saves what the builder has to a journal, and records the tasks that are left. Each
// process that ever worked on the crawl has a journal of its own, and the one that finishes loads them all. A folder
// may then come twice, which the builder allows for. A quick crawl ends before its first checkpoint, and pays nothing.
#include <time.h>

#include "base/clock.h"
#include "base/quote.h"
#include "index-format/column.h"
#include "refresh/crawl.h"

enum {
    STEP_MS = 100,
    PEER_STEP_MS = 10,
    // Checkpoints are a quarter of the time so far apart, within these bounds.
    SLOW_LEAST_MS = 1000, // a remote root, or one with a limit on the rate, gains most and pays least
    LEAST_MS = 10000,
    MOST_MS = 60000,
};

typedef struct {
    Crawl *crawl;
    CrawlPeers *peers; // or NULL
    Checkpoint checkpoint;
    bool is_begun;           // the checkpoint is in the store
    bool has_journals;       // and it names some
    size_t earlier_journals; // those of interrupted processes; then comes this one's, and then the peers'
    WalkProgress earlier;
    uint64_t earlier_members;
    PeerProgress peer_progress;
    double saved_ms;
} WholeCrawl;

static void count(WholeCrawl *whole) {
    Crawl *crawl = whole->crawl;
    crawl->others = walker_add_progress(whole->earlier, whole->peer_progress.totals);
    crawl->totals = walker_add_progress(crawl->others, crawl->gatherer->totals);
    crawl->members = whole->earlier_members + whole->peer_progress.members + crawl->gatherer->members;
}

static Status load_journals(const WholeCrawl *whole, size_t first, size_t end, Error *error) {
    const Checkpoint *checkpoint = &whole->checkpoint;
    for (size_t i = first; i < end; i++)
        TRY(builder_load(whole->crawl->gatherer->builder, checkpoint_journal_path(checkpoint->folder.text, i).text,
                         checkpoint_journal_size(checkpoint, i), error));
    return STATUS_OK;
}

static Status resume(WholeCrawl *whole, Error *error) {
    Crawl *crawl = whole->crawl;
    Checkpoint *checkpoint = &whole->checkpoint;
    const KnownRoot *root = crawl->job->root;
    TRY(checkpoint_read(crawl->run->options->store, root->id, checkpoint, error));
    if (checkpoint_journal_count(checkpoint) == 0)
        return error_set(error, STATUS_NOT_FOUND, "it had saved nothing yet");
    if (!root->interrupted)
        return error_set(error, STATUS_NOT_FOUND, "the root has moved");
    if (!checkpoint_fits(checkpoint, &root->record))
        return error_set(error, STATUS_BAD_INPUT,
                         "the interrupted crawl of %s had other options; leave them out to go on with it, or leave "
                         "--resume out to start again",
                         quoted(root->record.path).text);
    crawl->resumed = checkpoint->totals.entries;
    TRY(crawl_open(crawl, checkpoint->folder.text, error));
    run_unlock(crawl->run);
    Status status = load_journals(whole, 0, checkpoint_journal_count(checkpoint), error);
    run_lock(crawl->run);
    TRY(status);
    whole->is_begun = whole->has_journals = true;
    whole->earlier_journals = checkpoint_journal_count(checkpoint);
    whole->earlier = checkpoint->totals;
    whole->earlier_members = checkpoint->members;
    crawl->crawled = checkpoint->started;
    return walker_add_tasks(crawl->gatherer->walk, buffer_text(&checkpoint->tasks), error);
}

static Status start_afresh(WholeCrawl *whole, Error *error) {
    Crawl *crawl = whole->crawl;
    gatherer_close(crawl->gatherer);
    crawl->gatherer = NULL;
    crawl->resumed = 0;
    checkpoint_free(&whole->checkpoint);
    whole->checkpoint.started = crawl->crawled = time(NULL);
    TRY(checkpoint_name_folder(&whole->checkpoint, crawl->run->limits.folder, error));
    TRY(crawl_open(crawl, whole->checkpoint.folder.text, error));
    return walker_add_root(crawl->gatherer->walk, error);
}

static Status start(WholeCrawl *whole, Error *error) {
    Crawl *crawl = whole->crawl;
    const KnownRoot *root = crawl->job->root;
    if (!crawl->run->options->resume)
        return start_afresh(whole, error);
    Status status = resume(whole, error);
    if (status != STATUS_NOT_FOUND && status != STATUS_DAMAGED)
        return status;
    Quoted path = quoted(root->record.path);
    if (root->interrupted || status == STATUS_DAMAGED)
        error_set(error, status, "the crawl of %s started again from the beginning: %s", path.text, error->message);
    else if (crawl->run->has_interrupted) // this root's turn had not come, or was over
        return start_afresh(whole, error);
    else
        error_set(error, status, "%s had no saved crawl to go on with, so it was crawled from the beginning",
                  path.text);
    if (!(crawl->notice = arena_copy(&crawl->run->report->strings, text_of(error->message))))
        return error_no_memory(error);
    return start_afresh(whole, error);
}

// The checkpoint borrows the root's record for the write.
static Status store_checkpoint(WholeCrawl *whole, Error *error) {
    const KnownRoot *root = whole->crawl->job->root;
    Checkpoint stored = whole->checkpoint;
    stored.record = root->record;
    const char *store = whole->crawl->run->options->store;
    TRY((whole->is_begun ? checkpoint_write : checkpoint_begin)(store, root->id, &stored, error));
    whole->is_begun = true;
    return STATUS_OK;
}

// What a drive that has gone leaves unreadable must not be saved as its contents.
static Status check_drive(Crawl *crawl, Error *error) {
    KnownRoot *root = crawl->job->root;
    run_lock(crawl->run);
    Status status = run_look(crawl->run, root, error);
    if (status == STATUS_OK && root->presence != DRIVE_PRESENT)
        status = error_set(error, STATUS_FAILED, "the drive of %s has gone", quoted(root->record.path).text);
    run_unlock(crawl->run);
    return status;
}

static Status save(WholeCrawl *whole, Error *error) {
    Crawl *crawl = whole->crawl;
    Checkpoint *checkpoint = &whole->checkpoint;
    if (!whole->is_begun)
        TRY(store_checkpoint(whole, error));
    uint64_t size = 0;
    checkpoint->tasks.size = 0;
    checkpoint->sizes.size = whole->earlier_journals * sizeof size;
    FilePath journal = checkpoint_journal_path(checkpoint->folder.text, whole->earlier_journals);
    TRY(gatherer_save(crawl->gatherer, journal.text, &size, &checkpoint->tasks, error));
    buffer_append(&checkpoint->sizes, &size, sizeof size);
    if (whole->peers)
        TRY(whole->peers->save(whole->peers, checkpoint, &whole->peer_progress, error));
    count(whole);
    if (crawl->totals.faults > checkpoint->totals.faults)
        TRY(check_drive(crawl, error));
    checkpoint->totals = crawl->totals;
    checkpoint->members = crawl->members;
    TRY(store_checkpoint(whole, error));
    whole->has_journals = true;
    whole->saved_ms = clock_ms();
    return STATUS_OK;
}

static bool is_time_to_save(const WholeCrawl *whole) {
    const GatherPlan *plan = &whole->crawl->gatherer->plan;
    uint64_t least = plan->is_remote || plan->record->options.max_rate ? SLOW_LEAST_MS : LEAST_MS;
    double now = clock_ms();
    uint64_t interval = min_u64(MOST_MS, max_u64(least, (uint64_t)(now - whole->crawl->began_ms) / 4));
    return now - whole->saved_ms >= (double)interval;
}

static Status step(WholeCrawl *whole, bool *finished, Error *error) {
    Gatherer *gatherer = whole->crawl->gatherer;
    TRY(gatherer_step(gatherer, whole->peers ? PEER_STEP_MS : STEP_MS, error));
    if (whole->peers)
        TRY(whole->peers->balance(whole->peers, gatherer, &whole->peer_progress, error));
    *finished = whole->peers ? whole->peer_progress.finished : !walker_load(gatherer->walk).unfinished;
    count(whole);
    return STATUS_OK;
}

static Status walk(WholeCrawl *whole, Error *error) {
    Gatherer *gatherer = whole->crawl->gatherer;
    size_t first_of_peers = whole->earlier_journals + 1;
    if (whole->peers && !whole->is_begun)
        TRY(store_checkpoint(whole, error));
    if (whole->peers)
        TRY(whole->peers->begin(whole->peers, gatherer, whole->checkpoint.folder.text, first_of_peers, error));
    whole->saved_ms = clock_ms();
    for (bool finished = false; !finished;) {
        TRY(step(whole, &finished, error));
        // A crawl that was worth saving is not lost to a failure of the build either.
        if (finished ? whole->is_begun : is_time_to_save(whole))
            TRY(save(whole, error));
    }
    TRY(gatherer_end_walk(gatherer, error));
    count(whole);
    return load_journals(whole, first_of_peers, checkpoint_journal_count(&whole->checkpoint), error);
}

Status crawl_whole(Crawl *crawl, Error *error) {
    const Snapshot *old = crawl->job->root->snapshot;
    int64_t beneath = old ? column_value(old, COLUMN_ENTRIES, 0) : VALUE_UNKNOWN;
    crawl->expected = beneath == VALUE_UNKNOWN ? 0 : (uint64_t)beneath + 1;
    WholeCrawl whole = {crawl, crawl->run->options->peers};
    Status status = start(&whole, error);
    if (status == STATUS_OK) {
        run_unlock(crawl->run);
        status = walk(&whole, error);
        count(&whole);
        if (whole.peers)
            whole.peers->end(whole.peers);
        run_lock(crawl->run);
    }
    crawl->is_saved = whole.has_journals;
    if (status != STATUS_OK && whole.is_begun && !whole.has_journals)
        checkpoint_discard(crawl->run->options->store, crawl->job->root->id);
    checkpoint_free(&whole.checkpoint);
    return status;
}
