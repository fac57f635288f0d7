#include "fs/drive.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/btrfs.h>
#include <linux/fscrypt.h>
#include <linux/magic.h>
#include <linux/msdos_fs.h>
#include <linux/openat2.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"

// FS_IOC_GETFSUUID of Linux 6.9, and XFS's first geometry call, which the installed headers may lack.
typedef struct {
    uint8_t size;
    uint8_t bytes[16];
} KernelUuid;

typedef struct {
    uint32_t sizes[8];
    uint64_t blocks[4];
    uint8_t uuid[16];
    uint32_t rest[7];
} XfsGeometry;

#define GET_KERNEL_UUID _IOR(0x15, 0, KernelUuid)
#define GET_XFS_GEOMETRY _IOR('X', 100, XfsGeometry)

enum { ZFS_MAGIC = 0x2fc12fc1, NTFS3_MAGIC = 0x7366746e };

// Long enough for an automounter to spin a disk up, or for a server to reconnect.
enum { KNOCK_MS = 10000, KNOCK_STEP_MS = 100 };

enum { USUAL_DESCRIPTORS = 1024 };

typedef struct {
    const char *path;
    const Mount *mount; // may be NULL
    int fd;             // -1 where the folder must not, or cannot, be opened
} OpenFolder;

static bool has_type(const OpenFolder *folder, const char *type) {
    return folder->mount && strcmp(folder->mount->type, type) == 0;
}

static void write_hex(char *mark, const void *data, size_t size) {
    const uint8_t *bytes = data;
    unsigned any = 0;
    for (size_t i = 0; i < size; i++) {
        any |= bytes[i];
        *mark++ = "0123456789abcdef"[bytes[i] >> 4];
        *mark++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *(any ? mark : mark - 2 * size) = '\0';
}

// A file system's own call comes first, so that the answer is the same on every kernel.
static void read_uuid(const OpenFolder *folder, char *mark) {
    // An overlay gets a new one with each container.
    if (folder->fd < 0 || has_type(folder, "overlay"))
        return;
    struct btrfs_ioctl_fs_info_args btrfs = {0};
    XfsGeometry xfs = {0};
    KernelUuid uuid = {0};
    uint32_t serial = 0;
    if (has_type(folder, "btrfs") && ioctl(folder->fd, BTRFS_IOC_FS_INFO, &btrfs) == 0)
        write_hex(mark, btrfs.fsid, sizeof btrfs.fsid);
    else if (has_type(folder, "xfs") && ioctl(folder->fd, GET_XFS_GEOMETRY, &xfs) == 0)
        write_hex(mark, xfs.uuid, sizeof xfs.uuid);
    else if (has_type(folder, "vfat") && ioctl(folder->fd, FAT_IOCTL_GET_VOLUME_ID, &serial) == 0)
        write_hex(mark, &serial, sizeof serial);
    else if (ioctl(folder->fd, GET_KERNEL_UUID, &uuid) == 0)
        write_hex(mark, uuid.bytes, min_u64(uuid.size, sizeof uuid.bytes));
}

// Most other file systems make theirs of the device number, which changes when a drive is plugged in again.
static void read_fsid(const OpenFolder *folder, char *mark) {
    struct statfs facts;
    if (folder->fd < 0 || has_type(folder, "overlay") || fstatfs(folder->fd, &facts) != 0)
        return;
    if (facts.f_type == EXT4_SUPER_MAGIC || facts.f_type == TMPFS_MAGIC || facts.f_type == ZFS_MAGIC ||
        facts.f_type == NTFS3_MAGIC)
        write_hex(mark, &facts.f_fsid, sizeof facts.f_fsid);
}

static bool has_block_device(const OpenFolder *folder) {
    return folder->mount && major(folder->mount->device) != 0;
}

static void read_udev(const OpenFolder *folder, char *mark) {
    DIR *links = has_block_device(folder) ? opendir("/dev/disk/by-uuid") : NULL;
    if (!links)
        return;
    for (const struct dirent *link; !*mark && (link = readdir(links));) {
        struct stat facts;
        if (fstatat(dirfd(links), link->d_name, &facts, 0) == 0 && S_ISBLK(facts.st_mode) &&
            facts.st_rdev == folder->mount->device)
            snprintf(mark, DRIVE_MARK_SIZE, "%.*s", DRIVE_MARK_SIZE - 1, link->d_name);
    }
    closedir(links);
}

static void write_hash(char *mark, Text text) {
    uint64_t hash = XXH3_64bits(text.data, text.size);
    write_hex(mark, &hash, sizeof hash);
}

static void read_source(const OpenFolder *folder, char *mark) {
    const Mount *mount = folder->mount;
    if (!mount || (mount->kind != MOUNT_NETWORK && mount->kind != MOUNT_FUSE) || file_is_within(mount->source, "/dev"))
        return;
    write_hash(mark, text_of(mount->source));
}

static void read_capacity(const OpenFolder *folder, char *mark) {
    struct statfs facts;
    if (folder->fd >= 0 && has_block_device(folder) && fstatfs(folder->fd, &facts) == 0)
        snprintf(mark, DRIVE_MARK_SIZE, "%" PRIu64, (uint64_t)facts.f_blocks * (uint64_t)facts.f_bsize);
}

static void read_type(const OpenFolder *folder, char *mark) {
    if (folder->mount)
        snprintf(mark, DRIVE_MARK_SIZE, "%s", folder->mount->type);
}

static void read_boot(const OpenFolder *folder, char *mark) {
    if (!folder->mount || folder->mount->kind != MOUNT_MEMORY)
        return;
    char id[DRIVE_MARK_SIZE];
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, id, sizeof id);
    if (size > 0)
        write_hash(mark, (Text){id, (size_t)size});
    file_close(&fd);
}

