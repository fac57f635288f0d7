#include "fs/opener.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"

// Goes down one name at a time from `start`, which stays open. `path` ends in a slash. -1 and errno on failure.
static int open_without_links(int start, char *path) {
    enum { FLAGS = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };
    int fd = openat(start, *path == '/' ? "/" : ".", FLAGS);
    for (char *slash; fd >= 0 && (slash = strchr(path, '/')); path = slash + 1) {
        if (slash == path)
            continue;
        *slash = '\0';
        int next = openat(fd, path, FLAGS);
        int code = errno;
        *slash = '/';
        close(fd);
        fd = next;
        errno = code;
    }
    return fd;
}

// Opens `folder`, from the one that is open if it lies beneath it, so that going down a deep tree stays linear.
static int open_folder(Opener *opener, Text folder) {
    size_t known = opener->folder.size;
    bool beneath = known && known < folder.size && folder.size - known < PATH_MAX && folder.data[known] != '/' &&
                   memcmp(opener->folder.data, folder.data, known) == 0;
    opener->scratch.size = 0;
    buffer_append_text(&opener->scratch, folder);
    const char *path = buffer_string(&opener->scratch);
    if (opener->scratch.failed)
        return ENOMEM;
    int fd = -1;
    if (opener->refuses_links)
        fd = open_without_links(beneath ? opener->folder_fd : AT_FDCWD, opener->scratch.data + (beneath ? known : 0));
    else if (beneath)
        fd = openat(opener->folder_fd, path + known, O_PATH | O_DIRECTORY | O_CLOEXEC);
    else
        fd = file_open_long(path, O_PATH | O_DIRECTORY);
    if (fd < 0)
        return errno;
    if (known)
        close(opener->folder_fd);
    Buffer spare = opener->folder;
    opener->folder = opener->scratch;
    opener->scratch = spare;
    opener->folder_fd = fd;
    return 0;
}

int opener_enter(Opener *opener, Text path, const char **name) {
    if (path.size == 0 || path.data[0] != '/')
        return ENOENT;
    const char *last = (const char *)memrchr(path.data, '/', path.size) + 1;
    Text folder = {path.data, (size_t)(last - path.data)};
    *name = *last ? last : ".";
    return text_equal(folder, buffer_text(&opener->folder)) ? 0 : open_folder(opener, folder);
}

int opener_probe(Opener *opener, Text path) {
    const char *name = "";
    int code = opener_enter(opener, path, &name);
    struct statx facts;
    if (!code && statx(opener->folder_fd, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, 0, &facts))
        return errno;
    return code;
}

static int examine(Opener *opener, Text path, struct stat *facts, const char **name) {
    int code = opener_enter(opener, path, name);
    if (!code && fstatat(opener->folder_fd, *name, facts, AT_SYMLINK_NOFOLLOW))
        return errno;
    return code;
}

int opener_examine(Opener *opener, Text path, struct stat *facts) {
    const char *name = "";
    return examine(opener, path, facts, &name);
}

// Merely opening a device can rewind a tape, and opening a FIFO wakes its writer, so the type is looked at first, even
// where a snapshot has it. The flags keep what is swapped in between the two calls from blocking.
int opener_open(Opener *opener, Text path, struct stat *facts, int *fd) {
    const char *name = "";
    *fd = -1;
    *facts = (struct stat){0};
    int code = examine(opener, path, facts, &name);
    if (code || !S_ISREG(facts->st_mode))
        return code ? code : OPENER_NOT_REGULAR;
    *fd = file_open_at(opener->folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    return *fd < 0 ? errno : 0;
}

bool opener_is_exhausted(int code) {
    return code == ENOMEM || code == EMFILE || code == ENFILE;
}

void opener_close(Opener *opener) {
    if (opener->folder.size)
        close(opener->folder_fd);
    buffer_free(&opener->folder);
    buffer_free(&opener->scratch);
}
