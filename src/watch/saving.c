#include "watch/saving.h"

#include "store/publish.h"

enum {
    BYTES_AN_HOUR = 16 << 20,
    FIXED_COST = 128 << 10, // of a synced file and a rename: the file system's journal and metadata
    HOUR_MS = 3600 * 1000,
    // What the first overlay finds already waited for, so that a small one is saved at once.
    HEAD_START_MS = 60 * 1000,
};

int64_t saving_due(const Watching *watching, const Snapshot *overlay) {
    uint64_t cost = FIXED_COST + max_u64(overlay->header.file_size, watching->saved_size);
    int64_t due = watching->saved_at + (int64_t)(cost * HOUR_MS / BYTES_AN_HOUR);
    return watching->saved_size ? due : due - HEAD_START_MS;
}

Status saving_save(Watching *watching, const char *id, const Snapshot *overlay, Error *error) {
    watching->saved_at = watching_now();
    watching->saved_size = overlay->header.file_size;
    Publication *publication = NULL;
    TRY(publish_begin(watching->options.store, &publication, error));
    Status status = publish_write_copy(publication, overlay, error);
    if (status == STATUS_OK)
        status = publish_overlay(publication, id, error);
    publish_end(publication);
    return status;
}
