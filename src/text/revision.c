#include "text/revision.h"

#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "store/text_folder.h"

uint32_t revision_add_text(Revision *revision, Text text, SegmentText description) {
    uint32_t number = (uint32_t)catalog_text_count(&revision->catalog) + segment_draft_count(&revision->draft);
    segment_draft_add(&revision->draft, text, description);
    return number;
}

Status revision_flush(Revision *revision, Error *error) {
    const TextUpdate *update = revision->update;
    SegmentDraft *draft = &revision->draft;
    if (!draft->stream.size && !draft->stream.failed)
        return STATUS_OK;
    FilePath folder = text_folder_path(update->store, update->id);
    uint64_t id = 0;
    Segment *segment = NULL;
    TRY(segment_write(draft, folder.text, update->pool, &id, error));
    TRY(segment_open(folder.text, id, &segment, error));
    CatalogSegment listed = {id, segment->file.modified, segment->header.text_count, segment->header.size};
    buffer_append(&revision->catalog.segments, &listed, sizeof listed);
    revision->progress->written += segment->file.size;
    segment_close(segment);
    draft->stream.size = draft->texts.size = 0;
    return buffer_status(&revision->catalog.segments, error);
}

// Keeps each reason that some file still has, once.
static Status tidy_problems(Catalog *catalog, Error *error) {
    Buffer old = catalog->problems;
    HashTable offsets = {0};
    Status status = STATUS_OK;
    catalog->problems = (Buffer){0};
    for (size_t i = 0; status == STATUS_OK && i < catalog_file_count(catalog); i++) {
        CatalogFile *file = &catalog_files(catalog)[i];
        if (file->problem == NO_ID)
            continue;
        Text reason = text_of(old.data + file->problem);
        XXH128_hash_t hash = XXH3_128bits(reason.data, reason.size);
        file->problem = hash_table_find(&offsets, hash.low64, hash.high64);
        if (file->problem != NO_ID)
            continue;
        file->problem = (uint32_t)catalog->problems.size;
        buffer_append(&catalog->problems, reason.data, reason.size + 1);
        status = hash_table_put(&offsets, hash.low64, hash.high64, file->problem, error);
    }
    free(offsets.slots);
    buffer_free(&old);
    return status;
}

// The segments' names reach the disk before the catalog that needs them does. The temporary file lies in the store
// itself, so that the server and the browser, which watch only that folder, see it leave.
static Status replace_catalog(const Revision *revision, Catalog *catalog, Error *error) {
    const TextUpdate *update = revision->update;
    FilePath folder = text_folder_path(update->store, update->id);
    bool of_overlay = revision->snapshot->header.flags & SNAPSHOT_OVERLAY;
    TRY(catalog_prune(catalog, error));
    TRY(tidy_problems(catalog, error));
    if (revision->progress->written)
        TRY(files_sync_folder(folder.text, error));
    FilePath temporary;
    int lock = -1;
    int fd = -1;
    TRY(files_lock(update->store, &lock, error));
    Status status = files_create_temporary(update->store, &temporary, &fd, error);
    file_close(&lock);
    TRY(status);
    status = catalog_write(catalog, fd, temporary.text, error);
    if (status == STATUS_OK)
        status = files_rename(temporary.text, text_folder_catalog(update->store, update->id, of_overlay).text, error);
    if (status != STATUS_OK)
        unlink(temporary.text);
    close(fd);
    TRY(status);
    revision->progress->written += catalog->files.size + catalog->links.size + sizeof(CatalogHeader);
    return files_sync_folder(folder.text, error);
}

Status revision_publish(Revision *revision, Error *error) {
    TRY(revision_flush(revision, error));
    Catalog copy;
    Status status = catalog_copy(&revision->catalog, &copy, error);
    if (status == STATUS_OK)
        status = replace_catalog(revision, &copy, error);
    catalog_free(&copy);
    revision->changed = status != STATUS_OK;
    return status;
}
