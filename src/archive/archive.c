// An archive's flags say what came of it. ENTRY_ARCHIVE means that the helper had it, so the outcome, good or bad,
// holds until the file changes, unless its note names a cause that may pass. A file that could not be opened has only
// ENTRY_UNREADABLE, and is tried at each refresh.
#include "archive/archive.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>

#include "archive/archive_extension.h"
#include "archive/archive_listing.h"
#include "base/arena.h"
#include "base/clock.h"
#include "base/quote.h"
#include "fs/opener.h"
#include "index-format/path.h"

enum {
    // A change within this long of the last one may leave a file's times as they were: FAT counts in twos.
    TIME_GRAIN_SECONDS = 2,
    REPORT_MILLISECONDS = 100,
    OUTCOME_FLAGS = ENTRY_ARCHIVE | ENTRY_UNREADABLE | ENTRY_PARTIAL | ENTRY_ENCRYPTED,
};

typedef struct {
    Text path;
    uint32_t node;
    int64_t size;
    bool is_put_off; // until the builder has spilled
} Queued;

struct ArchiveLister {
    ArchiveOptions options;  // `previous` is NULL if it lends nothing
    SnapshotNote *old_notes; // by path
    size_t old_note_count;
    pthread_mutex_t lock; // for the queue, and for reports
    Queued *queue;
    size_t count, capacity;
    Arena paths;
};

// One call of archive_lister_run().
typedef struct {
    ArchiveLister *lister;
    Builder *builder;
    bool has_donor; // the builder takes grafts from the previous snapshot
    struct ArchiveWorker *workers;
    uint64_t done, members;
    double reported;
} ArchiveRun;

// One thread's tools.
typedef struct ArchiveWorker {
    ArchiveRun *run;
    BuilderInput *input;
    Helper helper;
    Opener opener;
    ArchiveListing listing;
} ArchiveWorker;

bool archive_has_extension(Text name) {
    return archive_layout(name) != ARCHIVE_NONE;
}

Status archive_check_charset(const char *charset, Error *error) {
    if (*charset && strlen(charset) < UNPACK_CHARSET_SIZE) {
        iconv_t converter = iconv_open("UTF-8", charset);
        if ((intptr_t)converter != -1) {
            iconv_close(converter);
            return STATUS_OK;
        }
        if (errno == ENOMEM)
            return error_no_memory(error);
    }
    return error_set(error, STATUS_BAD_INPUT, "unknown charset %s; try CP437, CP866 or CP932, or see `iconv -l`",
                     quoted(charset).text);
}

static int compare_notes(const void *a, const void *b) {
    return strcmp(((const SnapshotNote *)a)->path, ((const SnapshotNote *)b)->path);
}

// Reads the notes that go with the listings of the previous snapshot, or forgets it if it can lend none.
static Status adopt_previous(ArchiveLister *lister, Error *error) {
    const Snapshot *previous = lister->options.previous;
    const char *old_charset = snapshot_metadata(previous, ARCHIVE_CHARSET_KEY, 0), *charset = lister->options.charset;
    size_t capacity = 0;
    SnapshotNote note;
    for (uint64_t position = 0; snapshot_next_note(previous, &position, &note);) {
        if (strcmp(note.kind, NOTE_ARCHIVE) != 0)
            continue;
        if (!ARRAY_RESERVE(lister->old_notes, capacity, lister->old_note_count + 1))
            return error_no_memory(error);
        lister->old_notes[lister->old_note_count++] = note;
    }
    if (lister->old_notes)
        qsort(lister->old_notes, lister->old_note_count, sizeof note, compare_notes);
    // Release 1.0 cut listings off on a busy machine, and missed some causes of a partial one.
    if (strcmp(old_charset ? old_charset : "", charset ? charset : "") != 0 ||
        previous->header.features & SNAPSHOT_FROM_VERSION_1 || snapshot_status(previous, error) != STATUS_OK)
        lister->options.previous = NULL;
    return STATUS_OK;
}

Status archive_lister_open(const ArchiveOptions *options, ArchiveLister **lister, Error *error) {
    *lister = NULL;
    if (options->charset)
        TRY(archive_check_charset(options->charset, error));
    ArchiveLister *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory(error);
    *made = (ArchiveLister){.options = *options, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!options->max_members)
        made->options.max_members = ARCHIVE_MAX_MEMBERS;
    if (!options->max_milliseconds)
        made->options.max_milliseconds = ARCHIVE_MAX_SECONDS * 1000;
    Status status = options->previous ? adopt_previous(made, error) : STATUS_OK;
    if (status == STATUS_OK)
        *lister = made;
    else
        archive_lister_close(made);
    return status;
}

void archive_lister_close(ArchiveLister *lister) {
    if (!lister)
        return;
    arena_free(&lister->paths);
    free(lister->queue);
    free(lister->old_notes);
    free(lister);
}

