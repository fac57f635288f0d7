#include "import/list_bytes.h"

#include <errno.h>
#include <unistd.h>

static bool is_compressed(Text head) {
    static const Text magics[] = {{"\x1f\x8b", 2}, {"\3757zXZ", 5}, {"\x28\xb5\x2f\xfd", 4}};
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (head.size >= magics[i].size && memcmp(head.data, magics[i].data, magics[i].size) == 0)
            return true;
    // A digit for the block size lies between the two parts of bzip2's.
    return head.size >= 10 && memcmp(head.data, "BZh", 3) == 0 && memcmp(head.data + 4, "1AY&SY", 6) == 0;
}

static Status read_plain(ListBytes *bytes, char *out, size_t size, size_t *count, Error *error) {
    while (*count < size && !bytes->ended) {
        ssize_t got = TEMP_FAILURE_RETRY(read(bytes->fd, out + *count, size - *count));
        if (got < 0)
            return error_system(error, errno, "cannot read %s", bytes->name);
        *count += (size_t)got;
        bytes->ended = got == 0;
    }
    return STATUS_OK;
}

// A pipe cannot be read twice, so the helper gets the bytes that showed the compression.
static Status start(ListBytes *bytes, Error *error) {
    Text head = {bytes->head, 0};
    bytes->started = true;
    TRY(read_plain(bytes, bytes->head, sizeof bytes->head, &head.size, error));
    bytes->compressed = is_compressed(head);
    if (!bytes->compressed) {
        bytes->pending = head;
        return STATUS_OK;
    }
    bytes->ended = false;
    return helper_send(&bytes->helper, &(HelperRequest){UNPACK_DECOMPRESS, bytes->fd, .names = head}, error);
}

static Status read_frame(ListBytes *bytes, Error *error) {
    Frame frame;
    TRY(helper_next(&bytes->helper, &frame, error));
    if (frame.kind == FRAME_DATA) {
        bytes->pending = frame.payload;
        return STATUS_OK;
    }
    uint32_t flags = 0;
    if (frame.kind != FRAME_DONE || frame.payload.size < sizeof flags)
        return helper_reject(&bytes->helper, error);
    memcpy(&flags, frame.payload.data, sizeof flags);
    bytes->ended = true;
    if (!flags)
        return STATUS_OK;
    Buffer reason = {0};
    helper_append_reason(&reason, (Text){frame.payload.data + sizeof flags, frame.payload.size - sizeof flags});
    error_set(error, STATUS_BAD_INPUT, "%s", buffer_string(&reason));
    buffer_free(&reason);
    return STATUS_BAD_INPUT;
}

Status list_bytes_read(ListBytes *bytes, char *out, size_t size, size_t *count, Error *error) {
    *count = 0;
    if (!bytes->started)
        TRY(start(bytes, error));
    for (;;) {
        size_t taken = min_u64(bytes->pending.size, size - *count);
        if (taken) {
            memcpy(out + *count, bytes->pending.data, taken);
            bytes->pending = (Text){bytes->pending.data + taken, bytes->pending.size - taken};
            *count += taken;
        }
        if (!bytes->compressed)
            return read_plain(bytes, out, size, count, error);
        if (*count == size || bytes->ended)
            return STATUS_OK;
        Status status = read_frame(bytes, error);
        if (status != STATUS_OK)
            return error_set(error, status, "cannot decompress %s: %s", bytes->name, error->message);
    }
}

void list_bytes_close(ListBytes *bytes) {
    helper_stop(&bytes->helper);
}
