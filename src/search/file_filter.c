// Cuts a batch of candidates into tasks for the checkers, so that all cores end it together.
//
// Small files go in runs of neighbours, which share an open folder. Large files go first, each on its own, and huge
// ones in parts.
//
// Reaching one member may mean unpacking all before it. So the first candidate in an archive has every member of that
// archive decided, in one pass, and the verdicts are kept for the batches to come.
#include "search/file_filter.h"

#include <stdlib.h>

#include "content/matcher.h"
#include "content/members.h"
#include "query/query.h"
#include "search/file_checker.h"

enum {
    RUN_LENGTH = 32,
    LARGE_FILE = 256 * 1024,
    PART_SIZE = 8 * 1024 * 1024, // a millisecond or two, and still a long read for a disk
    MOST_PARTS = 1024,
    UNPACKING_COST = 32, // as against reading
};

// What the file filter knows of one snapshot.
typedef struct {
    const Snapshot *snapshot;
    uint8_t *verdicts; // by entry, for members; made when the first one comes
} Sheet;

typedef enum { TASK_FILES, TASK_PART, TASK_ARCHIVE } TaskKind;

typedef struct {
    TaskKind kind;
    uint32_t first; // candidate
    uint32_t count; // of a run of files
    uint32_t part;
    uint64_t weight;  // 0 for small files
    SharedFile *file; // the first part owns it
} FilterTask;

struct FileFilter {
    FileFilterRules rules;
    bool allows_parts;
    Pool *pool;
    FileChecker **checkers; // by worker; NULL until it has work
    unsigned worker_count;
    Sheet *sheets;
    size_t sheet_count, sheet_capacity;
    FileMisses misses;
    // The present batch.
    const Hit *candidates;
    bool *keep;
    FilterTask *tasks;
    size_t task_count, task_capacity;
};

static size_t find_sheet(const FileFilter *filter, const Snapshot *snapshot) {
    size_t index = 0;
    while (index < filter->sheet_count && filter->sheets[index].snapshot != snapshot)
        index++;
    return index;
}

static Status run_task(void *context, size_t index, unsigned worker, Error *error) {
    const FileFilter *filter = context;
    if (!filter->checkers[worker])
        TRY(file_checker_open(&filter->rules, &filter->checkers[worker], error));
    FileChecker *checker = filter->checkers[worker];
    const FilterTask *task = &filter->tasks[index];
    const Hit *hits = filter->candidates + task->first;
    bool *keep = filter->keep + task->first;
    if (task->kind == TASK_ARCHIVE)
        return file_checker_decide_archive(checker, hits, filter->sheets[find_sheet(filter, hits->snapshot)].verdicts,
                                           error);
    if (task->kind == TASK_PART)
        return file_checker_decide_part(checker, hits, task->file, task->part, keep, error);
    for (size_t i = 0; i < task->count; i++)
        TRY(file_checker_decide(checker, &hits[i], &keep[i], error));
    return STATUS_OK;
}

static Status add_task(FileFilter *filter, FilterTask task, Error *error) {
    if (!ARRAY_RESERVE(filter->tasks, filter->task_capacity, filter->task_count + 1))
        return error_no_memory(error);
    filter->tasks[filter->task_count++] = task;
    return STATUS_OK;
}

static Status plan_parts(FileFilter *filter, uint32_t index, uint64_t size, Error *error) {
    SharedFile *file = NULL;
    if (!ARRAY_RESERVE(filter->tasks, filter->task_capacity, filter->task_count + MOST_PARTS) ||
        !(file = calloc(1, sizeof *file + plan_leaf_count(filter->rules.plan))))
        return error_no_memory(error);
    file->part_size = round_up(groups_of(size, MOST_PARTS), PART_SIZE);
    uint32_t part_count = file->part_count = (uint32_t)groups_of(size, file->part_size), part = 0;
    do
        filter->tasks[filter->task_count++] =
            (FilterTask){TASK_PART, index, .part = part, .weight = size, .file = file};
    while (++part < part_count);
    return STATUS_OK;
}

static Status plan_file(FileFilter *filter, uint32_t index, uint64_t size, Error *error) {
    if (filter->allows_parts && size >= 2 * (uint64_t)PART_SIZE)
        return plan_parts(filter, index, size, error);
    FilterTask *last = filter->task_count ? &filter->tasks[filter->task_count - 1] : NULL;
    if (size < LARGE_FILE && last && !last->weight && last->count < RUN_LENGTH && last->first + last->count == index) {
        last->count++;
        return STATUS_OK;
    }
    return add_task(filter, (FilterTask){TASK_FILES, index, 1, .weight = size < LARGE_FILE ? 0 : size}, error);
}