Status archive_lister_add(ArchiveLister *lister, uint32_t node, Text path, Error *error) {
    pthread_mutex_lock(&lister->lock);
    const char *copy =
        ARRAY_RESERVE(lister->queue, lister->capacity, lister->count + 1) ? arena_copy(&lister->paths, path) : NULL;
    if (copy)
        lister->queue[lister->count++] = (Queued){{copy, path.size}, node};
    pthread_mutex_unlock(&lister->lock);
    return copy ? STATUS_OK : error_no_memory(error);
}

static bool hook_wants(void *context, Text name) {
    (void)context;
    return archive_has_extension(name);
}

static Status hook_visit(void *context, BuilderInput *input, const WalkFile *file, Error *error) {
    builder_charge(input, sizeof(Queued) + file->path.size);
    return archive_lister_add(context, file->node, file->path, error);
}

WalkHook archive_lister_hook(ArchiveLister *lister) {
    return (WalkHook){hook_wants, hook_visit, lister};
}

static bool is_unchanged(const EntryFacts *now, const EntryFacts *then, int64_t crawled) {
    // The inode tells apart two archives of one size and second whose folders have changed places.
    static const Column compared[] = {COLUMN_SIZE, COLUMN_MODIFIED, COLUMN_CHANGED, COLUMN_INODE};
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        if (now->value[compared[i]] != then->value[compared[i]])
            return false;
    }
    int64_t changed = then->value[COLUMN_CHANGED];
    return changed != VALUE_UNKNOWN && changed < crawled && (uint64_t)crawled - (uint64_t)changed >= TIME_GRAIN_SECONDS;
}

// The archive's entry in the previous snapshot if its listing there is still true, else NO_ID.
static uint32_t find_reusable(const ArchiveRun *run, const Queued *archive) {
    const Snapshot *previous = run->lister->options.previous;
    PathPlace place;
    Error ignored;
    if (!run->has_donor || path_locate(previous, archive->path, &place, &ignored) != STATUS_OK || !place.found)
        return NO_ID;
    EntryFacts now = builder_facts(run->builder, archive->node), then = entry_facts(previous, place.entry);
    // The members have these flags from their archive.
    int64_t differing = (now.value[COLUMN_FLAGS] ^ then.value[COLUMN_FLAGS]) & (ENTRY_IGNORED | ENTRY_CLUTTER);
    bool reusable = !differing && (then.value[COLUMN_FLAGS] & (ENTRY_ARCHIVE | ENTRY_MEMBER)) == ENTRY_ARCHIVE &&
                    is_unchanged(&now, &then, previous->header.crawled);
    return reusable ? place.entry : NO_ID;
}

static Status reuse(ArchiveWorker *worker, const Queued *archive, bool *reused, uint64_t *members, Error *error) {
    uint32_t entry = find_reusable(worker->run, archive);
    if (entry == NO_ID)
        return STATUS_OK;
    const ArchiveLister *lister = worker->run->lister;
    const Snapshot *previous = lister->options.previous;
    uint32_t flags = entry_flags(previous, entry) & OUTCOME_FLAGS;
    const SnapshotNote *note = lister->old_notes
                                   ? bsearch(&(SnapshotNote){.path = archive->path.data}, lister->old_notes,
                                             lister->old_note_count, sizeof *note, compare_notes)
                                   : NULL;
    if (note && helper_failed_by_chance(note->reason))
        return STATUS_OK;
    TRY(builder_graft(worker->input, archive->node, entry, reused, error));
    if (!*reused)
        return STATUS_OK;
    builder_add_flags(worker->run->builder, archive->node, flags);
    if (note)
        builder_note(worker->run->builder, *note);
    *members = entry_end(previous, entry) - entry - 1;
    return STATUS_OK;
}

static Status record_outcome(Builder *builder, const Queued *archive, uint32_t flags, const char *reason,
                             Error *error) {
    builder_add_flags(builder, archive->node, flags);
    if (!*reason)
        return STATUS_OK;
    Buffer text = {0};
    buffer_printf(&text, "%s%s",
                  flags & ENTRY_UNREADABLE ? "not listed: "
                  : flags & ENTRY_PARTIAL  ? "partial listing: "
                                           : "",
                  reason);
    builder_note(builder, (SnapshotNote){NOTE_ARCHIVE, archive->path.data, buffer_string(&text)});
    Status status = buffer_status(&text, error);
    buffer_free(&text);
    return status;
}

