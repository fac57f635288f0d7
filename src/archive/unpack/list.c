#include "archive/unpack/actions.h"
#include "archive/unpack/diagnosis.h"

// Passing over a member this large may take long, so what is queued is sent first, and survives a time limit.
enum { SLOW_MEMBER = 4 * 1024 * 1024 };

// A zip that is read as a stream tells a member's size only after its bytes.
static int64_t measure(UnpackReader *reader) {
    uint64_t size = 0;
    for (Text piece; (piece = reader_piece(reader, UINT64_MAX)).size;)
        size += piece.size;
    return reader->data_failure.text[0] ? VALUE_UNKNOWN : (int64_t)size;
}

static void send_member(HelperChannel *channel, UnpackReader *reader, uint32_t flags) {
    UnpackMember member = {.facts = reader->facts, .name_size = reader->name.size};
    member.facts.value[COLUMN_FLAGS] |= flags;
    buffer_append_text(&reader->name, buffer_text(&reader->target));
    channel_send(channel, FRAME_MEMBER, (Text){(const char *)&member, sizeof member}, buffer_text(&reader->name));
    reader->name.size = member.name_size;
    if (member.facts.value[COLUMN_SIZE] >= SLOW_MEMBER)
        channel_flush(channel);
}

static void list_archive(const UnpackJob *job, UnpackReader *outer, Text name) {
    UnpackReader reader;
    reader_open(&reader, job, outer);
    while (reader_next(&reader)) {
        if (!reader_is_at_archive(&reader)) {
            if (reader_has_data(&reader) && reader.facts.value[COLUMN_SIZE] == VALUE_UNKNOWN)
                reader.facts.value[COLUMN_SIZE] = measure(&reader);
            send_member(job->channel, &reader, 0);
            continue;
        }
        send_member(job->channel, &reader, ENTRY_ARCHIVE);
        if (reader.level < UNPACK_MAX_NESTING)
            list_archive(job, &reader, buffer_text(&reader.name));
        else
            channel_send_done(job->channel, ENTRY_PARTIAL,
                              "it lies past the limit of 2 levels of archives in archives");
    }
    diagnosis_explain(&reader, name);
    channel_send_done(job->channel, reader.flags, reader.reason.text);
    reader_close(&reader);
}

void action_list(const UnpackJob *job, Text name) {
    list_archive(job, NULL, name);
}
