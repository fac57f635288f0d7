// The helper that extracts the text of documents for warpfind. It speaks archive/archive_protocol.h, and is a program
// of its own because its libraries take ten times as long to load as those for archives.
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/unpack/channel.h"
#include "archive/unpack/confine.h"
#include "base/file.h"
#include "text/extract/extraction.h"
#include "text/extract/system_calls.h"

#define MEMORY_LIMIT ((uint64_t)3 << 30) // of which the mapped file may take a third

static void extract_file(Extraction *extraction, Text name, int fd) {
    struct stat facts;
    size_t size = fstat(fd, &facts) == 0 ? min_u64((uint64_t)facts.st_size, EXTRACTION_MAX_INPUT) : 0;
    void *map = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    Buffer copy = {0};
    Error ignored;
    // Some file systems cannot be mapped.
    if (map == MAP_FAILED &&
        (size == EXTRACTION_MAX_INPUT || file_read_all(fd, &copy, "file", &ignored) != STATUS_OK)) {
        extraction_fail(extraction, "it could not be read");
        extraction->flags |= EXTRACTED_RETRY;
    }
    extraction_read(extraction, name, map == MAP_FAILED ? buffer_text(&copy) : (Text){map, size}, fd);
    if (size == EXTRACTION_MAX_INPUT && extraction->problem)
        extraction->problem = "it is larger than 1 GiB";
    if (map != MAP_FAILED)
        munmap(map, size);
    buffer_free(&copy);
}

static void answer(HelperChannel *channel, Text name, int fd) {
    Extraction extraction = {0};
    extract_file(&extraction, name, fd);
    if (extraction.text.failed)
        extraction.problem = "it takes too much memory";
    channel_send_data(channel, buffer_text(&extraction.text));
    channel_send_done(channel, extraction.flags, extraction.problem);
    buffer_free(&extraction.text);
}

int main(void) {
    if (!confine_helper((HelperLimits){MEMORY_LIMIT, EXTRACTION_MAX_INPUT, .starts_programs = true}))
        return EXIT_FAILURE;
    mail_prepare();
    xml_prepare();
#ifndef UNPACK_SANITIZED // the sanitizers trace the process and write reports
    system_calls_restrict();
#endif
    HelperChannel channel;
    channel_open(&channel);
    UnpackRequest request;
    Buffer name = {0};
    for (int fd = -1; channel_receive(&channel, &request, &fd, &name); buffer_free(&name)) {
        answer(&channel, buffer_text(&name), fd);
        file_close(&fd);
        channel_flush(&channel);
    }
    buffer_free(&name);
    buffer_free(&channel.output);
    return EXIT_SUCCESS;
}
