// The file is the record as metadata, followed by its checksum.
#include "store/record_backup.h"

#include "base/file.h"
#include "base/quote.h"
#include "store/files.h"

Status record_backup_write(const char *store, const char *id, const RootRecord *record, Error *error) {
    RootRecord lasting = *record;
    lasting.generation = 0;
    Buffer wanted = {0};
    root_append_metadata(&wanted, &lasting);
    files_seal(&wanted);

    FilePath path = files_root_path(store, id, FILE_RECORD_BACKUP);
    Buffer found = {0};
    bool current =
        file_read(path.text, &found, error) == STATUS_OK && text_equal(buffer_text(&found), buffer_text(&wanted));
    Status status = buffer_status(&wanted, error);
    if (status == STATUS_OK && !current)
        status = files_replace(store, path.text, buffer_text(&wanted), error);
    buffer_free(&found);
    buffer_free(&wanted);
    return status;
}

Status record_backup_read(const char *store, const char *id, RootRecord *record, Error *error) {
    FilePath path = files_root_path(store, id, FILE_RECORD_BACKUP);
    Buffer contents = {0};
    root_free(record);
    Status status = file_read(path.text, &contents, error);
    Text metadata = buffer_text(&contents);
    if (status == STATUS_OK && files_unseal(&metadata))
        status = root_parse(metadata, record, error);
    if (status == STATUS_OK && !record->path && !record->name)
        status = error_set(error, STATUS_DAMAGED, "%s is damaged; `warpfind refresh` or a new import writes it again",
                           quoted(path.text).text);
    buffer_free(&contents);
    return status;
}
