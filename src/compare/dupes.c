// The engines' size sort gives the files that share their size with another. Each round then hashes one more stretch of
// those that are left, on all cores, and drops the ones that have become unique, so most files cost one small read.
//
// Files are equal when their sizes and 128-bit XXH3 digests are. The seed is random, so that files cannot be prepared
// to collide.
#include "compare/dupes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

#include "archive/archive_helper.h"
#include "base/clock.h"
#include "base/quote.h"
#include "content/source.h"
#include "fs/opener.h"
#include "search/collate.h"

enum { PAGE_HITS = 4096, CHUNK_SIZE = 128 * 1024, RUN_LENGTH = 32, REPORT_MILLISECONDS = 100 };

// Where each round stops reading. A file that ends within twice that is read to its end, to save opening it again.
static const uint64_t round_ends[] = {4096, 1024 * 1024, INT64_MAX};

typedef struct {
    Hit hit;
    XXH128_hash_t digest; // of the bytes before `hashed`
    uint64_t size;        // as it is now; 0 once the file is left out
    uint64_t hashed;
    uint64_t device, inode;
    uint64_t modified; // in nanoseconds
} Candidate;

typedef struct {
    const DupesOptions *options;
    Pool *pool;
    Collator collator; // in path order
    Candidate *files;
    size_t count, capacity;
    uint64_t seed;
    uint64_t unreadable;
    // The present round.
    uint64_t round_end;
    Candidate **queue;
    size_t queued, run_length;
    struct DupeWorker *workers;
    pthread_mutex_t lock; // for what follows
    DupesProgress progress;
    double reported;
} DupeScan;

// One thread's tools.
typedef struct DupeWorker {
    DupeScan *scan;
    Opener opener;
    PathBuilder paths;
    char *chunk;
    DupesProgress unreported;
} DupeWorker;

static void drop_last_if_alone(DupeScan *scan) {
    size_t count = scan->count;
    if (count == 1 || (count > 1 && scan->files[count - 2].size != scan->files[count - 1].size))
        scan->count--;
}

// Takes the hits of a page in descending size, and keeps those that share theirs. `*ended` says that only empty files
// and unknown sizes follow.
static Status take_hits(DupeScan *scan, const Hit *hits, size_t count, bool *ended, Error *error) {
    if (!ARRAY_RESERVE(scan->files, scan->capacity, scan->count + count + 1))
        return error_no_memory(error);
    for (const Hit *hit = hits; hit < hits + count && !*ended; hit++) {
        int64_t size = column_value(hit->snapshot, COLUMN_SIZE, hit->entry);
        *ended = size <= 0;
        if (*ended || hit->offline ||
            (entry_flags(hit->snapshot, hit->entry) & (ENTRY_TYPE_MASK | ENTRY_MEMBER)) != TYPE_FILE)
            continue;
        if (scan->count && scan->files[scan->count - 1].size != (uint64_t)size)
            drop_last_if_alone(scan);
        scan->files[scan->count++] = (Candidate){.hit = *hit, .size = (uint64_t)size};
    }
    return STATUS_OK;
}

static Status find_candidates(DupeScan *scan, Search *search, Error *error) {
    Hit *hits = malloc(PAGE_HITS * sizeof *hits);
    Status status = hits ? STATUS_OK : error_no_memory(error);
    bool ended = false;
    for (uint64_t offset = 0; status == STATUS_OK && !ended; offset += PAGE_HITS) {
        size_t count = 0;
        if ((status = search_page(search, offset, PAGE_HITS, hits, &count, error)) == STATUS_OK)
            status = take_hits(scan, hits, count, &ended, error);
        ended |= count < PAGE_HITS;
    }
    free(hits);
    drop_last_if_alone(scan);
    scan->progress.files_total = scan->count;
    scan->unreadable = search_progress(search).unreadable;
    return status;
}

static void report(DupeWorker *worker) {
    DupeScan *scan = worker->scan;
    if (!scan->options->progress)
        return;
    pthread_mutex_lock(&scan->lock);
    scan->progress.files_done += worker->unreported.files_done;
    scan->progress.bytes_read += worker->unreported.bytes_read;
    worker->unreported = (DupesProgress){0};
    if (clock_ms() - scan->reported >= REPORT_MILLISECONDS) {
        scan->options->progress(scan->options->context, &scan->progress);
        scan->reported = clock_ms();
    }
    pthread_mutex_unlock(&scan->lock);
}

static bool read_exactly(int fd, char *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, data + done, size - done, (off_t)(offset + done)));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

