#include "watch/fold.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "base/quote.h"
#include "builder/rebuild.h"

enum {
    // An overlay is folded in at 1/FOLD_SHARE of its base, within these bounds. The least leaves room for 10,000
    // scattered changes with the folders above them. The most takes about 0.1 s to write.
    FOLD_SHARE = 32,
    FOLD_LEAST = 1 << 16,
    FOLD_MOST = 1 << 17,
    HIDDEN_A_ENTRY = 8, // hidden entries cost a query far less than an overlay's do
    // It is also folded in once writing it over and over has cost several times what a fold does.
    WORN_ENTRIES = 2000,
    WORN_BYTES = 1 << 30,
    WORN_FOLDS = 8,
};

bool fold_is_worthwhile(const Snapshot *base, const Snapshot *overlay, uint64_t written, uint64_t fold_at) {
    uint64_t size = overlay->header.entries;
    if (fold_at)
        return size >= fold_at;
    if (size >= WORN_ENTRIES && written >= max_u64(WORN_BYTES, WORN_FOLDS * base->header.file_size))
        return true;
    size_t count = 0;
    uint64_t hidden = 0;
    const IdRange *ranges = snapshot_hidden(overlay, &count);
    for (size_t i = 0; i < count; i++)
        hidden += ranges[i].end - ranges[i].first;
    return size + hidden / HIDDEN_A_ENTRY >= max_u64(FOLD_LEAST, min_u64(base->header.entries / FOLD_SHARE, FOLD_MOST));
}

static Status write_fold(void *context, const Cancel *cancel, Error *error) {
    Fold *fold = context;
    SnapshotOutput output = publish_output(fold->publication, fold->pool, cancel);
    TRY(rebuild_write(fold->base, fold->overlay, &output, error));
    // Publishing syncs the file too, but changes wait meanwhile.
    int fd = fdatasync(output.fd) == 0 ? fcntl(output.fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (fd < 0)
        return error_system(error, errno, "cannot write %s", quoted(output.file).text);
    return snapshot_open_fd(fd, fold->base->file, &fold->result, error);
}

Status fold_start(Fold *fold, const char *store, const Snapshot *base, const Snapshot *overlay, Pool *pool, int wake,
                  Error *error) {
    TRY(publish_begin(store, &fold->publication, error));
    fold->base = snapshot_retain(base);
    fold->overlay = snapshot_retain(overlay);
    fold->pool = pool;
    job_start(&fold->job, write_fold, fold, wake);
    return STATUS_OK;
}

Status fold_result(Fold *fold, const Snapshot **result, Error *error) {
    TRY(job_end(&fold->job, error));
    *result = fold->result;
    return STATUS_OK;
}

Status fold_publish(const Fold *fold, const char *id, Error *error) {
    return publish_fold(fold->publication, id, &fold->base->header.id, error);
}

void fold_end(Fold *fold) {
    if (!fold->publication)
        return;
    Error ignored;
    job_end(&fold->job, &ignored);
    malloc_trim(0); // the builder took far more than the watch needs between folds
    publish_end(fold->publication);
    snapshot_close(fold->base);
    snapshot_close(fold->overlay);
    snapshot_close(fold->result);
    *fold = (Fold){0};
}
