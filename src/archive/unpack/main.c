// The helper that reads archives for warpfind. See archive/archive_protocol.h.
#include <stdlib.h>

#include "archive/unpack/actions.h"
#include "archive/unpack/confine.h"
#include "base/file.h"

static void answer(HelperChannel *channel, const UnpackRequest *request, int fd, Text names) {
    UnpackJob job = {.channel = channel, .fd = fd};
    if (request->charset[0]) {
        job.charset = iconv_open("UTF-8", request->charset);
        job.has_charset = (intptr_t)job.charset != -1;
    }
    if (request->action == UNPACK_LIST)
        action_list(&job, text_of(names.data));
    else if (request->action == UNPACK_SEARCH)
        action_search(&job, names);
    else if (request->action == UNPACK_GATHER)
        action_gather(&job, names);
    else if (request->action == UNPACK_DECOMPRESS)
        action_decompress(&job, names);
    else
        action_copy(&job, names, request->action == UNPACK_COPY);
    if (job.has_charset)
        iconv_close(job.charset);
}

int main(void) {
    if (!confine_helper((HelperLimits){.memory = MEMORY_LIMIT}))
        return EXIT_FAILURE;
    HelperChannel channel;
    channel_open(&channel);
    UnpackRequest request;
    Buffer names = {0};
    for (int fd = -1; channel_receive(&channel, &request, &fd, &names); buffer_free(&names)) {
        answer(&channel, &request, fd, (Text){buffer_string(&names), names.size});
        file_close(&fd);
        channel_flush(&channel);
    }
    buffer_free(&names);
    buffer_free(&channel.output);
    return EXIT_SUCCESS;
}
