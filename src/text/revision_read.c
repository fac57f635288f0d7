// Files are read in rounds. In each, all workers take files in path order and add their texts to the draft, until that
// is a segment's worth or some time has passed. The segment is then written on all cores, and the catalog published,
// so that a run that is killed loses only its last round.
//
// The catalog's links are few if texts are numbered in the order of their files. So a file that is finished early
// waits for those before it, while its worker goes on.
//
// A snapshot's times count whole seconds, so a file can change just after it was read and keep its facts. Such a file
// is marked as recent, and the next update compares its stamp, which has the nanoseconds.
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "index-format/path.h"
#include "store/text_folder.h"
#include "text/extractor.h"
#include "text/revision.h"

enum {
    MAX_WORKERS = 16, // each may add a whole text to a draft that is full, and a segment's size has a limit
    MOST_FINISHED = 64,
    MOST_FINISHED_SIZE = 8 << 20,
    ROUND_MS = 20000,
    PUBLISH_MS = 5000, // at least this long between catalogs
    REPORT_MS = 100,
    CLOCK_TICK_MS = 20, // two changes within this may get the same time from the kernel
};

_Static_assert(REVISION_SEGMENT_SIZE + 2 * MOST_FINISHED_SIZE + MAX_WORKERS * (SEGMENT_MAX_TEXT + 16ULL) <=
                   SEGMENT_MAX_SIZE,
               "a draft fits");

typedef struct {
    Extractor extractor;
    PathBuilder paths;
    const CatalogFile *place; // of the file that it reads, or NULL; under the lock
} ReadWorker;

typedef struct {
    CatalogFile *place;
    CatalogFile file;
    bool read; // the document is the file's; otherwise `file` is complete
    Document document;
    SegmentText description;
} FinishedFile;

typedef struct {
    Revision *revision;
    ReadWorker workers[MAX_WORKERS];
    pthread_mutex_t lock;                     // of the revision and all that follows
    size_t next;                              // of the catalog's files
    FinishedFile finished[MOST_FINISHED + 1]; // not yet recorded, the last in path order first
    size_t finished_count;
    size_t finished_size; // of their texts
    bool failed;
    double round_ends;
    double reported;
    HashTable texts; // the numbers of all that are stored, by their hashes; filled when the first file has been read
} FileReading;

static bool needs_reading(const TextUpdate *update, const CatalogFile *file) {
    return file->text == TEXT_UNREAD || (file->flags & CATALOG_FILE_RECENT) ||
           (update->is_refresh && (file->flags & CATALOG_FILE_RETRY));
}

// NULL at the end of the round.
static CatalogFile *take_file(FileReading *reading, ReadWorker *worker) {
    Revision *revision = reading->revision;
    const TextUpdate *update = revision->update;
    CatalogFile *file = NULL;
    pthread_mutex_lock(&reading->lock);
    double now = clock_ms();
    bool goes_on = !reading->failed && revision->draft.stream.size < REVISION_SEGMENT_SIZE && now < reading->round_ends;
    for (; goes_on && !file && reading->next < catalog_file_count(&revision->catalog); reading->next++)
        if (needs_reading(update, &catalog_files(&revision->catalog)[reading->next]))
            file = &catalog_files(&revision->catalog)[reading->next];
    worker->place = file;
    revision->progress->done += file != NULL;
    if (update->report && now - reading->reported >= REPORT_MS) {
        reading->reported = now;
        update->report(update->context, revision->progress);
    }
    pthread_mutex_unlock(&reading->lock);
    return file;
}

static double age_ms(const struct stat *facts) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ((double)now.tv_sec - (double)facts->st_ctim.tv_sec) * 1e3 +
           (double)(now.tv_nsec - facts->st_ctim.tv_nsec) / 1e6;
}

// The name counts, since it may decide the format. A file system without nanoseconds gives a recent file no stamp.
static uint64_t stamp_of(Text name, const struct stat *facts, bool recent) {
    uint64_t values[] = {facts->st_ino,          facts->st_size,        facts->st_mtim.tv_sec,
                         facts->st_mtim.tv_nsec, facts->st_ctim.tv_sec, facts->st_ctim.tv_nsec};
    if (recent && !facts->st_ctim.tv_nsec)
        return 0;
    return XXH3_64bits_withSeed(values, sizeof values, XXH3_64bits(name.data, name.size));
}

