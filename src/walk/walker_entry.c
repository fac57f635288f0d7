#include "walk/walker_entry.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "fs/access.h"
#include "index-format/entry.h"

static int64_t reported(const struct statx *status, unsigned field, int64_t value) {
    return status->stx_mask & field ? value : VALUE_UNKNOWN;
}

static int examine(int fd, const char *name, int flags, WalkEntry *entry) {
    struct statx status;
    flags |= AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | (*name ? 0 : AT_EMPTY_PATH);
    while (statx(fd, name, flags, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        if (errno != EINTR)
            return errno ? errno : EIO;
    entry->facts = facts_unknown(type_of_mode(status.stx_mode));
    int64_t *value = entry->facts.value;
    value[COLUMN_SIZE] = reported(&status, STATX_SIZE, (int64_t)min_u64(status.stx_size, INT64_MAX));
    value[COLUMN_ALLOCATED] =
        reported(&status, STATX_BLOCKS, (int64_t)min_u64(status.stx_blocks, INT64_MAX / 512) * 512);
    value[COLUMN_MODIFIED] = reported(&status, STATX_MTIME, status.stx_mtime.tv_sec);
    value[COLUMN_CHANGED] = reported(&status, STATX_CTIME, status.stx_ctime.tv_sec);
    value[COLUMN_ACCESSED] = reported(&status, STATX_ATIME, status.stx_atime.tv_sec);
    // Tools that write file system images leave the creation time as zero.
    value[COLUMN_CREATED] =
        reported(&status, STATX_BTIME, status.stx_btime.tv_sec ? status.stx_btime.tv_sec : VALUE_UNKNOWN);
    value[COLUMN_MODE] = reported(&status, STATX_MODE, status.stx_mode & 07777);
    value[COLUMN_USER] = reported(&status, STATX_UID, status.stx_uid);
    value[COLUMN_GROUP] = reported(&status, STATX_GID, status.stx_gid);
    value[COLUMN_INODE] = reported(&status, STATX_INO, (int64_t)status.stx_ino);
    value[COLUMN_LINKS] = reported(&status, STATX_NLINK, status.stx_nlink);
    entry->device = (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor;
    entry->mounted = status.stx_attributes & (STATX_ATTR_MOUNT_ROOT | STATX_ATTR_AUTOMOUNT);
    return 0;
}

int walker_examine(int fd, const char *name, WalkEntry *entry) {
    return examine(fd, name, 0, entry);
}

int walker_examine_afresh(int fd, const char *name, WalkEntry *entry) {
    return examine(fd, name, AT_STATX_FORCE_SYNC, entry);
}

int walker_examine_access(const WalkRules *rules, int fd, WalkEntry *entry, Buffer *acl) {
    int code = walker_examine(fd, "", entry);
    if (!code && rules->acl_salt && !rules->access_is_opaque && access_read_acl(fd, acl))
        entry->facts.value[COLUMN_ACL] = acl->size ? access_acl_key(buffer_text(acl), rules->acl_salt) : 0;
    return code;
}

void walker_examine_file_access(const WalkRules *rules, int folder_fd, const char *name, WalkEntry *entry,
                                Buffer *acl) {
    WalkEntry opened = {0};
    int fd = rules->acl_salt ? openat(folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    if (walker_examine_access(rules, fd, &opened, acl) == 0 && opened.facts.value[COLUMN_FLAGS] == TYPE_FILE)
        *entry = opened;
    close(fd);
}

EntryFacts walker_listed_facts(unsigned char listed_type, EntryType otherwise) {
    return facts_unknown(listed_type == DT_UNKNOWN ? otherwise : type_of_mode(DTTOIF(listed_type)));
}

bool walker_is_gone(int code) {
    return code == ENOENT || code == ENOTDIR || code == ELOOP;
}

bool walker_has_cache_tag(int folder_fd) {
    static const char name[] = "CACHEDIR.TAG";
    static const char signature[] = "Signature: 8a477f597d28d172789f06886806bc55";
    struct stat status;
    if (fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) != 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = file_open_at(folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    char start[sizeof signature - 1];
    bool tagged = read(fd, start, sizeof start) == sizeof start && memcmp(start, signature, sizeof start) == 0;
    close(fd);
    return tagged;
}

static bool is_name_of_snapshot(const char *name) {
    enum { ID_DIGITS = 16 };
    return strspn(name, "0123456789abcdef") == ID_DIGITS && strcmp(name + ID_DIGITS, ".snapshot") == 0;
}

bool walker_is_sign_of_store(const char *name) {
    return strcmp(name, WALK_STORE_LOCK) == 0 || is_name_of_snapshot(name);
}

bool walker_is_store(int folder_fd) {
    struct stat facts;
    if (fstatat(folder_fd, WALK_STORE_LOCK, &facts, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    int fd = file_open_at(folder_fd, ".", O_RDONLY | O_DIRECTORY);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        file_close(&fd);
        return false;
    }
    const struct dirent *entry = NULL;
    while ((entry = readdir(listing)) && !is_name_of_snapshot(entry->d_name))
        continue;
    bool has_snapshot = entry != NULL;
    closedir(listing);
    return has_snapshot;
}

const char *walker_reason_to_skip(const WalkRules *rules, const char *path, int fd, bool changes_device) {
    const char *reason = NULL;
    if (changes_device && rules->judge_device)
        reason = rules->judge_device(rules->judge_context, path, fd);
    if (!reason && rules->skip_caches && walker_has_cache_tag(fd))
        reason = "a cache folder (CACHEDIR.TAG)";
    return reason;
}