static void read_place(const OpenFolder *folder, char *mark) {
    if (!folder->mount)
        return;
    Buffer inside = {0};
    mount_append_inside(&inside, folder->mount, folder->path);
    if (!inside.failed)
        write_hash(mark, buffer_text(&inside));
    buffer_free(&inside);
}

static const struct {
    const char *key;
    void (*read)(const OpenFolder *folder, char *mark); // leaves the mark empty if it cannot be had
} marks[MARK_COUNT] = {
    [MARK_UUID] = {"drive-uuid", read_uuid},
    [MARK_FSID] = {"drive-fsid", read_fsid},
    [MARK_UDEV] = {"drive-udev", read_udev},
    [MARK_SOURCE] = {"drive-source", read_source},
    [MARK_CAPACITY] = {"drive-capacity", read_capacity},
    [MARK_TYPE] = {"drive-type", read_type},
    [MARK_BOOT] = {"drive-boot", read_boot},
    [MARK_PLACE] = {"drive-place", read_place},
};

const char *drive_mark_key(DriveMark mark) {
    return marks[mark].key;
}

const char *drive_name(const Drive *drive) {
    size_t mark = 0;
    while (mark < MARK_TYPE && !drive->marks[mark][0])
        mark++;
    return drive->marks[mark];
}

typedef enum { MARKS_UNKNOWN, MARKS_EQUAL, MARKS_DIFFER } MarkMatch;

static MarkMatch match_marks(const char *a, const char *b) {
    if (!*a || !*b)
        return MARKS_UNKNOWN;
    return strcmp(a, b) == 0 ? MARKS_EQUAL : MARKS_DIFFER;
}

// A memory file system of an earlier boot cannot come back, so the one that has its place now succeeds it.
static DriveMark first_to_compare(MarkMatch boots) {
    return boots == MARKS_DIFFER ? MARK_TYPE : MARK_UUID;
}

bool drive_same(const Drive *a, const Drive *b) {
    MarkMatch match = MARKS_UNKNOWN;
    DriveMark mark = first_to_compare(match_marks(a->marks[MARK_BOOT], b->marks[MARK_BOOT]));
    for (; match == MARKS_UNKNOWN && mark <= MARK_TYPE; mark++)
        match = match_marks(a->marks[mark], b->marks[mark]);
    return match != MARKS_DIFFER;
}

void drive_remember(Drive *drive, const Drive *earlier) {
    for (size_t mark = 0; mark < MARK_COUNT; mark++) {
        if (!drive->marks[mark][0])
            memcpy(drive->marks[mark], earlier->marks[mark], DRIVE_MARK_SIZE);
    }
}

// A link that has taken a folder's place could lead to a dead mount, and to paths that are not the root's.
static int open_without_links(const char *path, int flags) {
    struct open_how how = {.flags = (uint64_t)(flags | O_DIRECTORY | O_CLOEXEC), .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == ENAMETOOLONG))
        fd = file_open_long(path, flags | O_DIRECTORY | O_NOFOLLOW);
    return fd;
}

// 0 or errno. A folder that this user may not reach is judged by its mount alone.
static int folder_open(const MountTable *mounts, const char *path, OpenFolder *folder) {
    *folder = (OpenFolder){path, mounts_holding(mounts, path), -1};
    if (mount_may_hang(folder->mount))
        return 0;
    folder->fd = open_without_links(path, O_RDONLY);
    if (folder->fd < 0 && errno == EACCES)
        folder->fd = open_without_links(path, O_PATH);
    return folder->fd >= 0 || errno == EACCES ? 0 : errno;
}