// Adds the task that decides a candidate, unless one has taken it already.
static Status plan_candidate(FileFilter *filter, uint32_t index, Error *error) {
    const Snapshot *snapshot = filter->candidates[index].snapshot;
    uint32_t entry = filter->candidates[index].entry;
    size_t place = find_sheet(filter, snapshot);
    if (place == filter->sheet_count) {
        if (!ARRAY_RESERVE(filter->sheets, filter->sheet_capacity, place + 1))
            return error_no_memory(error);
        filter->sheets[filter->sheet_count++] = (Sheet){.snapshot = snapshot};
    }
    Sheet *sheet = &filter->sheets[place];
    if (sheet->verdicts && entry < snapshot->header.entries && sheet->verdicts[entry])
        return STATUS_OK;
    uint32_t flags = entry_flags(snapshot, entry);
    uint32_t file = flags & ENTRY_MEMBER ? members_archive(snapshot, entry) : entry;
    uint32_t end = file < entry ? entry_end(snapshot, file) : 0;
    bool is_read = filter->rules.has_content && (flags & ENTRY_TYPE_MASK) == TYPE_FILE;
    int64_t known_size = is_read ? column_value(snapshot, COLUMN_SIZE, file) : 0;
    uint64_t size = known_size > 0 ? (uint64_t)known_size : 0;
    if (entry >= end)
        return plan_file(filter, index, size, error);
    if (!sheet->verdicts && !(sheet->verdicts = calloc(snapshot->header.entries, 1)))
        return error_no_memory(error);
    memset(sheet->verdicts + file + 1, VERDICT_TAKEN, end - file - 1);
    return add_task(filter, (FilterTask){TASK_ARCHIVE, index, .weight = size * UNPACKING_COST + 1}, error);
}

static int compare_tasks(const void *first, const void *second) {
    const FilterTask *a = first, *b = second;
    if (a->weight != b->weight)
        return compare_u64(b->weight, a->weight);
    return a->first != b->first ? compare_u64(a->first, b->first) : compare_u64(a->part, b->part);
}

static Status run_tasks(FileFilter *filter, Error *error) {
    if (filter->task_count)
        qsort(filter->tasks, filter->task_count, sizeof *filter->tasks, compare_tasks);
    PoolJob job = {filter->task_count, run_task, filter, filter->rules.cancel, filter->worker_count};
    Status status = pool_try(filter->pool, &job, error);
    for (unsigned i = 0; i < filter->worker_count; i++)
        if (filter->checkers[i])
            file_checker_rest(filter->checkers[i], &filter->misses);
    return status;
}

static void drop_tasks(FileFilter *filter) {
    for (size_t i = 0; i < filter->task_count; i++) {
        if (filter->tasks[i].part == 0)
            free(filter->tasks[i].file);
    }
    filter->task_count = 0;
}

Status file_filter_run(FileFilter *filter, const Hit *candidates, size_t count, bool *keep, Error *error) {
    filter->candidates = candidates;
    filter->keep = keep;
    drop_tasks(filter);
    for (size_t i = 0; i < count; i++) {
        keep[i] = false;
        TRY(plan_candidate(filter, (uint32_t)i, error));
    }
    TRY(run_tasks(filter, error));
    for (size_t i = 0; i < count; i++) {
        const Hit *hit = &candidates[i];
        const uint8_t *verdicts = filter->sheets[find_sheet(filter, hit->snapshot)].verdicts;
        if (verdicts && hit->entry < hit->snapshot->header.entries && verdicts[hit->entry]) {
            keep[i] = verdicts[hit->entry] & VERDICT_KEEP;
            filter->misses.unreadable += (verdicts[hit->entry] & VERDICT_UNREADABLE) != 0;
        }
    }
    return STATUS_OK;
}

Status file_filter_open(const Plan *plan, const LayerTexts *texts, const SearchOptions *options, Pool *pool,
                        FileFilter **filter, Error *error) {
    unsigned worker_count = helper_slots(pool_width(pool));
    FileChecker **checkers = (FileChecker **)calloc(worker_count, sizeof *checkers);
    if (!checkers || !(*filter = malloc(sizeof **filter))) {
        free((void *)checkers);
        *filter = NULL;
        return error_no_memory(error);
    }
    **filter = (FileFilter){.rules = {plan, options->existing, plan_has_content(plan), options->cancel, texts,
                                      plan_reads_only_text(plan), options->recheck},
                            .allows_parts = worker_count > 1 && !options->recheck && matcher_allows_parts(plan),
                            .pool = pool,
                            .checkers = checkers,
                            .worker_count = worker_count};
    return STATUS_OK;
}

FileMisses file_filter_misses(const FileFilter *filter) {
    return filter->misses;
}

void file_filter_close(FileFilter *filter) {
    if (!filter)
        return;
    for (unsigned i = 0; i < filter->worker_count; i++)
        file_checker_close(filter->checkers[i]);
    for (size_t i = 0; i < filter->sheet_count; i++)
        free(filter->sheets[i].verdicts);
    drop_tasks(filter);
    free((void *)filter->checkers);
    free(filter->sheets);
    free(filter->tasks);
    free(filter);
}
