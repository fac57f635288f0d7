// Under the lock of the root's text folder: read both catalogs, make a new one for each layer from what they know, and
// then remove every file that neither needs. A segment counts only once a catalog lists it, and a catalog is replaced
// by a rename, so a crash leaves nothing worse than files for the next update to remove.
#include "text/update.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "store/text_folder.h"
#include "text/document_format.h"
#include "text/revision.h"

enum {
    LOCK_POLL_MS = 20,
    // A search works out the catalog of an overlay with fewer files faster than it could be written.
    SMALL_OVERLAY = 256,
};

typedef struct {
    const TextUpdate *update;
    TextProgress *progress;
    FilePath folder;
    KnownFiles known;
    bool mended;          // what the catalogs say is not all true any more
    Catalog published[2]; // the headers of those in the store, for the snapshot and the overlay
} UpdateRun;

static Status lock_folder(const UpdateRun *run, int *lock, Error *error) {
    const char *path = run->folder.text;
    FilePath file = text_folder_lock(run->update->store, run->update->id);
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) ||
        (*lock = open(file.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return error_system(error, errno, "cannot create %s", quoted(path).text);
    while (flock(*lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return error_system(error, errno, "cannot lock %s", quoted(file.text).text);
        if (cancel_requested(run->update->cancel))
            return error_cancelled(error);
        usleep(LOCK_POLL_MS * 1000);
    }
    return STATUS_OK;
}

static bool is_lost(Status status, const Error *error) {
    return status == STATUS_NOT_FOUND || files_is_damage(status, error);
}

// Reading every segment would take longer than the refresh. So one is checked in full only if its file's time has
// changed, as it does when anything writes to it, or when a reader finds it damaged.
static Status check_segment(UpdateRun *run, CatalogSegment *listed, Error *error) {
    Segment *segment = NULL;
    TRY(segment_open(run->folder.text, listed->id, &segment, error));
    Status status = segment->header.text_count == listed->text_count ? STATUS_OK : part_damaged(&segment->file, error);
    if (status == STATUS_OK && segment->file.modified != listed->modified) {
        status = segment_verify(segment, error);
        listed->modified = segment->file.modified;
        run->mended = true;
    }
    segment_close(segment);
    return status;
}

// The files of a lost segment become unread, and it loses its id.
static Status check_segments(UpdateRun *run, Error *error) {
    Catalog *all = &run->known.all;
    uint32_t first = 0;
    for (uint32_t i = 0; i < catalog_segment_count(all); first += catalog_segments(all)[i++].text_count) {
        CatalogSegment *listed = &catalog_segments(all)[i];
        Status status = check_segment(run, listed, error);
        if (status == STATUS_OK)
            continue;
        if (!is_lost(status, error))
            return status;
        listed->id = 0;
        run->mended = true;
        for (CatalogFile *file = catalog_files(all); file < catalog_files(all) + catalog_file_count(all); file++)
            if (file->text - first < listed->text_count)
                file->text = TEXT_UNREAD;
    }
    return STATUS_OK;
}

static Status read_published(UpdateRun *run, bool of_overlay, Error *error) {
    Catalog *header = &run->published[of_overlay];
    catalog_free(header);
    FilePath path = text_folder_catalog(run->update->store, run->update->id, of_overlay);
    Status status = catalog_read(path.text, CATALOG_LINKS, header, error);
    buffer_free(&header->links);
    if (status != STATUS_OK)
        catalog_free(header);
    return is_lost(status, error) ? STATUS_OK : status;
}

static Status learn(UpdateRun *run, Error *error) {
    for (int of_overlay = 0; of_overlay < 2; of_overlay++) {
        FilePath path = text_folder_catalog(run->update->store, run->update->id, of_overlay);
        Status status = known_add(&run->known, path.text, error);
        if (status != STATUS_OK && !is_lost(status, error))
            return status;
        TRY(read_published(run, of_overlay, error));
        run->mended |= status != STATUS_OK || (!run->published[of_overlay].id && access(path.text, F_OK) == 0);
    }
    return check_segments(run, error);
}

static void count_problems(const Catalog *catalog, TextProgress *progress) {
    for (size_t i = 0; i < catalog_file_count(catalog); i++) {
        uint32_t problem = catalog_files(catalog)[i].problem;
        progress->problems += problem != NO_ID;
        progress->lacks_program |= problem != NO_ID && strcmp(catalog->problems.data + problem, PDFTOTEXT_MISSING) == 0;
    }
}

static bool is_worth_publishing(const UpdateRun *run, const Revision *revision, bool of_overlay) {
    const Catalog *old = &run->published[of_overlay];
    if (revision->changed || run->mended)
        return true;
    if (files_same_id(&old->snapshot, &revision->catalog.snapshot))
        return false;
    return !of_overlay || catalog_file_count(&revision->catalog) > SMALL_OVERLAY ||
           (old->id && run->update->is_refresh);
}

static Status revise(UpdateRun *run, Revision *revision, bool of_overlay, Error *error) {
    TRY(known_make_catalog(&run->known, revision->snapshot, &revision->catalog, error));
    Status status = revision_read_files(revision, error);
    if (status == STATUS_OK)
        status = revision_compact(revision, of_overlay ? &run->published[0] : NULL, error);
    if (status != STATUS_OK && status != STATUS_CANCELLED)
        return status;
    TRY(snapshot_status(revision->snapshot, error));
    if (is_worth_publishing(run, revision, of_overlay)) {
        TRY(revision_publish(revision, error));
        TRY(read_published(run, of_overlay, error));
    }
    count_problems(&revision->catalog, run->progress);
    return status == STATUS_OK ? STATUS_OK : error_cancelled(error);
}

static Status update_layer(UpdateRun *run, const Snapshot *snapshot, bool of_overlay, Error *error) {
    if (!snapshot) {
        catalog_free(&run->published[of_overlay]);
        return files_remove(text_folder_catalog(run->update->store, run->update->id, of_overlay).text, error);
    }
    Revision revision = {run->update, run->progress, &run->known, snapshot};
    Status status = revise(run, &revision, of_overlay, error);
    segment_draft_free(&revision.draft);
    catalog_free(&revision.catalog);
    return status;
}

static bool is_needed(void *context, const char *name) {
    UpdateRun *run = context;
    const char *suffix = strrchr(name, '.');
    uint64_t id = strtoull(name, NULL, 16);
    bool needed = suffix && strcmp(suffix, ".catalog") == 0;
    if (suffix && strcmp(suffix, SEGMENT_SUFFIX) == 0)
        needed = catalog_has_segment(&run->published[0], id) || catalog_has_segment(&run->published[1], id);
    struct stat facts;
    if (needed && stat(files_path(run->folder.text, name).text, &facts) == 0)
        run->progress->size += (uint64_t)facts.st_size;
    return needed;
}

static Status update_root(UpdateRun *run, const StoreRoot *root, Error *error) {
    TRY(learn(run, error));
    TRY(update_layer(run, root->snapshot, false, error));
    TRY(update_layer(run, root->overlay, true, error));
    return text_folder_clear(run->update->store, root->id, is_needed, run, error);
}

static Status try_update(const TextUpdate *update, const StoreRoot *root, TextProgress *progress, Error *error) {
    UpdateRun run = {update, progress, text_folder_path(update->store, update->id)};
    *progress = (TextProgress){.written = progress->written};
    Status status = update_root(&run, root, error);
    known_free(&run.known);
    catalog_free(&run.published[0]);
    catalog_free(&run.published[1]);
    return status;
}

static Status update_from_view(const TextUpdate *update, const StoreView *view, TextProgress *progress, Error *error) {
    const StoreRoot *root = view->roots;
    while (root < view->roots + view->count && strcmp(root->id, update->id) != 0)
        root++;
    if (root == view->roots + view->count) {
        // A damaged snapshot will be rebuilt, and its text is then as good as before.
        bool is_gone = access(files_root_path(update->store, update->id, FILE_SNAPSHOT).text, F_OK) != 0;
        return is_gone ? text_folder_clear(update->store, update->id, NULL, NULL, error) : STATUS_OK;
    }
    if (!root->wants_text)
        return text_folder_clear(update->store, update->id, NULL, NULL, error);
    if (root->offline)
        return STATUS_OK;
    // Damage that shows on the way has marked its segment, which the second try then replaces.
    Status status = try_update(update, root, progress, error);
    return status == STATUS_DAMAGED ? try_update(update, root, progress, error) : status;
}

Status text_update_run(const TextUpdate *update, TextProgress *progress, Error *error) {
    *progress = (TextProgress){0};
    int lock = -1;
    StoreView *view = NULL;
    Status status =
        lock_folder(&(UpdateRun){update, progress, text_folder_path(update->store, update->id)}, &lock, error);
    if (status == STATUS_OK)
        status = view_open_sound(update->store, NULL, &view, error);
    if (status == STATUS_OK)
        status = update_from_view(update, view, progress, error);
    view_close(view);
    file_close(&lock);
    return status;
}
