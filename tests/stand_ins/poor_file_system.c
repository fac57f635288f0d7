// For LD_PRELOAD: fails the call that $LACKING names, as some network and FUSE file systems do.
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool lacks(const char *call, int code) {
    const char *lacking = getenv("LACKING");
    if (!lacking || strcmp(lacking, call) != 0)
        return false;
    errno = code;
    return true;
}

// The C library's headers have reserved names for the parameters.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int flock(int fd, int operation) {
    return lacks("flock", ENOSYS) ? -1 : (int)syscall(SYS_flock, fd, operation);
}

int link(const char *from, const char *to) {
    return lacks("link", EXDEV) ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int symlink(const char *target, const char *path) {
    return lacks("symlink", EOPNOTSUPP) ? -1 : symlinkat(target, AT_FDCWD, path);
}

int listen(int fd, int backlog) {
    return lacks("socket", EOPNOTSUPP) ? -1 : (int)syscall(SYS_listen, fd, backlog);
}

void *mmap64(void *at, size_t size, int access, int flags, int fd, off64_t offset) {
    if (fd >= 0 && flags & MAP_SHARED && lacks("mmap", ENODEV))
        return MAP_FAILED;
    return (void *)syscall(SYS_mmap, at, size, access, flags, fd, offset); // NOLINT(performance-no-int-to-ptr)
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