// Hashes up to the end of the round. Chunks of zeros are left out and the others count with their place, so holes need
// not be read, and a sparse file equals its plain copy. False if the file cannot be read.
static bool hash_stretch(DupeWorker *worker, Candidate *file, int fd) {
    const DupeScan *scan = worker->scan;
    uint64_t end = file->size / 2 < scan->round_end ? file->size : scan->round_end;
    while (file->hashed < end && !cancel_requested(scan->options->cancel)) {
        size_t size = min_u64(end - file->hashed, CHUNK_SIZE - file->hashed % CHUNK_SIZE);
        if (!read_exactly(fd, worker->chunk, size, file->hashed))
            return false;
        uint64_t next = file->hashed + size;
        if (!source_is_zeros(worker->chunk, size)) {
            XXH128_hash_t chain[] = {
                file->digest, XXH3_128bits_withSeed(worker->chunk, size, scan->seed), {file->hashed, size}};
            file->digest = XXH3_128bits_withSeed(chain, sizeof chain, scan->seed);
        } else if (size == CHUNK_SIZE) {
            next = min_u64(end, source_skip_hole(fd, next) / CHUNK_SIZE * CHUNK_SIZE);
        }
        file->hashed = next;
        worker->unreported.bytes_read += size;
        if (size == CHUNK_SIZE)
            report(worker);
    }
    return true;
}

// Notes which file it is in the first round, and in later ones says whether it is still that.
static bool identify(Candidate *file, const struct stat *facts) {
    Candidate now = *file;
    now.size = (uint64_t)facts->st_size;
    now.device = facts->st_dev;
    now.inode = facts->st_ino;
    now.modified = (uint64_t)facts->st_mtim.tv_sec * 1000000000 + (uint64_t)facts->st_mtim.tv_nsec;
    if (file->hashed == 0)
        *file = now;
    return now.size == file->size && now.device == file->device && now.inode == file->inode &&
           now.modified == file->modified;
}

static Status hash_file(DupeWorker *worker, Candidate *file, Error *error) {
    Text path = path_build(&worker->paths, file->hit.snapshot, file->hit.entry);
    TRY(path_status(&worker->paths, error));
    struct stat facts;
    int fd;
    int code = opener_open(&worker->opener, path, &facts, &fd);
    if (opener_is_exhausted(code))
        return error_system(error, code, "cannot open %s", quoted_text(path).text);
    if (code || !identify(file, &facts) || !hash_stretch(worker, file, fd)) {
        file->size = file->hashed = 0;
        __atomic_fetch_add(&worker->scan->unreadable, code != OPENER_NOT_REGULAR, __ATOMIC_RELAXED);
    }
    if (!code)
        close(fd);
    worker->unreported.files_done += file->hashed == file->size;
    return cancel_status(worker->scan->options->cancel, error);
}

static Status hash_run(void *context, size_t run, unsigned index, Error *error) {
    DupeScan *scan = context;
    DupeWorker *worker = &scan->workers[index];
    worker->scan = scan;
    if (!worker->chunk && !(worker->chunk = aligned_alloc(SOURCE_ALIGNMENT, CHUNK_SIZE)))
        return error_no_memory(error);
    for (size_t i = run * scan->run_length; i < min_u64((run + 1) * scan->run_length, scan->queued); i++)
        TRY(hash_file(worker, scan->queue[i], error));
    report(worker);
    return STATUS_OK;
}

static int compare_places(const void *first, const void *second) {
    const Hit *a = &(*(Candidate *const *)first)->hit, *b = &(*(Candidate *const *)second)->hit;
    return a->root != b->root ? compare_u64(a->root, b->root) : compare_u64(a->entry, b->entry);
}

// Small reads go in tree order, where neighbours share a folder. The last round takes the largest files first, which is
// the order that they are in, and one at a time, so that all cores end together.
static Status hash_round(DupeScan *scan, uint64_t round_end, Error *error) {
    scan->queued = 0;
    for (Candidate *file = scan->files; file < scan->files + scan->count; file++) {
        if (file->hashed < file->size)
            scan->queue[scan->queued++] = file;
    }
    scan->round_end = round_end;
    scan->run_length = round_end == INT64_MAX ? 1 : RUN_LENGTH;
    if (scan->run_length > 1)
        qsort(scan->queue, scan->queued, sizeof *scan->queue, compare_places);
    unsigned width = helper_slots(pool_width(scan->pool));
    if (!(scan->workers = calloc(width, sizeof *scan->workers)))
        return error_no_memory(error);
    PoolJob job = {groups_of(scan->queued, scan->run_length), hash_run, scan, .max_workers = width};
    Status status = pool_try(scan->pool, &job, error);
    for (DupeWorker *worker = scan->workers; worker < scan->workers + width; worker++) {
        free(worker->chunk);
        opener_close(&worker->opener);
        path_free(&worker->paths);
    }
    free(scan->workers);
    return status;
}

static int compare_contents(const Candidate *a, const Candidate *b) {
    return a->size != b->size ? compare_u64(b->size, a->size) : XXH128_cmp(&a->digest, &b->digest);
}

