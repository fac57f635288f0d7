// A compressed stream that is no archive, such as a list of files on its way through a pipe.
#include <archive.h>
#include <errno.h>
#include <unistd.h>

#include "archive/unpack/actions.h"

enum { BLOCK_SIZE = 64 * 1024 };

typedef struct {
    int fd;
    Text head; // until it has been handed over
    char block[BLOCK_SIZE];
} CompressedInput;

static la_ssize_t read_input(struct archive *archive, void *context, const void **data) {
    CompressedInput *input = context;
    Text head = input->head;
    input->head.size = 0;
    *data = head.size ? head.data : input->block;
    ssize_t size = head.size ? (ssize_t)head.size : TEMP_FAILURE_RETRY(read(input->fd, input->block, BLOCK_SIZE));
    if (size < 0)
        archive_set_error(archive, errno, "%s", strerror(errno));
    return size;
}

// Gives 0 at the end of the data, and less after a failure.
static la_ssize_t send_data(struct archive *archive, CompressedInput *input, HelperChannel *channel) {
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    struct archive_entry *entry = NULL;
    if (archive_read_open(archive, input, NULL, read_input, NULL) != ARCHIVE_OK ||
        archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
        return -1;
    int opened = archive_read_next_header(archive, &entry);
    if (opened != ARCHIVE_OK)
        return opened == ARCHIVE_EOF ? 0 : -1;
    char block[BLOCK_SIZE];
    la_ssize_t size = 0;
    while (channel_tick(channel) && (size = archive_read_data(archive, block, sizeof block)) > 0)
        channel_send_data(channel, (Text){block, (size_t)size});
    return size;
}

void action_decompress(const UnpackJob *job, Text head) {
    CompressedInput input = {job->fd, head};
    struct archive *archive = archive_read_new();
    if (!archive) {
        channel_send_done(job->channel, ENTRY_UNREADABLE, REASON_NO_MEMORY);
        return;
    }
    bool whole = send_data(archive, &input, job->channel) == 0;
    const char *reason = archive_error_string(archive);
    channel_send_done(job->channel, whole ? 0 : ENTRY_PARTIAL, reason ? reason : "it is damaged");
    archive_read_free(archive);
}
