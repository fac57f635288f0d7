#include "builder/memory_snapshot.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define NAME "a snapshot in memory"

Status memory_snapshot_finish(Builder *builder, const SnapshotLabel *label, Snapshot **snapshot, Error *error) {
    int fd = memfd_create("warpfind", MFD_CLOEXEC);
    if (fd < 0)
        return error_system(error, errno, "cannot make " NAME);
    Status status = builder_finish(builder, label, &(SnapshotOutput){fd, NAME}, NULL, error);
    if (status == STATUS_OK)
        return snapshot_open_fd(fd, NAME, snapshot, error);
    close(fd);
    return status;
}
