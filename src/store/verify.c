#include "store/verify.h"

#include <stdlib.h>

#include "store/advice.h"
#include "store/files.h"
#include "store/history.h"
#include "store/outcome.h"
#include "store/record_backup.h"

static Status verify_snapshot(const char *store, const StoreFile *file, Pool *pool, VerifyTotals *totals,
                              Error *error) {
    Snapshot *snapshot = NULL;
    FilePath path = files_path_of(store, file);
    Status status = file->kind == FILE_HISTORY ? snapshot_open(path.text, &snapshot, error)
                                               : files_open_snapshot(store, file->id, file->kind, &snapshot, error);
    totals->snapshots += status != STATUS_NOT_FOUND;
    if (status == STATUS_OK) {
        totals->bytes += snapshot->header.file_size;
        status = files_check_kind(snapshot, file->kind, error);
    }
    if (status == STATUS_OK)
        status = snapshot_verify(snapshot, pool, error);
    snapshot_close(snapshot);
    if (file->kind == FILE_HISTORY)
        return history_explain(path.text, status, error);
    if (status != STATUS_OK)
        advice_correct_damage(store, file->id, error);
    return status;
}

static Status verify_record_backup(const char *store, const StoreFile *file, Error *error) {
    RootRecord record = {0};
    Status status = record_backup_read(store, file->id, &record, error);
    root_free(&record);
    return status;
}

static Status verify_file(const char *store, const StoreFile *file, Pool *pool, VerifyTotals *totals, Error *error) {
    if (file->kind == FILE_OUTCOME)
        return outcome_read(store, file->id, &(Outcome){0}, error);
    return file->kind == FILE_RECORD_BACKUP ? verify_record_backup(store, file, error)
                                            : verify_snapshot(store, file, pool, totals, error);
}

Status verify_store(const char *store, Pool *pool, Buffer *problems, VerifyTotals *totals, Error *error) {
    *totals = (VerifyTotals){0};
    FileList list = {0};
    Status status = files_list(store, &list, error);
    if (status == STATUS_OK)
        status = files_list_history(store, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        const StoreFile *file = &list.files[i];
        if (file->kind == FILE_TEMPORARY || file->kind == FILE_CHECKPOINT || !files_has(&list, file->id, FILE_SNAPSHOT))
            continue;
        Status found = verify_file(store, file, pool, totals, error);
        if (found == STATUS_NO_MEMORY) {
            status = found;
        } else if (found != STATUS_OK && found != STATUS_NOT_FOUND) { // else it was removed since the listing
            buffer_printf(problems, "%s\n", error->message);
            totals->problems++;
        }
    }
    free(list.files);
    return status == STATUS_OK ? buffer_status(problems, error) : status;
}
