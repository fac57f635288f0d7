#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"

enum { MIN_BUFFER = 512, MAX_BUFFER = 256 << 10 };

// The lowest memory.max from the process's control group up. Slurm and containers set one.
static uint64_t control_group_limit(void) {
    uint64_t lowest = UINT64_MAX;
    Buffer groups = {0};
    Buffer path = {0};
    Buffer value = {0};
    Error ignored;
    file_read("/proc/self/cgroup", &groups, &ignored);
    const char *group = strstr(buffer_string(&groups), "0::/");
    if (group)
        group += strlen("0::");
    for (size_t end = 0; group && group[end] == '/'; end += 1 + strcspn(group + end + 1, "/\n")) {
        path.size = value.size = 0;
        buffer_printf(&path, "/sys/fs/cgroup%.*s/memory.max", (int)(end + 1 + strcspn(group + end + 1, "/\n")), group);
        file_read(buffer_string(&path), &value, &ignored);
        uint64_t limit = strtoull(buffer_string(&value), NULL, 10);
        if (limit)
            lowest = min_u64(lowest, limit);
    }
    buffer_free(&groups);
    buffer_free(&path);
    buffer_free(&value);
    return lowest;
}

uint64_t scratch_default_memory(void) {
    uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return max_u64(min_u64(installed, control_group_limit()) / 2, SCRATCH_MIN_MEMORY);
}

void scratch_start(Scratch *scratch, ScratchLimits limits) {
    uint64_t memory = limits.memory;
    if (!limits.folder)
        memory = UINT64_MAX / 2;
    else if (!memory)
        memory = scratch_default_memory();
    *scratch = (Scratch){.folder = limits.folder,
                         .memory = memory - min_u64(memory, SCRATCH_MIN_MEMORY) / 2,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
}

size_t scratch_buffer_size(const Scratch *scratch, size_t count) {
    return max_u64(MIN_BUFFER, min_u64(MAX_BUFFER, scratch_quarter(scratch) / max_u64(count, 1)));
}

int scratch_open_file(Scratch *scratch) {
    // Network file systems lack O_TMPFILE.
    int fd = open(scratch->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
    Buffer path = {0};
    buffer_printf(&path, "%s/.warpfind-XXXXXX", scratch->folder);
    if (scratch_needs(scratch, !path.failed)) {
        Error ignored;
        file_make_parents(buffer_string(&path), &ignored);
        fd = mkostemp(path.data, O_CLOEXEC);
        if (fd < 0)
            scratch_fail(scratch, errno, "write to");
        else
            unlink(path.data);
    }
    buffer_free(&path);
    return fd;
}

void scratch_fail(Scratch *scratch, int code, const char *action) {
    Error *error = &scratch->error;
    pthread_mutex_lock(&scratch->lock);
    if (!scratch->failed) {
        if (code == ENOMEM || !scratch->folder)
            error_no_memory(error);
        else
            error_system(error, code, "cannot %s the scratch folder %s", action, quoted(scratch->folder).text);
        if (code == ENOSPC || code == EDQUOT || code == EFBIG)
            error_set(error, STATUS_FAILED, "%s; make room there, or name another folder with --scratch",
                      error->message);
        if (code == ENOENT)
            error->status = STATUS_FAILED;
        __atomic_store_n(&scratch->failed, true, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&scratch->lock);
}

Status scratch_status(const Scratch *scratch, Error *error) {
    if (scratch_is_good(scratch))
        return STATUS_OK;
    *error = scratch->error;
    return error->status;
}