static bool folder_is_mount_point(const OpenFolder *folder) {
    if (folder->mount)
        return strcmp(folder->mount->path, folder->path) == 0;
    struct statx facts;
    return statx(folder->fd, "", AT_EMPTY_PATH, 0, &facts) == 0 && facts.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

int drive_identify(const MountTable *mounts, const char *path, Drive *drive) {
    OpenFolder folder;
    int code = folder_open(mounts, path, &folder);
    if (code != 0)
        return code;
    *drive = (Drive){.mount_length = folder.mount ? strlen(folder.mount->path) : 0,
                     .mount_point = folder_is_mount_point(&folder)};
    for (size_t mark = 0; mark < MARK_COUNT; mark++)
        marks[mark].read(&folder, drive->marks[mark]);
    file_close(&folder.fd);
    return 0;
}

static MarkMatch folder_match(const OpenFolder *folder, const Drive *known, DriveMark mark) {
    char found[DRIVE_MARK_SIZE] = "";
    if (known->marks[mark][0])
        marks[mark].read(folder, found);
    return match_marks(found, known->marks[mark]);
}

// drive_same(), reading no more marks than it takes.
static bool folder_is_on(const OpenFolder *folder, const Drive *known) {
    MarkMatch match = MARKS_UNKNOWN;
    DriveMark mark = first_to_compare(folder_match(folder, known, MARK_BOOT));
    for (; match == MARKS_UNKNOWN && mark <= MARK_TYPE; mark++)
        match = folder_match(folder, known, mark);
    return match != MARKS_DIFFER;
}

// Without its key, a folder that fscrypt encrypts lists made-up names. Only a version 2 policy tells of its key.
static bool is_locked(int folder) {
    struct fscrypt_get_policy_ex_arg found = {.policy_size = sizeof found.policy};
    if (folder < 0 || ioctl(folder, FS_IOC_GET_ENCRYPTION_POLICY_EX, &found) != 0 ||
        found.policy.version != FSCRYPT_POLICY_V2)
        return false;
    struct fscrypt_get_key_status_arg key = {.key_spec.type = FSCRYPT_KEY_SPEC_TYPE_IDENTIFIER};
    memcpy(key.key_spec.u.identifier, found.policy.v2.master_key_identifier, FSCRYPT_KEY_IDENTIFIER_SIZE);
    return ioctl(folder, FS_IOC_GET_ENCRYPTION_KEY_STATUS, &key) == 0 && key.status != FSCRYPT_KEY_STATUS_PRESENT;
}

bool drive_is_locked(const char *path) {
    int fd = file_open_long(path, O_RDONLY | O_DIRECTORY);
    bool locked = is_locked(fd);
    file_close(&fd);
    return locked;
}

// Whether the nearest folder that exists above a missing one, on its mount, is locked.
static bool lies_in_locked(const OpenFolder *missing) {
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s", missing->path);
    const char *top = missing->mount ? missing->mount->path : "/";
    int fd = -1;
    for (char *slash; fd < 0 && (slash = strrchr(above, '/')) && slash >= above + strlen(top);) {
        *slash = '\0';
        fd = open_without_links(above, O_RDONLY);
    }
    bool locked = is_locked(fd);
    file_close(&fd);
    return locked;
}

// When a bind mount or a subvolume goes, what shows instead may be of the very same drive. But it may also be the very
// same folder, which a container or a sandbox had as a mount.
static DrivePresence folder_presence(const OpenFolder *folder, const Drive *known) {
    if (folder->mount && folder->mount->kind == MOUNT_AUTOMATIC)
        return DRIVE_UNMOUNTED;
    bool mount_gone = known->mount_point ? !folder_is_mount_point(folder)
                                         : folder->mount && strlen(folder->mount->path) < known->mount_length;
    if (!folder_is_on(folder, known))
        return mount_gone && known->mount_point ? DRIVE_UNMOUNTED : DRIVE_REPLACED;
    if (mount_gone && folder_match(folder, known, MARK_PLACE) != MARKS_EQUAL)
        return DRIVE_UNMOUNTED;
    return is_locked(folder->fd) ? DRIVE_LOCKED : DRIVE_PRESENT;
}

static DrivePresence presence_of_failure(int code) {
    return code == ENOENT || code == ENOTDIR || code == ELOOP ? DRIVE_MISSING : DRIVE_SILENT;
}

DrivePresence drive_presence(const MountTable *mounts, const char *path, const Drive *known) {
    OpenFolder folder;
    int code = folder_open(mounts, path, &folder);
    // Running short of memory or descriptors says nothing about the drive, so the mount table decides alone.
    if (code != 0 && code != ENOMEM && code != EMFILE && code != ENFILE)
        return code == ENOENT && lies_in_locked(&folder) ? DRIVE_LOCKED : presence_of_failure(code);
    DrivePresence presence = folder_presence(&folder, known);
    file_close(&folder.fd);
    return presence;
}

const char *drive_presence_text(DrivePresence presence) {
    static const char *const texts[] = {
        [DRIVE_PRESENT] = "it is present",
        [DRIVE_MISSING] = "it is missing",
        [DRIVE_UNMOUNTED] = "its drive is not mounted",
        [DRIVE_REPLACED] = "another drive is there",
        [DRIVE_SILENT] = "its drive does not answer",
        [DRIVE_LOCKED] = "it is encrypted and locked",
        [DRIVE_AMBIGUOUS] = "its drive cannot be told from that of another root at this path",
    };
    return texts[presence];
}

// A child that hangs must not keep the store's lock or the parent's output open.
static _Noreturn void knock_in_child(const char *path, int answer) {
    dup2(answer, STDIN_FILENO);
    if (syscall(SYS_close_range, STDOUT_FILENO, ~0U, 0) != 0) {
        for (int fd = STDOUT_FILENO; fd < USUAL_DESCRIPTORS; fd++)
            close(fd);
    }
    struct statfs facts; // no cache answers for this
    int fd = open(path, O_RDONLY | O_DIRECTORY);
    bool present = fd >= 0 ? fstatfs(fd, &facts) == 0 || errno == ENOSYS : errno == EACCES;
    uint8_t presence = (uint8_t)(present ? DRIVE_PRESENT : presence_of_failure(errno));
    _exit(write(STDIN_FILENO, &presence, 1) != 1);
}

// A process rather than a thread, because a FUSE request may outlast even SIGKILL, and would keep this one from ending.
DrivePresence drive_knock(const char *path, const Cancel *cancel) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return DRIVE_SILENT;
    pid_t child = fork();
    if (child == 0)
        knock_in_child(path, ends[1]);
    close(ends[1]);
    struct pollfd answer = {.fd = ends[0], .events = POLLIN};
    bool ready = false;
    for (double end = clock_ms() + KNOCK_MS; child > 0 && !ready && clock_ms() < end && !cancel_requested(cancel);)
        ready = poll(&answer, 1, KNOCK_STEP_MS) > 0;
    uint8_t presence = DRIVE_SILENT;
    if (ready && read(ends[0], &presence, 1) != 1)
        presence = DRIVE_SILENT;
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, ready || poll(&answer, 1, KNOCK_STEP_MS) > 0 ? 0 : WNOHANG);
    }
    close(ends[0]);
    return (DrivePresence)presence;
}

