#include "text/summary.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/quote.h"
#include "index-format/id_range.h"
#include "index-format/path.h"
#include "index-format/text/segment.h"
#include "store/text_folder.h"
#include "text/known.h"

static Status add_layer(KnownFiles *known, const Snapshot *snapshot, const IdRange *hidden, size_t hidden_count,
                        TextSummary *summary, Error *error) {
    Catalog catalog;
    PathBuilder paths = {0};
    Status status = known_make_catalog(known, snapshot, &catalog, error);
    for (size_t i = 0; status == STATUS_OK && i < catalog_file_count(&catalog); i++) {
        const CatalogFile *file = &catalog_files(&catalog)[i];
        if (id_range_holds(hidden, (uint32_t)hidden_count, file->entry))
            continue;
        summary->files += file->text < TEXT_UNREAD;
        summary->unread += file->text == TEXT_UNREAD;
        if (file->problem == NO_ID)
            continue;
        const char *reason = catalog.problems.data + file->problem;
        buffer_append_text(&summary->problems, path_build(&paths, snapshot, file->entry));
        buffer_append_byte(&summary->problems, 0);
        buffer_append(&summary->problems, reason, strlen(reason) + 1);
        summary->problem_count++;
        status = path_status(&paths, error);
    }
    path_free(&paths);
    catalog_free(&catalog);
    return status == STATUS_OK ? snapshot_status(snapshot, error) : status;
}

static Status learn(KnownFiles *known, const char *store, const char *id, Error *error) {
    TRY(known_add(known, text_folder_catalog(store, id, false).text, error));
    return known_add(known, text_folder_catalog(store, id, true).text, error);
}

static uint64_t size_of_file(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? (uint64_t)facts.st_size : 0;
}

static Status summarise(KnownFiles *known, const char *store, const char *id, const Snapshot *snapshot,
                        const Snapshot *overlay, TextSummary *summary, Error *error) {
    TRY(learn(known, store, id, error));
    summary->disk_size = size_of_file(text_folder_catalog(store, id, false).text) +
                         size_of_file(text_folder_catalog(store, id, true).text);
    for (uint32_t i = 0; i < catalog_segment_count(&known->all); i++) {
        const CatalogSegment *segment = &catalog_segments(&known->all)[i];
        summary->size += segment->size;
        summary->disk_size += size_of_file(segment_path(text_folder_path(store, id).text, segment->id).text);
    }
    size_t hidden_count = 0;
    const IdRange *hidden = overlay ? snapshot_hidden(overlay, &hidden_count) : NULL;
    TRY(add_layer(known, snapshot, hidden, hidden_count, summary, error));
    if (overlay)
        TRY(add_layer(known, overlay, NULL, 0, summary, error));
    return buffer_status(&summary->problems, error);
}

Status text_summary_add(StoreStatus *found, Error *error) {
    for (RootStatus *root = found->roots; root < found->roots + found->root_count; root++) {
        const KnownRoot *stored = root->known;
        if (!stored->snapshot || !root->notes || !stored->record.options.text)
            continue;
        if (!(root->text = calloc(1, sizeof *root->text)))
            return error_no_memory(error);
        KnownFiles known = {0};
        Status status =
            summarise(&known, found->store, stored->id, stored->snapshot, stored->overlay, root->text, error);
        known_free(&known);
        if (status == STATUS_NO_MEMORY || (status != STATUS_OK && !(root->text->failure = strdup(error->message))))
            return error_no_memory(error);
    }
    return STATUS_OK;
}

void text_summary_free(StoreStatus *found) {
    for (RootStatus *root = found->roots; root < found->roots + found->root_count; root++) {
        if (root->text) {
            buffer_free(&root->text->problems);
            free(root->text->failure);
        }
        free(root->text);
        root->text = NULL;
    }
}

bool text_summary_next_problem(const TextSummary *summary, size_t *position, const char **path, const char **reason) {
    if (*position >= summary->problems.size)
        return false;
    *path = summary->problems.data + *position;
    *reason = *path + strlen(*path) + 1;
    *position += strlen(*path) + strlen(*reason) + 2;
    return true;
}

static Status verify_links(const char *path, Error *error) {
    Catalog catalog;
    Status status = catalog_read(path, CATALOG_LINKS, &catalog, error);
    catalog_free(&catalog);
    return status == STATUS_NOT_FOUND ? STATUS_OK : status;
}

static Status verify(KnownFiles *known, const char *store, const char *id, Error *error) {
    FilePath folder = text_folder_path(store, id);
    uint64_t stamp = text_folder_stamp(store, id);
    TRY(learn(known, store, id, error));
    TRY(verify_links(text_folder_catalog(store, id, false).text, error));
    TRY(verify_links(text_folder_catalog(store, id, true).text, error));
    for (uint32_t i = 0; i < catalog_segment_count(&known->all); i++) {
        Segment *segment = NULL;
        Status status = segment_open(folder.text, catalog_segments(&known->all)[i].id, &segment, error);
        if (status == STATUS_OK)
            status = segment_verify(segment, error);
        segment_close(segment);
        if (status != STATUS_NOT_FOUND)
            TRY(status);
        else if (stamp == text_folder_stamp(store, id)) // or else an update has just replaced it
            return error_set(error, STATUS_DAMAGED,
                             "some of the stored text %s is missing; run `warpfind refresh` to replace it",
                             quoted(folder.text).text);
    }
    return STATUS_OK;
}

Status text_summary_verify(const char *store, Buffer *problems, VerifyTotals *totals, Error *error) {
    FileList list = {0};
    Status status = files_list(store, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        KnownFiles known = {0};
        if (list.files[i].kind == FILE_SNAPSHOT && verify(&known, store, list.files[i].id, error) != STATUS_OK) {
            buffer_printf(problems, "%s\n", error->message);
            totals->problems++;
        }
        known_free(&known);
    }
    free(list.files);
    return status == STATUS_OK ? buffer_status(problems, error) : status;
}
