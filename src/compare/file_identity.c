#include "compare/file_identity.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

// The kernel's headers lack these, or have had them only for a few years.
#define ZFS_MAGIC 0x2fc12fc1U
#define BCACHEFS_MAGIC 0xca451a4eU

enum { EXTENTS_AT_ONCE = 64 };

static FileSystemTraits read_traits(int fd, uint64_t device) {
    static const struct {
        uint32_t magic;
        bool shares_blocks;
    } stores[] = {
        {EXT4_SUPER_MAGIC, false}, {XFS_SUPER_MAGIC, true}, {BTRFS_SUPER_MAGIC, true}, {BCACHEFS_MAGIC, true},
        {F2FS_SUPER_MAGIC, false}, {ZFS_MAGIC, false},      {TMPFS_MAGIC, false},      {RAMFS_MAGIC, false},
    };
    // What has a block device of its own is no view, even if a FUSE daemon serves it.
    FileSystemTraits traits = {.is_known = true, .may_be_view = major(device) == 0, .device = device};
    struct statfs system = {0};
    fstatfs(fd, &system);
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        if ((uint32_t)system.f_type == stores[i].magic)
            traits = (FileSystemTraits){true, false, true, stores[i].shares_blocks, device};
    return traits;
}

FileIdentity file_identity_read(int fd, const struct stat *facts, FileSystemTraits *last) {
    if (!last->is_known || last->device != facts->st_dev)
        *last = read_traits(fd, facts->st_dev);
    return (FileIdentity){*last,          facts->st_ino,  facts->st_nlink,
                          facts->st_mtim, facts->st_ctim, (uint64_t)facts->st_blocks * 512};
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool file_identity_holds(const FileIdentity *before, const FileIdentity *now) {
    return before->system.device == now->system.device && same_time(before->modified, now->modified) &&
           (before->inode == now->inode || !now->system.inodes_last);
}

static uint64_t shared_bytes(int fd) {
    union {
        struct fiemap map;
        char space[sizeof(struct fiemap) + EXTENTS_AT_ONCE * sizeof(struct fiemap_extent)];
    } request;
    uint64_t shared = 0;
    for (uint64_t start = 0;;) {
        request.map = (struct fiemap){start, FIEMAP_MAX_OFFSET, .fm_extent_count = EXTENTS_AT_ONCE};
        if (ioctl(fd, FS_IOC_FIEMAP, &request.map) != 0)
            return shared;
        for (uint32_t i = 0; i < request.map.fm_mapped_extents; i++) {
            const struct fiemap_extent *extent = &request.map.fm_extents[i];
            shared += extent->fe_flags & FIEMAP_EXTENT_SHARED ? extent->fe_length : 0;
            start = extent->fe_logical + extent->fe_length;
        }
        if (request.map.fm_mapped_extents < EXTENTS_AT_ONCE)
            return shared;
    }
}

uint64_t file_identity_own_bytes(const FileIdentity *identity, int fd, uint64_t size, bool has_data) {
    // Some file systems count no blocks at all, and others none for a file that lies in its inode.
    if (has_data && identity->allocated == 0)
        return size;
    uint64_t shared = identity->system.shares_blocks ? shared_bytes(fd) : 0;
    return min_u64(size, identity->allocated - min_u64(shared, identity->allocated));
}

// A copy can be given its original's time of modification, but not its time of change or its inode number. Some views
// make up the number, some drop the fractions of a second, and some give the time of modification for both times.
ViewLikelihood file_identity_compare(const FileIdentity *a, const FileIdentity *b, bool same_name) {
    if (a->system.device == b->system.device || !(a->system.may_be_view || b->system.may_be_view) ||
        a->modified.tv_sec != b->modified.tv_sec)
        return VIEW_NO;
    bool changed_together = a->changed.tv_sec == b->changed.tv_sec;
    if (changed_together && a->inode == b->inode)
        return VIEW_YES;
    if (!same_name)
        return VIEW_NO;
    bool lacks_change_time = (a->system.may_be_view && same_time(a->changed, a->modified)) ||
                             (b->system.may_be_view && same_time(b->changed, b->modified));
    if (same_time(a->changed, b->changed) && same_time(a->modified, b->modified) && a->changed.tv_nsec)
        return VIEW_YES;
    return changed_together || lacks_change_time ? VIEW_PERHAPS : VIEW_NO;
}
