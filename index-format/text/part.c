#include "index-format/text/part.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "index-format/checksum.h"

Status part_new_id(uint64_t *id, Error *error) {
    if (getrandom(id, sizeof *id, 0) != sizeof *id)
        return error_system(error, errno, "cannot get a random number");
    return STATUS_OK;
}

void part_end(Buffer *out, size_t start, uint64_t salt) {
    if (!buffer_reserve(out, PART_CHECKSUM_SIZE))
        return;
    uint64_t checksum = checksum_function()(out->data + start, out->size - start) ^ salt;
    buffer_append(out, &checksum, sizeof checksum);
}

void part_append(Buffer *out, Text bytes, uint64_t salt) {
    size_t start = out->size;
    buffer_append_text(out, bytes);
    part_end(out, start, salt);
}

Status part_damaged(const PartFile *file, Error *error) {
    futimens(file->fd, NULL);
    return error_set(error, STATUS_DAMAGED, "the stored text %s is damaged; run `warpfind refresh` to replace it",
                     quoted(file->path).text);
}

static bool checksum_holds(const char *part, size_t size, uint64_t salt) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION // a fuzzer cannot guess checksums, and would reach nothing behind them
    return part || size || salt;
#else
    uint64_t checksum;
    memcpy(&checksum, part + size, sizeof checksum);
    return (checksum_function()(part, size) ^ salt) == checksum;
#endif
}

Status part_read(const PartFile *file, uint64_t offset, uint64_t size, uint64_t salt, Buffer *out, Error *error) {
    out->size = 0;
    if (offset > file->size || size > file->size - offset)
        return part_damaged(file, error);
    size_t whole = size + PART_CHECKSUM_SIZE;
    if (!buffer_reserve(out, whole))
        return error_no_memory(error);
    for (size_t done = 0; done < whole;) {
        ssize_t count = pread(file->fd, out->data + done, whole - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno == EIO)
            return part_damaged(file, error);
        else if (errno != EINTR)
            return error_system(error, errno, "cannot read %s", quoted(file->path).text);
    }
    if (!checksum_holds(out->data, size, salt))
        return part_damaged(file, error);
    out->size = size;
    return STATUS_OK;
}

static Status read_header(const PartFile *file, const char *magic, size_t size, Buffer *bytes, Error *error) {
    TRY(part_read(file, 0, size, 0, bytes, error));
    const PartHeader *header = (const PartHeader *)buffer_text(bytes).data;
    if (memcmp(header->magic, magic, sizeof header->magic) != 0 || header->file_size != file->size)
        return part_damaged(file, error);
    if (header->version != TEXT_FORMAT_VERSION)
        return error_set(error, STATUS_TOO_NEW, "the stored text %s needs a later release of warpfind",
                         quoted(file->path).text);
    return STATUS_OK;
}

Status part_open(PartFile *file, const char *path, const char *magic, void *header, size_t header_size, Error *error) {
    *file = (PartFile){.fd = -1, .path = strdup(path)};
    if (!file->path)
        return error_no_memory(error);
    struct stat facts;
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 || fstat(file->fd, &facts) != 0)
        return error_system(error, errno, "cannot open %s", quoted(path).text);
    file->size = (uint64_t)facts.st_size;
    file->modified = (int64_t)((uint64_t)facts.st_mtim.tv_sec * 1000000000 + (uint64_t)facts.st_mtim.tv_nsec);
    Buffer bytes = {0};
    Status status = read_header(file, magic, header_size, &bytes, error);
    if (status == STATUS_OK)
        memcpy(header, buffer_text(&bytes).data, bytes.size);
    buffer_free(&bytes);
    return status;
}

void part_close(PartFile *file) {
    file_close(&file->fd);
    free(file->path);
    file->path = NULL;
}

Status part_write(int fd, const char *path, const Buffer *pieces, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        TRY(buffer_status(&pieces[i], error));
        TRY(file_write_all(fd, pieces[i].data, pieces[i].size, path, error));
    }
    // EINVAL: the file system has no such call.
    if (fsync(fd) != 0 && errno != EINVAL)
        return error_system(error, errno, "cannot write %s", quoted(path).text);
    return STATUS_OK;
}

Status part_write_file(const char *path, const Buffer *pieces, size_t count, Error *error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_system(error, errno, "cannot create %s", quoted(path).text);
    Status status = part_write(fd, path, pieces, count, error);
    close(fd);
    if (status != STATUS_OK)
        unlink(path);
    return status;
}
