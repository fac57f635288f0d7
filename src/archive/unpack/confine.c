#include "archive/unpack/confine.h"

#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

static void lower_limit(int resource, rlim_t value) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur)
        limit.rlim_cur = value;
    limit.rlim_max = limit.rlim_cur;
    setrlimit(resource, &limit);
}

static void lower_limits(HelperLimits limits) {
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
    lower_limit(RLIMIT_AS, limits.memory);
    lower_limit(RLIMIT_FSIZE, limits.file_size);
    if (!limits.starts_programs)
        lower_limit(RLIMIT_NPROC, 0);
#else
    (void)limits;
#endif
}

// libarchive converts names to the locale's charset, and withholds those that do not fit it.
static bool set_environment(void) {
    // Without TZ, the C library looks at the zone's file again for each time that a zip holds.
    setenv("TZ", ":/etc/localtime", 0);
    return chdir("/") == 0 && (setlocale(LC_CTYPE, "C.UTF-8") || setlocale(LC_CTYPE, "en_US.UTF-8"));
}

bool confine_helper(HelperLimits limits) {
    lower_limits(limits);
    return !isatty(STDIN_FILENO) && set_environment();
}
