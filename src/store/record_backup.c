// The file is the record as metadata, followed by its checksum.
#include "store/record_backup.h"

#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/quote.h"
#include "store/files.h"

static Status replace_file(const char *store, const char *path, Text contents, Error *error) {
    FilePath temporary;
    int fd = -1;
    TRY(files_create_temporary(store, &temporary, &fd, error));
    Status status = file_write_all(fd, contents.data, contents.size, temporary.text, error);
    if (status == STATUS_OK)
        status = files_sync(fd, temporary.text, error);
    if (status == STATUS_OK)
        status = files_rename(temporary.text, path, error);
    if (status != STATUS_OK)
        unlink(temporary.text);
    file_close(&fd);
    return status;
}

Status record_backup_write(const char *store, const char *id, const RootRecord *record, Error *error) {
    RootRecord lasting = *record;
    lasting.generation = 0;
    Buffer wanted = {0};
    root_append_metadata(&wanted, &lasting);
    uint64_t checksum = XXH3_64bits(wanted.data, wanted.size);
    buffer_append(&wanted, &checksum, sizeof checksum);

    FilePath path = files_root_path(store, id, FILE_RECORD_BACKUP);
    Buffer found = {0};
    bool current =
        file_read(path.text, &found, error) == STATUS_OK && text_equal(buffer_text(&found), buffer_text(&wanted));
    Status status = buffer_status(&wanted, error);
    if (status == STATUS_OK && !current)
        status = replace_file(store, path.text, buffer_text(&wanted), error);
    buffer_free(&found);
    buffer_free(&wanted);
    return status;
}

static bool has_right_checksum(Text contents) {
    uint64_t checksum = 0;
    if (contents.size < sizeof checksum)
        return false;
    memcpy(&checksum, contents.data + contents.size - sizeof checksum, sizeof checksum);
    return checksum == XXH3_64bits(contents.data, contents.size - sizeof checksum);
}

Status record_backup_read(const char *store, const char *id, RootRecord *record, Error *error) {
    FilePath path = files_root_path(store, id, FILE_RECORD_BACKUP);
    Buffer contents = {0};
    root_free(record);
    Status status = file_read(path.text, &contents, error);
    if (status == STATUS_OK && has_right_checksum(buffer_text(&contents)))
        status = root_parse((Text){contents.data, contents.size - sizeof(uint64_t)}, record, error);
    if (status == STATUS_OK && !record->path && !record->name)
        status = error_set(error, STATUS_DAMAGED, "%s is damaged; `warpfind refresh` or a new import writes it again",
                           quoted(path.text).text);
    buffer_free(&contents);
    return status;
}