static Status list(ArchiveWorker *worker, const Queued *archive, uint64_t *members, Error *error) {
    const ArchiveOptions *options = &worker->run->lister->options;
    Builder *builder = worker->run->builder;
    HelperRequest request = {.action = UNPACK_LIST,
                             .charset = options->charset,
                             .names = text_of(strrchr(archive->path.data, '/') + 1),
                             .max_milliseconds = options->max_milliseconds,
                             .cancel = options->cancel};
    struct stat facts;
    int code = opener_open(&worker->opener, archive->path, &facts, &request.fd);
    if (opener_is_exhausted(code))
        return error_system(error, code, "cannot open %s", quoted_text(archive->path).text);
    if (code == ENOENT || code == OPENER_NOT_REGULAR)
        return STATUS_OK;
    if (code)
        return record_outcome(builder, archive, ENTRY_UNREADABLE, strerror(code), error);
    // In a shared root, one file's permissions must not guard the members of another that has taken its path.
    EntryFacts known = builder_facts(builder, archive->node);
    if (known.value[COLUMN_ACL] != VALUE_UNKNOWN && known.value[COLUMN_INODE] != (int64_t)facts.st_ino) {
        close(request.fd);
        return record_outcome(builder, archive, ENTRY_UNREADABLE, "it was replaced while it was read", error);
    }
    Status status = helper_send(&worker->helper, &request, error);
    close(request.fd);
    TRY(status);
    ArchiveListing *listing = &worker->listing;
    TRY(listing_receive(listing, &worker->helper, error));
    TRY(listing_add(listing, worker->input, archive->node, archive->path, error));
    *members = listing->added;
    return record_outcome(builder, archive, ENTRY_ARCHIVE | listing->flags, buffer_string(&listing->reason), error);
}

static void count_progress(ArchiveRun *run, uint64_t members) {
    const ArchiveOptions *options = &run->lister->options;
    pthread_mutex_lock(&run->lister->lock);
    run->done++;
    run->members += members;
    if (options->report && clock_ms() - run->reported >= REPORT_MILLISECONDS) {
        options->report(options->report_context, run->done, run->lister->count, run->members);
        run->reported = clock_ms();
    }
    pthread_mutex_unlock(&run->lister->lock);
}

static Status list_or_reuse(void *context, size_t task, unsigned index, Error *error) {
    ArchiveRun *run = context;
    ArchiveWorker *worker = &run->workers[index];
    if (!worker->input && !(worker->input = builder_input(run->builder)))
        return error_no_memory(error);
    Queued *archive = &run->lister->queue[task];
    archive->is_put_off = task > 0 && run->lister->options.spill && builder_is_full(run->builder);
    if (archive->is_put_off)
        return STATUS_OK;
    bool reused = false;
    uint64_t members = 0;
    TRY(reuse(worker, archive, &reused, &members, error));
    if (!reused && archive->size != 0)
        TRY(list(worker, archive, &members, error));
    count_progress(run, members);
    return STATUS_OK;
}

static Status run_workers(ArchiveRun *run, Pool *pool, Error *error) {
    const ArchiveOptions *options = &run->lister->options;
    unsigned width = helper_slots(pool_width(pool));
    if (!(run->workers = calloc(width, sizeof *run->workers)))
        return error_no_memory(error);
    for (unsigned i = 0; i < width; i++)
        run->workers[i] = (ArchiveWorker){.run = run, .listing = {options->max_members, options->excludes}};
    Status status = pool_try(pool, &(PoolJob){run->lister->count, list_or_reuse, run, options->cancel, width}, error);
    for (ArchiveWorker *worker = run->workers; worker < run->workers + width; worker++) {
        helper_stop(&worker->helper);
        opener_close(&worker->opener);
        listing_free(&worker->listing);
    }
    free(run->workers);
    return status;
}

// The largest go first, so that none is left to one core at the end.
static int compare_queued(const void *first, const void *second) {
    const Queued *a = first, *b = second;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size) : compare_u64(a->node, b->node);
}

// Leaves only the archives that were put off in the queue, and makes room for them.
static Status spill_for_rest(ArchiveLister *lister, Error *error) {
    size_t count = 0;
    for (size_t i = 0; i < lister->count; i++) {
        if (lister->queue[i].is_put_off)
            lister->queue[count++] = lister->queue[i];
    }
    lister->count = count;
    if (count == 0)
        return STATUS_OK;
    uint32_t *nodes = malloc(count * sizeof *nodes);
    if (!nodes)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        nodes[i] = lister->queue[i].node;
    Status status = lister->options.spill(lister->options.spill_context, nodes, count, error);
    for (size_t i = 0; i < count; i++)
        lister->queue[i].node = nodes[i];
    free(nodes);
    return status;
}

Status archive_lister_run(ArchiveLister *lister, Builder *builder, Pool *pool, uint64_t *members, Error *error) {
    ArchiveRun run = {.lister = lister, .builder = builder, .reported = clock_ms()};
    Status status = STATUS_OK;
    if (lister->count) {
        run.has_donor = lister->options.previous && builder_set_donor(builder, lister->options.previous, pool);
        for (size_t i = 0; i < lister->count; i++)
            lister->queue[i].size = builder_facts(builder, lister->queue[i].node).value[COLUMN_SIZE];
        qsort(lister->queue, lister->count, sizeof *lister->queue, compare_queued);
    }
    while (status == STATUS_OK && lister->count && (status = run_workers(&run, pool, error)) == STATUS_OK)
        status = spill_for_rest(lister, error);
    lister->count = 0;
    arena_free(&lister->paths);
    if (members)
        *members = run.members;
    return status;
}
