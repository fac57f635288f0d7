#include "content/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

#include "archive/archive.h"
#include "base/file.h"
#include "base/quote.h"
#include "content/members.h"
#include "fs/opener.h"

enum { CHUNK_SIZE = 128 * 1024 };

struct ContentStream {
    Quoted name;
    const Cancel *cancel;
    int fd; // -1 for a member
    MemberReader member;
};

static Status refuse(const ContentStream *stream, const char *reason, Error *error) {
    return error_set(error, STATUS_FAILED, "cannot read %s: %s", stream->name.text, reason);
}

// Looks at a path without opening what is there. 0 or errno.
static int examine(const char *path, struct stat *facts) {
    int fd = file_open_long(path, O_PATH);
    int code = fd < 0 || fstat(fd, facts) != 0 ? errno : 0;
    file_close(&fd);
    return code;
}

int stream_open_regular(const char *path, int *fd) {
    struct stat facts = {0};
    int code = examine(path, &facts);
    if (!code && !S_ISREG(facts.st_mode))
        return S_ISDIR(facts.st_mode) ? EISDIR : OPENER_NOT_REGULAR;
    if (!code && (*fd = file_open_long(path, O_RDONLY | O_NONBLOCK | O_NOCTTY)) < 0)
        code = errno;
    return code;
}

static Status open_regular(ContentStream *stream, const char *path, Error *error) {
    int code = stream_open_regular(path, &stream->fd);
    if (code == EISDIR || code == OPENER_NOT_REGULAR)
        return refuse(stream, code == EISDIR ? "it is a folder" : "it is not a regular file", error);
    return code ? error_system(error, code, "cannot read %s", stream->name.text) : STATUS_OK;
}

static Status request_member(ContentStream *stream, const char *name, const char *charset, bool *found, Error *error) {
    HelperRequest request = {UNPACK_COPY, stream->fd, charset, {name, strlen(name) + 1}, .cancel = stream->cancel};
    TRY(members_request(&stream->member, &request, 1, error));
    return members_next(&stream->member, found, error);
}

// Turns a stream that has an archive open into one of its members. libarchive composes the names of some formats and
// not of others, so a name that is missing is tried in its other Unicode forms.
static Status enter_member(ContentStream *stream, const char *name, const char *charset, Error *error) {
    static utf8proc_uint8_t *(*const forms[])(const utf8proc_uint8_t *) = {utf8proc_NFC, utf8proc_NFD};
    const Buffer *reason = &stream->member.reason;
    bool found = false;
    Status status = request_member(stream, name, charset, &found, error);
    for (size_t i = 0; i < COUNT_OF(forms) && status == STATUS_OK && !found; i++) {
        char *other = (char *)forms[i]((const utf8proc_uint8_t *)name);
        if (other && strcmp(other, name) != 0 && text_equal(buffer_text(reason), text_of(REASON_NO_MEMBER)))
            status = request_member(stream, other, charset, &found, error);
        free(other);
    }
    file_close(&stream->fd);
    TRY(status);
    return found ? STATUS_OK : refuse(stream, buffer_string(&stream->member.reason), error);
}

void stream_append_member_name(Buffer *name, const char *path) {
    size_t start = name->size;
    for (size_t size; *path; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        if (size <= 2 && memcmp(path, "..", size) == 0)
            continue;
        if (name->size > start)
            buffer_append_byte(name, '/');
        buffer_append(name, path, size);
    }
    buffer_append_byte(name, 0);
}

// Opens `path`, of which the first `file_size` bytes name a file, and the rest, if any, a member of it.
static Status open_split(const char *path, size_t file_size, const char *charset, const Cancel *cancel,
                         ContentStream **stream, Error *error) {
    Buffer name = {0};
    stream_append_member_name(&name, path + file_size);
    char *file = strndup(path, file_size);
    Status status = STATUS_OK;
    if (!(*stream = malloc(sizeof **stream)) || !file || name.failed)
        status = error_no_memory(error);
    if (*stream)
        **stream = (ContentStream){.name = quoted(path), .cancel = cancel, .fd = -1};
    if (status == STATUS_OK)
        status = open_regular(*stream, file, error);
    if (status == STATUS_OK && path[file_size])
        status = enter_member(*stream, name.data, charset, error);
    free(file);
    buffer_free(&name);
    if (status != STATUS_OK) {
        stream_close(*stream);
        *stream = NULL;
    }
    return status;
}

// How much of `path` names an archive that the rest lies in, or all of it if it leads through none.
static size_t find_archive(char *path) {
    struct stat facts = {0};
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        size_t size = (size_t)(slash - path);
        if (!archive_has_extension((Text){path, size}))
            continue;
        *slash = 0;
        bool is_archive = examine(path, &facts) == 0 && S_ISREG(facts.st_mode);
        *slash = '/';
        if (is_archive)
            return size;
    }
    return strlen(path);
}

Status stream_split_path(const char *path, size_t *file_size, Error *error) {
    char *copy = strdup(path);
    if (!copy)
        return error_no_memory(error);
    *file_size = find_archive(copy);
    free(copy);
    return STATUS_OK;
}

Status stream_open_path(const char *path, const char *charset, const Cancel *cancel, ContentStream **stream,
                        Error *error) {
    *stream = NULL;
    size_t file_size = 0;
    TRY(stream_split_path(path, &file_size, error));
    return open_split(path, file_size, charset, cancel, stream, error);
}

Status stream_read(ContentStream *stream, void *data, size_t capacity, size_t *size, Error *error) {
    *size = 0;
    TRY(cancel_status(stream->cancel, error));
    if (stream->fd < 0) {
        ContentSource *source = &stream->member.source;
        TRY(source->read(source, data, capacity, size, error));
        return source->failed ? refuse(stream, buffer_string(&stream->member.reason), error) : STATUS_OK;
    }
    ssize_t count = TEMP_FAILURE_RETRY(read(stream->fd, data, capacity));
    if (count < 0)
        return error_system(error, errno, "cannot read %s", stream->name.text);
    *size = (size_t)count;
    return STATUS_OK;
}

Status stream_append(ContentStream *stream, Buffer *out, size_t limit, Error *error) {
    for (size_t size = 1; limit && size; limit -= size) {
        size_t wanted = min_u64(limit, CHUNK_SIZE);
        if (!buffer_reserve(out, wanted))
            return error_no_memory(error);
        TRY(stream_read(stream, out->data + out->size, wanted, &size, error));
        out->size += size;
    }
    return STATUS_OK;
}

Status stream_copy(ContentStream *stream, int fd, const char *name, Error *error) {
    char *chunk = malloc(CHUNK_SIZE);
    Status status = chunk ? STATUS_OK : error_no_memory(error);
    for (size_t size = 1; status == STATUS_OK && size;) {
        status = stream_read(stream, chunk, CHUNK_SIZE, &size, error);
        if (status == STATUS_OK)
            status = file_write_all(fd, chunk, size, name, error);
    }
    free(chunk);
    return status;
}

void stream_close(ContentStream *stream) {
    if (!stream)
        return;
    file_close(&stream->fd);
    members_close(&stream->member);
    free(stream);
}