// Some containers have an empty folder there.
static bool sysfs_lists_disks(void) {
    DIR *disks = opendir("/sys/dev/block");
    if (!disks)
        return false;
    const struct dirent *disk = readdir(disks);
    while (disk && disk->d_name[0] == '.')
        disk = readdir(disks);
    closedir(disks);
    return disk != NULL;
}

bool drive_was_pulled(const Mount *mount) {
    // Some network and flash file systems make up a device number.
    if (!mount || major(mount->device) == 0 || mount->kind == MOUNT_NETWORK || strcmp(mount->type, "jffs2") == 0 ||
        !sysfs_lists_disks())
        return false;
    char link[64];
    snprintf(link, sizeof link, "/sys/dev/block/%u:%u", major(mount->device), minor(mount->device));
    return faccessat(AT_FDCWD, link, F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT;
}

uint64_t drive_device(const Mount *mount) {
    if (!mount)
        return 0;
    char path[64];
    snprintf(path, sizeof path, "/sys/dev/block/%u:%u/partition", major(mount->device), minor(mount->device));
    if (access(path, F_OK) != 0)
        return mount->device;
    snprintf(path, sizeof path, "/sys/dev/block/%u:%u/../dev", major(mount->device), minor(mount->device));
    Buffer numbers = {0};
    Error ignored;
    char *colon = NULL;
    file_read(path, &numbers, &ignored);
    unsigned first = (unsigned)strtoul(buffer_string(&numbers), &colon, 10);
    uint64_t device = *colon == ':' ? makedev(first, (unsigned)strtoul(colon + 1, NULL, 10)) : mount->device;
    buffer_free(&numbers);
    return device;
}

bool drive_is_snapshot(int folder, bool *read_only) {
    static const uint8_t none[BTRFS_UUID_SIZE];
    struct btrfs_ioctl_get_subvol_info_args subvolume = {0};
    struct statfs facts;
    if (fstatfs(folder, &facts) != 0 || (uint32_t)facts.f_type != BTRFS_SUPER_MAGIC ||
        ioctl(folder, BTRFS_IOC_GET_SUBVOL_INFO, &subvolume) != 0)
        return false;
    uint64_t flags = 0;
    if (read_only)
        *read_only = ioctl(folder, BTRFS_IOC_SUBVOL_GETFLAGS, &flags) == 0 && flags & BTRFS_SUBVOL_RDONLY;
    return memcmp(subvolume.parent_uuid, none, sizeof none) != 0 ||
           memcmp(subvolume.received_uuid, none, sizeof none) != 0;
}
