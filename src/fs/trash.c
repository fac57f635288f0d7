// A trash is a folder with files/NAME and, for each of those, info/NAME.trashinfo, which says where it came from and
// when. Creating the second exclusively is what claims a name among all programs, so it comes first and goes last.
#include "fs/trash.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "base/utf8.h"
#include "fs/move.h"

#define INFO_SUFFIX ".trashinfo"

enum { MAX_STEM_SIZE = NAME_MAX - 32 }; // leaves room for a number and the suffix

static Status append_home_trash(Buffer *out, Error *error) {
    Buffer path = {0};
    Status status = file_append_xdg(&path, XDG_DATA, "Trash", error);
    if (status == STATUS_OK)
        status = file_append_resolved(out, buffer_string(&path), error);
    buffer_free(&path);
    return status;
}

// Anyone may have prepared a name at the top of a shared drive, so a link or another user's folder does not do.
static bool make_own_folder(const char *path) {
    struct stat facts;
    mkdir(path, 0700);
    return lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid();
}

// `top` is empty for the file system at /.
static Status find_drive_trash(const char *top, Buffer *trash, Error *error) {
    struct stat facts;
    buffer_printf(trash, "%s/.Trash", top);
    bool is_offered = lstat(buffer_string(trash), &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_mode & S_ISVTX;
    buffer_printf(trash, "/%u", geteuid());
    TRY(buffer_status(trash, error));
    if (is_offered && make_own_folder(buffer_string(trash)))
        return STATUS_OK;
    trash->size = 0;
    buffer_printf(trash, "%s/.Trash-%u", top, geteuid());
    if (make_own_folder(buffer_string(trash)))
        return STATUS_OK;
    return error_set(error, STATUS_FAILED, "this drive has no trash, since %s cannot be made a folder of yours",
                     quoted(buffer_string(trash)).text);
}

// Also gives how much of the start of `path` that trash's records leave out: a drive may be mounted elsewhere next
// time.
static Status find_trash(const MountTable *mounts, const char *path, Buffer *trash, size_t *omitted, Error *error) {
    TRY(append_home_trash(trash, error));
    const Mount *mount = mounts_holding(mounts, path);
    *omitted = 0;
    if (!mount || mount == mounts_holding(mounts, buffer_string(trash)))
        return STATUS_OK;
    if (strcmp(mount->path, path) == 0)
        return error_set(error, STATUS_FAILED, "%s is a whole drive", quoted(path).text);
    const char *top = strcmp(mount->path, "/") == 0 ? "" : mount->path;
    *omitted = strlen(top) + 1;
    trash->size = 0;
    return find_drive_trash(top, trash, error);
}

static void append_record(Buffer *out, const char *path) {
    buffer_append_string(out, "[Trash Info]\nPath=");
    for (const uint8_t *at = (const uint8_t *)path; *at; at++) {
        bool is_plain = ascii_is_digit(*at) || (uint8_t)(ascii_fold(*at) - 'a') < 26 || strchr("/-._~", *at);
        buffer_printf(out, is_plain ? "%c" : "%%%02X", *at);
    }
    char date[32] = "";
    struct tm local;
    if (localtime_r(&(time_t){time(NULL)}, &local))
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", &local);
    buffer_printf(out, "\nDeletionDate=%s\n", date);
}

// The path of the record for a file in a trash.
static void append_record_path(Buffer *out, const char *trashed) {
    const char *name = strrchr(trashed, '/');
    buffer_append(out, trashed, (size_t)(name - trashed) - strlen("files"));
    buffer_printf(out, "info%s" INFO_SUFFIX, name);
}

static Status write_record(const char *file, Text record, Error *error) {
    int fd = file_open_long(file, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return error_system(error, errno, "cannot create %s", quoted(file).text);
    Status status = file_write_all(fd, record.data, record.size, file, error);
    if (close(fd) != 0 && status == STATUS_OK)
        status = error_system(error, errno, "cannot write %s", quoted(file).text);
    if (status != STATUS_OK)
        unlink(file);
    return status;
}

// The error's `system` is EEXIST if the name is taken.
static Status put_as(const char *path, const char *trashed, Text record, Error *error) {
    Buffer file = {0};
    append_record_path(&file, trashed);
    Status status = file.failed ? error_no_memory(error) : file_make_parents(buffer_string(&file), error);
    if (status == STATUS_OK)
        status = write_record(buffer_string(&file), record, error);
    if (status == STATUS_OK && (status = move_file(path, trashed, error)) != STATUS_OK)
        unlink(buffer_string(&file));
    buffer_free(&file);
    return status;
}

// Appends the first free name to `trashed`, which is the trash's folder.
static Status put_in(Buffer *trashed, const char *path, Text record, Error *error) {
    Text stem = text_of(strrchr(path, '/') + 1);
    while (stem.size > MAX_STEM_SIZE || (stem.size > MAX_STEM_SIZE - 3 && (stem.data[stem.size] & 0xc0) == 0x80))
        stem.size--;
    buffer_append_string(trashed, "/files/");
    buffer_append_text(trashed, stem);
    TRY(buffer_status(trashed, error));
    TRY(file_make_parents(buffer_string(trashed), error));
    size_t stem_end = trashed->size;
    for (unsigned number = 2;; number++) {
        Status status = put_as(path, buffer_string(trashed), record, error);
        if (status == STATUS_OK || error->system != EEXIST)
            return status;
        trashed->size = stem_end;
        buffer_printf(trashed, ".%u", number);
        TRY(buffer_status(trashed, error));
    }
}

Status trash_put(const MountTable *mounts, const char *path, char **trashed, Error *error) {
    Buffer trash = {0};
    Buffer record = {0};
    size_t omitted;
    Status status = find_trash(mounts, path, &trash, &omitted, error);
    if (status != STATUS_OK)
        goto done;
    append_record(&record, path + omitted);
    if (file_is_within(path, buffer_string(&trash)))
        status = error_set(error, STATUS_FAILED, "%s is in the trash already", quoted(strrchr(path, '/') + 1).text);
    else if (file_is_within(buffer_string(&trash), path))
        status = error_set(error, STATUS_FAILED, "%s holds the trash", quoted(path).text);
    else
        status = record.failed ? error_no_memory(error) : put_in(&trash, path, buffer_text(&record), error);
    if (status == STATUS_OK)
        *trashed = buffer_take(&trash);
done:
    buffer_free(&trash);
    buffer_free(&record);
    return status;
}

Status trash_restore(const char *trashed, const char *path, Error *error) {
    Buffer file = {0};
    append_record_path(&file, trashed);
    Status status = file.failed ? error_no_memory(error) : move_file(trashed, path, error);
    if (status == STATUS_OK)
        unlink(buffer_string(&file));
    buffer_free(&file);
    return status;
}
