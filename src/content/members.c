#include "content/members.h"

#include <stdlib.h>

#include "archive/archive.h"

// Far below what bzip2, the slowest of the compressions, reads.
enum { SLOWEST_BYTES_A_MILLISECOND = 250 };

uint32_t members_archive(const Snapshot *snapshot, uint32_t entry) {
    uint32_t parent = entry_parent(snapshot, entry);
    while (parent != NO_ID && (entry_flags(snapshot, entry) & ENTRY_MEMBER)) {
        Folder folder = folder_get(snapshot, parent);
        entry = folder.entry;
        parent = folder.parent;
    }
    return entry;
}

const char *members_charset(const Snapshot *snapshot) {
    return snapshot_metadata(snapshot, ARCHIVE_CHARSET_KEY, 0);
}

void members_append_name(Buffer *names, Text path, size_t archive_size) {
    if (path.size > archive_size)
        buffer_append(names, path.data + archive_size + 1, path.size - archive_size - 1);
    buffer_append_byte(names, 0);
}

uint32_t members_search_milliseconds(uint64_t size) {
    return (uint32_t)min_u64((uint64_t)ARCHIVE_MAX_SECONDS * 1000 + size / SLOWEST_BYTES_A_MILLISECOND, UINT32_MAX);
}

// Takes the archive's own faults as the end of its members, and passes other failures on.
static Status end_early(MemberReader *reader, Status status, Error *error) {
    reader->inside = false;
    reader->source.failed = true;
    if (status != STATUS_BAD_INPUT)
        return status;
    buffer_append_string(&reader->reason, error->message);
    return STATUS_OK;
}

// Makes `unread` the next piece of the present member, or leaves the member.
static Status next_piece(MemberReader *reader, Error *error) {
    Frame frame;
    reader->unread.size = 0;
    Status status = helper_next(&reader->helper, &frame, error);
    if (status == STATUS_OK && frame.kind != FRAME_DATA && frame.kind != FRAME_END)
        status = helper_reject(&reader->helper, error);
    if (status != STATUS_OK)
        return end_early(reader, status, error);
    if (frame.kind == FRAME_DATA) {
        reader->unread = frame.payload;
        return STATUS_OK;
    }
    reader->inside = false;
    reader->source.failed = frame.payload.size > 0;
    helper_append_reason(&reader->reason, frame.payload);
    return STATUS_OK;
}

static Status read_member(ContentSource *source, char *data, size_t capacity, size_t *size, Error *error) {
    MemberReader *reader = (MemberReader *)source;
    *size = 0;
    while (reader->inside && reader->unread.size == 0)
        TRY(next_piece(reader, error));
    if (reader->inside) {
        *size = min_u64(capacity, reader->unread.size);
        memcpy(data, reader->unread.data, *size);
        reader->unread = (Text){reader->unread.data + *size, reader->unread.size - *size};
    }
    return STATUS_OK;
}

Status members_request(MemberReader *reader, const HelperRequest *request, size_t name_count, Error *error) {
    reader->name_count = name_count;
    reader->inside = false;
    return helper_send(&reader->helper, request, error);
}

static Status begin_member(MemberReader *reader, Frame frame, Error *error) {
    size_t count = frame.payload.size / sizeof *reader->indexes;
    if (frame.kind != FRAME_BEGIN || count == 0)
        return helper_reject(&reader->helper, error);
    if (!ARRAY_RESERVE(reader->indexes, reader->index_capacity, count))
        return error_no_memory(error);
    memcpy(reader->indexes, frame.payload.data, count * sizeof *reader->indexes);
    for (size_t i = 0; i < count; i++) {
        if (reader->indexes[i] >= reader->name_count)
            return helper_reject(&reader->helper, error);
    }
    reader->index_count = count;
    reader->inside = true;
    reader->unread.size = 0;
    reader->source = (ContentSource){.read = read_member};
    return STATUS_OK;
}

Status members_next(MemberReader *reader, bool *more, Error *error) {
    *more = false;
    while (reader->inside)
        TRY(next_piece(reader, error));
    if (!reader->helper.busy)
        return STATUS_OK;
    reader->reason.size = 0;
    Frame frame;
    Status status = helper_next(&reader->helper, &frame, error);
    if (status == STATUS_OK && frame.kind == FRAME_DONE) {
        helper_finish(&reader->helper);
        helper_append_reason(&reader->reason,
                             (Text){frame.payload.data + sizeof(uint32_t), frame.payload.size - sizeof(uint32_t)});
        return STATUS_OK;
    }
    if (status == STATUS_OK)
        status = begin_member(reader, frame, error);
    *more = status == STATUS_OK;
    return *more ? STATUS_OK : end_early(reader, status, error);
}

void members_close(MemberReader *reader) {
    helper_stop(&reader->helper);
    buffer_free(&reader->reason);
    free(reader->indexes);
    *reader = (MemberReader){0};
}
