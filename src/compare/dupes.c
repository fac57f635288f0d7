// The engines' size sort gives the files that share their size with another. Each round then hashes one more stretch of
// those that are left, on all cores, and drops the ones that have become unique, so most files cost one small read.
//
// Files are equal when their sizes and 128-bit XXH3 digests are. The seed is random, so that files cannot be prepared
// to collide.
//
// One file may have several paths: by hard links and bind mounts, on one device, and by views such as bindfs, on
// another. Deleting such a "copy" can lose the file, so all paths but one are left out.
#include "compare/dupes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

#include "archive/archive_helper.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "compare/file_identity.h"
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
    FileIdentity identity;
    uint64_t own_bytes; // once it is hashed to its end
    uint64_t paths;     // that lead to it among the candidates
} Candidate;

typedef struct {
    const DupesOptions *options;
    Pool *pool;
    Collator collator; // in path order
    Candidate *files;
    size_t count, capacity;
    uint64_t seed;
    uint64_t unreadable, views;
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
    FileSystemTraits system;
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
        scan->files[scan->count++] = (Candidate){.hit = *hit, .size = (uint64_t)size, .paths = 1};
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
static bool identify(DupeWorker *worker, Candidate *file, int fd, const struct stat *facts) {
    FileIdentity now = file_identity_read(fd, facts, &worker->system);
    if (file->hashed == 0) {
        file->size = (uint64_t)facts->st_size;
        file->identity = now;
    }
    return (uint64_t)facts->st_size == file->size && file_identity_holds(&file->identity, &now);
}

static Status hash_file(DupeWorker *worker, Candidate *file, Error *error) {
    Text path = path_build(&worker->paths, file->hit.snapshot, file->hit.entry);
    TRY(path_status(&worker->paths, error));
    struct stat facts;
    int fd;
    int code = opener_open(&worker->opener, path, &facts, &fd);
    if (opener_is_exhausted(code))
        return error_system(error, code, "cannot open %s", quoted_text(path).text);
    if (code || !identify(worker, file, fd, &facts) || !hash_stretch(worker, file, fd)) {
        file->size = file->hashed = 0;
        __atomic_fetch_add(&worker->scan->unreadable, code != OPENER_NOT_REGULAR, __ATOMIC_RELAXED);
    } else if (file->hashed == file->size) {
        bool has_data = file->digest.low64 || file->digest.high64;
        file->own_bytes = file_identity_own_bytes(&file->identity, fd, file->size, has_data);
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
    int order = compare_u64(a->identity.system.device, b->identity.system.device);
    return order ? order : compare_u64(a->identity.inode, b->identity.inode);
}

// -1 if it cannot be opened.
static int open_again(const Candidate *file, struct stat *facts) {
    PathBuilder paths = {0};
    Opener opener = {0};
    int fd = -1;
    opener_open(&opener, path_build(&paths, file->hit.snapshot, file->hit.entry), facts, &fd);
    opener_close(&opener);
    path_free(&paths);
    return fd;
}

// An inode number that does not last may have passed from one file to the other, but not while both are open.
static bool is_same_file(const Candidate *a, const Candidate *b) {
    if (compare_identities(a, b) != 0)
        return false;
    if (a->identity.system.inodes_last || a->identity.links > 1)
        return true;
    struct stat facts[2];
    int fds[] = {open_again(a, &facts[0]), open_again(b, &facts[1])};
    bool differ = fds[0] >= 0 && fds[1] >= 0 && fstat(fds[0], &facts[0]) == 0 && fstat(fds[1], &facts[1]) == 0 &&
                  facts[0].st_ino != facts[1].st_ino;
    file_close(&fds[0]);
    file_close(&fds[1]);
    return !differ;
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
            if (kept == group || !is_same_file(&files[kept - 1], &files[end]))
                files[kept++] = files[end];
            else
                files[kept - 1].paths += files[end].paths;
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

static Text name_of(const Candidate *file) {
    return name_bytes(file->hit.snapshot, entry_name(file->hit.snapshot, file->hit.entry), false);
}

// What a view has in common with the file that it shows, besides the time of modification.
typedef enum { CLUE_INODE, CLUE_CHANGE_TIME, CLUE_NAME, CLUE_COUNT } ViewClue;

static int compare_clues(const Candidate *a, const Candidate *b, ViewClue clue) {
    const FileIdentity *x = &a->identity, *y = &b->identity;
    int order = compare_u64((uint64_t)x->modified.tv_sec, (uint64_t)y->modified.tv_sec);
    if (!order && clue == CLUE_INODE)
        return compare_u64(x->inode, y->inode);
    if (!order && clue == CLUE_CHANGE_TIME)
        order = memcmp(&x->changed, &y->changed, sizeof x->changed);
    return order ? order : text_compare_keys(name_of(a), name_of(b));
}

// Of those with the same clue, a file that is no view comes first.
static int compare_suspects(const void *first, const void *second, void *clue) {
    const Candidate *a = first, *b = second;
    int order = compare_clues(a, b, *(ViewClue *)clue);
    order = order ? order : a->identity.system.may_be_view - b->identity.system.may_be_view;
    return order ? order : compare_identities(a, b);
}

// Drops the files of a group that are views of another, and gives how many are left.
static size_t drop_views(DupeScan *scan, Candidate *files, size_t count, bool *doubtful) {
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= files[i].identity.system.may_be_view;
    for (ViewClue clue = 0; any && clue < CLUE_COUNT; clue++) {
        qsort_r(files, count, sizeof *files, compare_suspects, &clue);
        size_t kept = 1;
        for (size_t i = 1, leader = 0; i < count; i++) {
            ViewLikelihood likelihood = VIEW_NO;
            if (compare_clues(&files[leader], &files[i], clue) != 0)
                leader = kept;
            else
                likelihood = file_identity_compare(&files[leader].identity, &files[i].identity,
                                                   text_equal(name_of(&files[leader]), name_of(&files[i])));
            *doubtful |= likelihood == VIEW_PERHAPS && clue == CLUE_NAME;
            if (likelihood != VIEW_YES)
                files[kept++] = files[i];
        }
        scan->views += count - kept;
        count = kept;
    }
    return count;
}

// What keeping only the file that would free least frees. One with a link that is no candidate frees nothing.
static uint64_t wasted_by(const Candidate *files, size_t count) {
    uint64_t total = 0;
    uint64_t least = UINT64_MAX;
    for (const Candidate *file = files; file < files + count; file++) {
        uint64_t freed = file->identity.links > file->paths ? 0 : file->own_bytes;
        total += freed;
        least = min_u64(least, freed);
    }
    return total - least;
}

static Status make_groups(DupeScan *scan, Dupes *dupes, Error *error) {
    dupes->hits = malloc((scan->count + 1) * sizeof *dupes->hits);
    dupes->groups = malloc((scan->count / 2 + 1) * sizeof *dupes->groups);
    if (!dupes->hits || !dupes->groups)
        return error_no_memory(error);
    Candidate *files = scan->files;
    for (size_t first = 0, end; first < scan->count; first = end) {
        for (end = first; end < scan->count && compare_contents(&files[first], &files[end]) == 0;)
            end++;
        DupeGroup group = {.size = files[first].size, .hits = dupes->hits + first};
        group.count = drop_views(scan, files + first, end - first, &group.doubtful);
        if (group.count < 2)
            continue;
        for (size_t i = first; i < first + group.count; i++)
            dupes->hits[i] = files[i].hit;
        qsort_r(dupes->hits + first, group.count, sizeof *dupes->hits, compare_hits, &scan->collator);
        group.wasted = wasted_by(files + first, group.count);
        dupes->groups[dupes->count++] = group;
        dupes->wasted += group.wasted;
    }
    qsort_r(dupes->groups, dupes->count, sizeof *dupes->groups, compare_groups, &scan->collator);
    dupes->unreadable = scan->unreadable;
    dupes->views = scan->views;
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
