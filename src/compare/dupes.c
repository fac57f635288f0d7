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
    size_t queued, run_length, next;
    pthread_mutex_t lock; // for what follows
    DupesProgress progress;
    double reported;
    Status status;
    Error *error;
} Hunt;

// One thread's tools.
typedef struct {
    Hunt *hunt;
    Opener opener;
    PathBuilder paths;
    char *chunk;
    DupesProgress unreported;
} Worker;

static void drop_last_if_alone(Hunt *hunt) {
    size_t count = hunt->count;
    if (count == 1 || (count > 1 && hunt->files[count - 2].size != hunt->files[count - 1].size))
        hunt->count--;
}

// Takes the hits of a page in descending size, and keeps those that share theirs. `*ended` says that only empty files
// and unknown sizes follow.
static Status take_hits(Hunt *hunt, const Hit *hits, size_t count, bool *ended, Error *error) {
    if (!ARRAY_RESERVE(hunt->files, hunt->capacity, hunt->count + count + 1))
        return error_no_memory(error);
    for (const Hit *hit = hits; hit < hits + count && !*ended; hit++) {
        int64_t size = column_value(hit->snapshot, COLUMN_SIZE, hit->entry);
        *ended = size <= 0;
        if (*ended || hit->offline ||
            (entry_flags(hit->snapshot, hit->entry) & (ENTRY_TYPE_MASK | ENTRY_MEMBER)) != TYPE_FILE)
            continue;
        if (hunt->count && hunt->files[hunt->count - 1].size != (uint64_t)size)
            drop_last_if_alone(hunt);
        hunt->files[hunt->count++] = (Candidate){.hit = *hit, .size = (uint64_t)size};
    }
    return STATUS_OK;
}

static Status find_candidates(Hunt *hunt, Search *search, Error *error) {
    Hit *hits = malloc(PAGE_HITS * sizeof *hits);
    Status status = hits ? STATUS_OK : error_no_memory(error);
    bool ended = false;
    for (uint64_t offset = 0; status == STATUS_OK && !ended; offset += PAGE_HITS) {
        size_t count = 0;
        if ((status = search_page(search, offset, PAGE_HITS, hits, &count, error)) == STATUS_OK)
            status = take_hits(hunt, hits, count, &ended, error);
        ended |= count < PAGE_HITS;
    }
    free(hits);
    drop_last_if_alone(hunt);
    hunt->progress.files_total = hunt->count;
    hunt->unreadable = search_progress(search).unreadable;
    return status;
}

static void report(Worker *worker) {
    Hunt *hunt = worker->hunt;
    if (!hunt->options->progress)
        return;
    pthread_mutex_lock(&hunt->lock);
    hunt->progress.files_done += worker->unreported.files_done;
    hunt->progress.bytes_read += worker->unreported.bytes_read;
    worker->unreported = (DupesProgress){0};
    if (clock_ms() - hunt->reported >= REPORT_MILLISECONDS) {
        hunt->options->progress(hunt->options->context, &hunt->progress);
        hunt->reported = clock_ms();
    }
    pthread_mutex_unlock(&hunt->lock);
}