static int compare_identities(const Candidate *a, const Candidate *b) {
    return a->device != b->device ? compare_u64(a->device, b->device) : compare_u64(a->inode, b->inode);
}

static int compare_candidates(const void *first, const void *second, void *collator) {
    const Candidate *a = first, *b = second;
    int order = compare_contents(a, b);
    order = order ? order : compare_identities(a, b);
    return order ? order : collator_compare(collator, &a->hit, &b->hit);
}

// Sorts by contents so far, and drops further links to one file, and files that are like no other.
static void drop_unique(DupeScan *scan) {
    Candidate *files = scan->files;
    qsort_r(files, scan->count, sizeof *files, compare_candidates, &scan->collator);
    size_t kept = 0;
    for (size_t first = 0, end; first < scan->count && files[first].size; first = end) {
        Candidate leader = files[first];
        size_t group = kept;
        for (end = first; end < scan->count && compare_contents(&leader, &files[end]) == 0; end++) {
            if (kept == group || compare_identities(&files[kept - 1], &files[end]) != 0)
                files[kept++] = files[end];
        }
        if (kept == group + 1)
            kept = group;
    }
    scan->count = kept;
    scan->progress.files_done = scan->progress.files_total;
    for (size_t i = 0; i < kept; i++)
        scan->progress.files_done -= files[i].hashed < files[i].size;
}

static int compare_hits(const void *a, const void *b, void *collator) {
    return collator_compare(collator, a, b);
}

static int compare_groups(const void *first, const void *second, void *collator) {
    const DupeGroup *a = first, *b = second;
    return a->wasted != b->wasted ? compare_u64(b->wasted, a->wasted) : collator_compare(collator, a->hits, b->hits);
}

static Status make_groups(DupeScan *scan, Dupes *dupes, Error *error) {
    dupes->hits = malloc((scan->count + 1) * sizeof *dupes->hits);
    dupes->groups = malloc((scan->count / 2 + 1) * sizeof *dupes->groups);
    if (!dupes->hits || !dupes->groups)
        return error_no_memory(error);
    const Candidate *files = scan->files;
    for (size_t first = 0, end; first < scan->count; first = end) {
        for (end = first; end < scan->count && compare_contents(&files[first], &files[end]) == 0; end++)
            dupes->hits[end] = files[end].hit;
        qsort_r(dupes->hits + first, end - first, sizeof *dupes->hits, compare_hits, &scan->collator);
        DupeGroup group = {files[first].size, files[first].size * (end - first - 1), dupes->hits + first, end - first};
        dupes->groups[dupes->count++] = group;
        dupes->wasted += group.wasted;
    }
    qsort_r(dupes->groups, dupes->count, sizeof *dupes->groups, compare_groups, &scan->collator);
    dupes->unreadable = scan->unreadable;
    return collator_status(&scan->collator, error);
}

static Status scan_among(DupeScan *scan, Search *search, Dupes *dupes, Error *error) {
    TRY(find_candidates(scan, search, error));
    if (!(scan->queue = malloc((scan->count + 1) * sizeof *scan->queue)))
        return error_no_memory(error);
    for (size_t round = 0; round < COUNT_OF(round_ends) && scan->count; round++) {
        TRY(hash_round(scan, round_ends[round], error));
        if (scan->queued)
            drop_unique(scan);
    }
    TRY(make_groups(scan, dupes, error));
    return search_status(search, error);
}

Status dupes_find(Searcher *searcher, const StoreView *view, const Plan *plan, const DupesOptions *options,
                  Dupes *dupes, Error *error) {
    *dupes = (Dupes){0};
    Plan *by_size = malloc(plan->size);
    if (!by_size)
        return error_no_memory(error);
    memcpy(by_size, plan, plan->size);
    by_size->order = (SortOrder){2, {{SORT_SIZE, true}, {SORT_PATH, false}}};
    const Plan by_path = {.order = {1, {{SORT_PATH, false}}}};
    DupeScan scan = {.options = options,
                     .pool = searcher_pool(searcher),
                     .collator = {.plan = &by_path},
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .reported = clock_ms()};
    if (getrandom(&scan.seed, sizeof scan.seed, GRND_NONBLOCK) < 0)
        scan.seed = (uint64_t)(clock_ms() * 1e6);
    Search *search = NULL;
    Status status = search_start(searcher, view, by_size, &(SearchOptions){.cancel = options->cancel}, &search, error);
    if (status == STATUS_OK)
        status = scan_among(&scan, search, dupes, error);
    if (status != STATUS_OK)
        dupes_free(dupes);
    search_close(search);
    collator_free(&scan.collator);
    free(scan.files);
    free(scan.queue);
    free(by_size);
    return status;
}

void dupes_free(Dupes *dupes) {
    free(dupes->groups);
    free(dupes->hits);
    *dupes = (Dupes){0};
}
