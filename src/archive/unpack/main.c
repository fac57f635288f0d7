// The helper that reads archives for warpfind. See archive/archive_protocol.h.
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "archive/unpack/actions.h"
#include "base/file.h"

static void lower_limit(int resource, rlim_t value) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur)
        limit.rlim_cur = value;
    limit.rlim_max = limit.rlim_cur;
    setrlimit(resource, &limit);
}

static void confine(void) {
#ifdef SYS_close_range
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0); // what the program itself inherited
#endif
    // When the machine runs out of memory, the kernel should end this process before any other.
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    Error ignored;
    file_write_all(score, "1000", 4, "score", &ignored);
    file_close(&score);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    lower_limit(RLIMIT_CORE, 0);
#ifndef UNPACK_SANITIZED // the sanitizers reserve terabytes, start a thread and write reports
    lower_limit(RLIMIT_AS, MEMORY_LIMIT);
    lower_limit(RLIMIT_NPROC, 0);
    lower_limit(RLIMIT_FSIZE, 0);
#endif
}

// libarchive converts names to the locale's charset, and withholds those that do not fit it.
static bool set_environment(void) {
    // Without TZ, the C library looks at the zone's file again for each time that a zip holds.
    setenv("TZ", ":/etc/localtime", 0);
    return chdir("/") == 0 && (setlocale(LC_CTYPE, "C.UTF-8") || setlocale(LC_CTYPE, "en_US.UTF-8"));
}

static void answer(HelperChannel *channel, const UnpackRequest *request, int fd, Text names) {
    UnpackJob job = {.channel = channel, .fd = fd};
    if (request->charset[0]) {
        job.charset = iconv_open("UTF-8", request->charset);
        job.has_charset = (intptr_t)job.charset != -1;
    }
    if (request->action == UNPACK_LIST)
        action_list(&job);
    else if (request->action == UNPACK_SEARCH)
        action_search(&job, names);
    else
        action_copy(&job, names, request->action == UNPACK_COPY);
    if (job.has_charset)
        iconv_close(job.charset);
}

int main(void) {
    confine();
    if (isatty(STDIN_FILENO) || !set_environment())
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
