#include "fs/move.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "index-format/entry.h"

enum { MAGIC_EXFAT = 0x2011bab0 };

static const char *name_of(const char *path) {
    return strrchr(path, '/') + 1;
}

// -1 and errno on failure.
static int open_parent(const char *path) {
    char *parent = strndup(path, (size_t)(name_of(path) - path));
    int fd = parent ? file_open_long(parent, O_PATH | O_DIRECTORY) : -1;
    free(parent);
    return fd;
}

// These file systems number a file anew whenever it comes back into the cache.
static bool inodes_last(int fd) {
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return true;
    return system.f_type != MSDOS_SUPER_MAGIC && system.f_type != MAGIC_EXFAT && system.f_type != FUSE_SUPER_MAGIC;
}

static bool differs(int64_t known, int64_t now) {
    return known != VALUE_UNKNOWN && known != now;
}

static Status compare(int fd, const char *path, const FileIdentity *identity, Error *error) {
    struct statx now;
    if (statx(fd, "", AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &now) != 0)
        return error_system(error, errno, "cannot look at %s", quoted(name_of(path)).text);
    // An inode's number is often given to the next file that is made, so the time of creation counts too.
    if (type_of_mode(now.stx_mode) != identity->type ||
        (differs(identity->inode, (int64_t)now.stx_ino) && inodes_last(fd)) ||
        (now.stx_mask & STATX_BTIME && differs(identity->created, now.stx_btime.tv_sec)))
        return error_set(error, STATUS_FAILED, "%s has been replaced since the snapshot", quoted(name_of(path)).text);
    if (identity->type != TYPE_DIR &&
        (differs(identity->size, (int64_t)now.stx_size) || differs(identity->modified, now.stx_mtime.tv_sec)))
        return error_set(error, STATUS_FAILED, "%s has changed since the snapshot", quoted(name_of(path)).text);
    return STATUS_OK;
}

Status move_check(const char *path, const FileIdentity *identity, Error *error) {
    int fd = file_open_long(path, O_PATH | O_NOFOLLOW);
    if (fd < 0)
        return error_system(error, errno, "cannot find %s", quoted(name_of(path)).text);
    Status status = compare(fd, path, identity, error);
    close(fd);
    return status;
}

// For file systems without RENAME_NOREPLACE, such as NFS. A link cannot overwrite either, but a folder has none, and
// neither have some file systems: there a look just before the rename must do. Returns an errno.
static int rename_by_hand(int from_folder, const char *from, int to_folder, const char *to) {
    if (linkat(from_folder, from, to_folder, to, 0) == 0) {
        if (unlinkat(from_folder, from, 0) == 0)
            return 0;
        int code = errno;
        unlinkat(to_folder, to, 0);
        return code;
    }
    struct stat other;
    if (fstatat(to_folder, to, &other, AT_SYMLINK_NOFOLLOW) == 0)
        return EEXIST;
    if (errno != ENOENT)
        return errno;
    return renameat(from_folder, from, to_folder, to) == 0 ? 0 : errno;
}

static Status explain(int code, const char *from, const char *to, Error *error) {
    if (code == EEXIST)
        error_set(error, STATUS_FAILED, "%s already exists there", quoted(name_of(to)).text);
    else if (code == EXDEV)
        error_set(error, STATUS_FAILED, "%s is on another drive; use mv for that", quoted(to).text);
    else if (code == EINVAL && file_is_within(to, from))
        error_set(error, STATUS_FAILED, "%s cannot be moved into itself", quoted(name_of(from)).text);
    else
        return error_system(error, code, "cannot move %s to %s", quoted(name_of(from)).text, quoted(to).text);
    error->system = code;
    return STATUS_FAILED;
}

Status move_file(const char *from, const char *to, Error *error) {
    int from_folder = open_parent(from);
    int to_folder = from_folder < 0 ? -1 : open_parent(to);
    int code = 0;
    if (to_folder < 0)
        code = errno;
    else if (renameat2(from_folder, name_of(from), to_folder, name_of(to), RENAME_NOREPLACE) != 0)
        code = errno == EINVAL ? rename_by_hand(from_folder, name_of(from), to_folder, name_of(to)) : errno;
    file_close(&from_folder);
    file_close(&to_folder);
    return code ? explain(code, from, to, error) : STATUS_OK;
}