static bool read_exactly(int fd, char *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(fd, data + done, size - done, (off_t)(offset + done));
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

// Hashes up to the end of the round. Chunks of zeros are left out and the others count with their place, so holes need
// not be read, and a sparse file equals its plain copy. False if the file cannot be read.
static bool hash_stretch(Worker *worker, Candidate *file, int fd) {
    const Hunt *hunt = worker->hunt;
    uint64_t end = file->size / 2 < hunt->round_end ? file->size : hunt->round_end;
    while (file->hashed < end && !cancel_requested(hunt->options->cancel)) {
        size_t size = min_u64(end - file->hashed, CHUNK_SIZE - file->hashed % CHUNK_SIZE);
        if (!read_exactly(fd, worker->chunk, size, file->hashed))
            return false;
        uint64_t next = file->hashed + size;
        if (!source_is_zeros(worker->chunk, size)) {
            XXH128_hash_t chain[] = {
                file->digest, XXH3_128bits_withSeed(worker->chunk, size, hunt->seed), {file->hashed, size}};
            file->digest = XXH3_128bits_withSeed(chain, sizeof chain, hunt->seed);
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

static Status hash_file(Worker *worker, Candidate *file, Error *error) {
    Text path = path_build(&worker->paths, file->hit.snapshot, file->hit.entry);
    TRY(path_status(&worker->paths, error));
    struct stat facts;
    int fd;
    int code = opener_open(&worker->opener, path, &facts, &fd);
    if (opener_is_exhausted(code))
        return error_system(error, code, "cannot open %s", quoted_text(path).text);
    if (code || !identify(file, &facts) || !hash_stretch(worker, file, fd)) {
        file->size = file->hashed = 0;
        __atomic_fetch_add(&worker->hunt->unreadable, code != OPENER_NOT_REGULAR, __ATOMIC_RELAXED);
    }
    if (!code)
        close(fd);
    worker->unreported.files_done += file->hashed == file->size;
    return cancel_requested(worker->hunt->options->cancel) ? error_cancelled(error) : STATUS_OK;
}

static Status drain_queue(Worker *worker, Error *error) {
    Hunt *hunt = worker->hunt;
    for (size_t first; (first = __atomic_fetch_add(&hunt->next, hunt->run_length, __ATOMIC_RELAXED)) < hunt->queued;) {
        for (size_t i = first; i < first + hunt->run_length && i < hunt->queued; i++)
            TRY(hash_file(worker, hunt->queue[i], error));
        report(worker);
    }
    return STATUS_OK;
}

static void run_worker(void *context, size_t task, unsigned thread) {
    (void)task, (void)thread;
    Hunt *hunt = context;
    Worker worker = {.hunt = hunt, .chunk = aligned_alloc(SOURCE_ALIGNMENT, CHUNK_SIZE)};
    Error error;
    Status status = worker.chunk ? drain_queue(&worker, &error) : error_no_memory(&error);
    free(worker.chunk);
    opener_close(&worker.opener);
    path_free(&worker.paths);
    pthread_mutex_lock(&hunt->lock);
    if (status != STATUS_OK && hunt->status == STATUS_OK) {
        __atomic_store_n(&hunt->next, hunt->queued, __ATOMIC_RELAXED);
        hunt->status = status;
        *hunt->error = error;
    }
    pthread_mutex_unlock(&hunt->lock);
}

static int compare_places(const void *first, const void *second) {
    const Hit *a = &(*(Candidate *const *)first)->hit, *b = &(*(Candidate *const *)second)->hit;
    return a->root != b->root ? compare_u64(a->root, b->root) : compare_u64(a->entry, b->entry);
}

// Small reads go in tree order, where neighbours share a folder. The last round takes the largest files first, which is
// the order that they are in, and one at a time, so that all cores end together.
static Status hash_round(Hunt *hunt, uint64_t round_end, Error *error) {
    hunt->queued = hunt->next = 0;
    for (Candidate *file = hunt->files; file < hunt->files + hunt->count; file++) {
        if (file->hashed < file->size)
            hunt->queue[hunt->queued++] = file;
    }
    hunt->round_end = round_end;
    hunt->run_length = round_end == INT64_MAX ? 1 : RUN_LENGTH;
    hunt->error = error;
    if (hunt->run_length > 1)
        qsort(hunt->queue, hunt->queued, sizeof *hunt->queue, compare_places);
    pool_run(hunt->pool, min_u64(helper_lanes(pool_width(hunt->pool)), groups_of(hunt->queued, hunt->run_length)),
             run_worker, hunt);
    return hunt->status;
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
static void drop_unique(Hunt *hunt) {
    Candidate *files = hunt->files;
    qsort_r(files, hunt->count, sizeof *files, compare_candidates, &hunt->collator);
    size_t kept = 0;
    for (size_t first = 0, end; first < hunt->count && files[first].size; first = end) {
        Candidate leader = files[first];
        size_t group = kept;
        for (end = first; end < hunt->count && compare_contents(&leader, &files[end]) == 0; end++) {
            if (kept == group || compare_identities(&files[kept - 1], &files[end]) != 0)
                files[kept++] = files[end];
        }
        if (kept == group + 1)
            kept = group;
    }
    hunt->count = kept;
    hunt->progress.files_done = hunt->progress.files_total;
    for (size_t i = 0; i < kept; i++)
        hunt->progress.files_done -= files[i].hashed < files[i].size;
}

static int compare_hits(const void *a, const void *b, void *collator) {
    return collator_compare(collator, a, b);
}

static int compare_groups(const void *first, const void *second, void *collator) {
    const DupeGroup *a = first, *b = second;
    return a->wasted != b->wasted ? compare_u64(b->wasted, a->wasted) : collator_compare(collator, a->hits, b->hits);
}

static Status make_groups(Hunt *hunt, Dupes *dupes, Error *error) {
    dupes->hits = malloc((hunt->count + 1) * sizeof *dupes->hits);
    dupes->groups = malloc((hunt->count / 2 + 1) * sizeof *dupes->groups);
    if (!dupes->hits || !dupes->groups)
        return error_no_memory(error);
    const Candidate *files = hunt->files;
    for (size_t first = 0, end; first < hunt->count; first = end) {
        for (end = first; end < hunt->count && compare_contents(&files[first], &files[end]) == 0; end++)
            dupes->hits[end] = files[end].hit;
        qsort_r(dupes->hits + first, end - first, sizeof *dupes->hits, compare_hits, &hunt->collator);
        DupeGroup group = {files[first].size, files[first].size * (end - first - 1), dupes->hits + first, end - first};
        dupes->groups[dupes->count++] = group;
        dupes->wasted += group.wasted;
    }
    qsort_r(dupes->groups, dupes->count, sizeof *dupes->groups, compare_groups, &hunt->collator);
    dupes->unreadable = hunt->unreadable;
    return collator_status(&hunt->collator, error);
}

static Status hunt_among(Hunt *hunt, Search *search, Dupes *dupes, Error *error) {
    TRY(find_candidates(hunt, search, error));
    if (!(hunt->queue = malloc((hunt->count + 1) * sizeof *hunt->queue)))
        return error_no_memory(error);
    for (size_t round = 0; round < COUNT_OF(round_ends) && hunt->count; round++) {
        TRY(hash_round(hunt, round_ends[round], error));
        if (hunt->queued)
            drop_unique(hunt);
    }
    TRY(make_groups(hunt, dupes, error));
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
    Hunt hunt = {.options = options,
                 .pool = searcher_pool(searcher),
                 .collator = {.plan = &by_path},
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .reported = clock_ms()};
    if (getrandom(&hunt.seed, sizeof hunt.seed, GRND_NONBLOCK) < 0)
        hunt.seed = (uint64_t)(clock_ms() * 1e6);
    Search *search = NULL;
    Status status = search_start(searcher, view, by_size, &(SearchOptions){.cancel = options->cancel}, &search, error);
    if (status == STATUS_OK)
        status = hunt_among(&hunt, search, dupes, error);
    if (status != STATUS_OK)
        dupes_free(dupes);
    search_close(search);
    collator_free(&hunt.collator);
    free(hunt.files);
    free(hunt.queue);
    free(by_size);
    return status;
}

void dupes_free(Dupes *dupes) {
    free(dupes->groups);
    free(dupes->hits);
    *dupes = (Dupes){0};
}
