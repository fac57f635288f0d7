#include "text/extractor.h"

#include <errno.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/quote.h"
#include "base/text.h"
#include "text/document_format.h"

enum {
    FIRST_READ = 64 << 10,
    // For a file on a server that has stopped answering. The helper has its own limit on processor time.
    MAX_MILLISECONDS = 10 * 60 * 1000,
};

static void note_system_problem(Document *document, int code) {
    document_note(document, "%s", strerror(code));
    document->retry = true;
}

Status extractor_open(Extractor *extractor, Text path, struct stat *facts, int *fd, Document *document, Error *error) {
    document_reset(document);
    int code = opener_open(&extractor->opener, path, facts, fd);
    if (opener_is_exhausted(code))
        return error_system(error, code, "cannot open %s", quoted_text(path).text);
    if (code && code != OPENER_NOT_REGULAR)
        note_system_problem(document, code);
    return STATUS_OK;
}

// Reads on until `raw` has `limit` bytes or the file ends. Gives 0 or errno.
static int read_up_to(int fd, Buffer *raw, size_t limit) {
    while (raw->size < limit) {
        size_t step = min_u64(max_u64(raw->size, FIRST_READ), limit - raw->size);
        if (!buffer_reserve(raw, step))
            return ENOMEM;
        ssize_t count = pread(fd, raw->data + raw->size, step, (off_t)raw->size);
        if (count == 0 || (count < 0 && errno != EINTR))
            return count ? errno : 0;
        raw->size += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

// `flags` are those of FRAME_DONE.
static Status receive_text(Extractor *extractor, Document *document, uint32_t *flags, Error *error) {
    Helper *helper = &extractor->helper;
    Frame frame;
    do {
        TRY(helper_next(helper, &frame, error));
        if (frame.kind == FRAME_DATA)
            buffer_append_text(&extractor->raw, frame.payload);
    } while (frame.kind == FRAME_DATA && extractor->raw.size <= DOCUMENT_MAX_TEXT);
    if (frame.kind != FRAME_DONE)
        return helper_reject(helper, error);
    memcpy(flags, frame.payload.data, sizeof *flags);
    helper_append_reason(&document->problem,
                         (Text){frame.payload.data + sizeof *flags, frame.payload.size - sizeof *flags});
    helper_finish(helper);
    return buffer_status(&extractor->raw, error);
}

static Status ask_helper(Extractor *extractor, Text name, int fd, Document *document, Error *error) {
    HelperRequest request = {.action = UNPACK_TEXT,
                             .fd = fd,
                             .names = name,
                             .max_milliseconds = MAX_MILLISECONDS,
                             .cancel = extractor->cancel};
    TRY(helper_send(&extractor->helper, &request, error));
    uint32_t flags = 0;
    extractor->raw.size = 0;
    Status status = receive_text(extractor, document, &flags, error);
    if (status == STATUS_BAD_INPUT) {
        document_note(document, "%s", error->message);
        document->retry = helper_failed_by_chance(error->message);
        return STATUS_OK;
    }
    TRY(status);
    document->paged = flags & EXTRACTED_PAGED;
    document->retry = flags & EXTRACTED_RETRY;
    return document_set_text(document, buffer_text(&extractor->raw), flags & EXTRACTED_CUT, error);
}

// Drops a byte order mark, and of a text that was cut, the last character. False for anything but UTF-8.
static bool take_utf8(Text *text, bool cut) {
    size_t mark_size;
    const char *encoding = encoding_detect(*text, &mark_size);
    if (encoding && strcmp(encoding, "UTF-8") != 0)
        return false;
    *text = (Text){text->data + mark_size, text->size - mark_size};
    for (bool inside = cut; inside && text->size;)
        inside = ((uint8_t)text->data[--text->size] & 0xc0) == 0x80;
    return encoding || text_is_utf8(*text);
}

Status extractor_read(Extractor *extractor, Text path, int fd, Document *document, Error *error) {
    document_reset(document);
    const char *slash = memrchr(path.data, '/', path.size);
    Text name = slash ? (Text){slash + 1, (size_t)(path.data + path.size - slash - 1)} : path;
    Buffer *raw = &extractor->raw;
    raw->size = 0;
    int code = read_up_to(fd, raw, DOCUMENT_HEAD_SIZE);
    DocumentFormat format = document_format(name, buffer_text(raw));
    if (!code && format == DOCUMENT_PLAIN && raw->size == DOCUMENT_HEAD_SIZE)
        code = read_up_to(fd, raw, DOCUMENT_MAX_TEXT + 1);
    TRY(buffer_status(raw, error));
    if (code)
        note_system_problem(document, code);
    if (code || format == DOCUMENT_BINARY)
        return STATUS_OK;
    Text text = buffer_text(raw);
    bool cut = text.size > DOCUMENT_MAX_TEXT;
    if (format == DOCUMENT_PLAIN && take_utf8(&text, cut))
        return document_set_text(document, text, cut, error);
    return ask_helper(extractor, name, fd, document, error);
}

Status extractor_read_path(Extractor *extractor, Text path, Document *document, Error *error) {
    struct stat facts;
    int fd = -1;
    TRY(extractor_open(extractor, path, &facts, &fd, document, error));
    if (fd < 0)
        return STATUS_OK;
    Status status = extractor_read(extractor, path, fd, document, error);
    close(fd);
    return status;
}

void extractor_close(Extractor *extractor) {
    opener_close(&extractor->opener);
    helper_stop(&extractor->helper);
    buffer_free(&extractor->raw);
}