static Status learn_segment(FileReading *reading, uint64_t id, uint32_t first, Buffer *table, Error *error) {
    const TextUpdate *update = reading->revision->update;
    Segment *segment = NULL;
    TRY(segment_open(text_folder_path(update->store, update->id).text, id, &segment, error));
    Status status = segment_read_texts(segment, table, error);
    segment_close(segment);
    const SegmentText *texts = (const SegmentText *)table->data;
    for (uint32_t i = 0; status == STATUS_OK && i < table->size / sizeof *texts; i++)
        status = hash_table_put(&reading->texts, texts[i].hash[0], texts[i].hash[1], first + i, error);
    return status;
}

// A segment that is not sound has lost its id.
static Status learn_stored_texts(FileReading *reading, Error *error) {
    const Catalog *catalog = &reading->revision->catalog;
    Buffer table = {0};
    Status status = STATUS_OK;
    uint32_t first = 0;
    for (uint32_t i = 0; status == STATUS_OK && i < catalog_segment_count(catalog); i++) {
        if (catalog_segments(catalog)[i].id)
            status = learn_segment(reading, catalog_segments(catalog)[i].id, first, &table, error);
        first += catalog_segments(catalog)[i].text_count;
    }
    buffer_free(&table);
    return status;
}

// With the lock. Sets the text, the problem and the flag for a retry.
static Status record_document(FileReading *reading, const Document *document, SegmentText description,
                              CatalogFile *file, Error *error) {
    Revision *revision = reading->revision;
    Buffer *problems = &revision->catalog.problems;
    revision->progress->extracted++;
    file->flags |= document->retry ? CATALOG_FILE_RETRY : 0;
    file->problem = document->problem.size ? (uint32_t)problems->size : NO_ID;
    if (document->problem.size) {
        buffer_append_text(problems, buffer_text(&document->problem));
        buffer_append_byte(problems, 0);
    }
    file->text = TEXT_NONE;
    if (!document->text.size)
        return STATUS_OK;
    if (!reading->texts.slots)
        TRY(learn_stored_texts(reading, error));
    file->text = hash_table_find(&reading->texts, description.hash[0], description.hash[1]);
    if (file->text != NO_ID)
        return STATUS_OK;
    file->text = revision_add_text(revision, buffer_text(&document->text), description);
    TRY(buffer_status(&revision->draft.stream, error));
    return hash_table_put(&reading->texts, description.hash[0], description.hash[1], file->text, error);
}

// Gives `file` the text of one with the same stamp: itself, or itself before its folder moved.
static Status reuse_text(FileReading *reading, CatalogFile *file, bool *reused, Error *error) {
    const CatalogFile *known = NULL;
    pthread_mutex_lock(&reading->lock);
    Status status = known_find_stamp(reading->revision->known, file->stamp, &known, error);
    pthread_mutex_unlock(&reading->lock);
    *reused = known && !(known->flags & CATALOG_FILE_RETRY);
    if (*reused) {
        file->text = known->text;
        file->problem = known->problem;
    }
    return status;
}

// Sets the stamp and the flags.
static Status read_open_file(FileReading *reading, ReadWorker *worker, Text path, int fd, const struct stat *facts,
                             FinishedFile *finished, Error *error) {
    CatalogFile *file = &finished->file;
    double age = age_ms(facts);
    bool recent = age < TEXT_RECENT_MS && age > -TEXT_RECENT_MS;
    Text name = {path.data + worker->paths.name_start, path.size - worker->paths.name_start};
    file->stamp = stamp_of(name, facts, recent);
    file->flags = recent ? CATALOG_FILE_RECENT : 0;
    bool reused = false;
    TRY(reuse_text(reading, file, &reused, error));
    finished->read = !reused && (!recent || reading->revision->update->is_refresh);
    if (!finished->read)
        return STATUS_OK;
    // After this, any change of the file also changes its stamp.
    if (recent && age < CLOCK_TICK_MS)
        usleep(CLOCK_TICK_MS * 1000);
    return extractor_read(&worker->extractor, path, fd, &finished->document, error);
}

static Status read_file(FileReading *reading, ReadWorker *worker, FinishedFile *finished, Error *error) {
    const CatalogFile *place = finished->place;
    finished->file = (CatalogFile){place->identity, .entry = place->entry, .text = TEXT_UNREAD, .problem = NO_ID};
    finished->read = true;
    Text path = path_build(&worker->paths, reading->revision->snapshot, place->entry);
    TRY(path_status(&worker->paths, error));
    struct stat facts;
    int fd = -1;
    TRY(extractor_open(&worker->extractor, path, &facts, &fd, &finished->document, error));
    if (fd >= 0) {
        Status status = read_open_file(reading, worker, path, fd, &facts, finished, error);
        close(fd);
        TRY(status);
    }
    finished->description = segment_describe(buffer_text(&finished->document.text), finished->document.paged);
    return STATUS_OK;
}

// With the lock.
static Status record_file(FileReading *reading, FinishedFile *finished, Error *error) {
    Revision *revision = reading->revision;
    CatalogFile *file = &finished->file;
    CatalogFile *place = finished->place;
    if (finished->read)
        TRY(record_document(reading, &finished->document, finished->description, file, error));
    // That a file is still unread is not worth a new catalog.
    revision->changed |=
        (file->text != TEXT_UNREAD || place->text != TEXT_UNREAD) && memcmp(file, place, sizeof *file) != 0;
    revision->progress->waiting += (file->flags & CATALOG_FILE_RECENT) != 0;
    *place = *file;
    return STATUS_OK;
}

// With the lock. Whether the first of the finished files may go on waiting, and has a reason to.
static bool first_waits(const FileReading *reading) {
    if (reading->finished_count > MOST_FINISHED || reading->finished_size > MOST_FINISHED_SIZE)
        return false;
    for (const ReadWorker *worker = reading->workers; worker < reading->workers + MAX_WORKERS; worker++)
        if (worker->place && worker->place < reading->finished[reading->finished_count - 1].place)
            return true;
    return false;
}

// Takes over a file whose reading has ended with `status`, and records those whose turn has come.
static Status finish_file(FileReading *reading, ReadWorker *worker, FinishedFile *file, Status status, Error *error) {
    pthread_mutex_lock(&reading->lock);
    worker->place = NULL;
    if (status == STATUS_OK) {
        size_t at = reading->finished_count++;
        for (; at && reading->finished[at - 1].place < file->place; at--)
            reading->finished[at] = reading->finished[at - 1];
        reading->finished[at] = *file;
        reading->finished_size += file->document.text.size;
    } else {
        document_free(&file->document);
    }
    while (reading->finished_count && !first_waits(reading)) {
        FinishedFile *first = &reading->finished[--reading->finished_count];
        reading->finished_size -= first->document.text.size;
        Status recorded = record_file(reading, first, error);
        status = recorded == STATUS_OK ? status : recorded;
        document_free(&first->document);
    }
    reading->failed |= status != STATUS_OK;
    pthread_mutex_unlock(&reading->lock);
    return status;
}

static Status work(void *context, size_t task, unsigned index, Error *error) {
    (void)index;
    FileReading *reading = context;
    ReadWorker *worker = &reading->workers[task];
    const Cancel *cancel = worker->extractor.cancel = reading->revision->update->cancel;
    for (CatalogFile *place; (place = take_file(reading, worker));) {
        FinishedFile file = {place};
        Status status = cancel_requested(cancel) ? error_cancelled(error) : read_file(reading, worker, &file, error);
        TRY(finish_file(reading, worker, &file, status, error));
    }
    return STATUS_OK;
}

static Status run_rounds(FileReading *reading, size_t files, Error *error) {
    Revision *revision = reading->revision;
    Pool *pool = revision->update->pool;
    size_t workers = min_u64(files, helper_slots((unsigned)min_u64(pool_width(pool), MAX_WORKERS)));
    for (double published = reading->reported = clock_ms();;) {
        reading->round_ends = clock_ms() + ROUND_MS;
        TRY(pool_try(pool, &(PoolJob){workers, work, reading}, error));
        TRY(snapshot_status(revision->snapshot, error));
        if (reading->next == catalog_file_count(&revision->catalog))
            return STATUS_OK;
        TRY(revision_flush(revision, error));
        if (clock_ms() - published >= PUBLISH_MS) {
            TRY(revision_publish(revision, error));
            published = clock_ms();
        }
    }
}

Status revision_read_files(Revision *revision, Error *error) {
    size_t files = 0;
    for (size_t i = 0; i < catalog_file_count(&revision->catalog); i++)
        files += needs_reading(revision->update, &catalog_files(&revision->catalog)[i]);
    revision->progress->files += files;
    if (!files)
        return STATUS_OK;
    FileReading reading = {revision, .lock = PTHREAD_MUTEX_INITIALIZER};
    Status status = run_rounds(&reading, files, error);
    for (ReadWorker *worker = reading.workers; worker < reading.workers + MAX_WORKERS; worker++) {
        extractor_close(&worker->extractor);
        path_free(&worker->paths);
    }
    free(reading.texts.slots);
    pthread_mutex_destroy(&reading.lock);
    return status;
}
