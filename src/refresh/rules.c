#include "refresh/rules.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "fs/access.h"
#include "query/exclude_set.h"
#include "refresh/disks.h"
#include "store/files.h"

struct RootRules {
    WalkRules walk;
    ExcludeSet *excludes;
    WalkFence *fences;
    size_t fence_capacity;
    Arena paths;
};

Status rules_add_fence(RootRules *rules, WalkFence fence, Error *error) {
    for (size_t i = 0; i < rules->walk.fence_count; i++) {
        if (strcmp(rules->fences[i].path, fence.path) == 0)
            return STATUS_OK;
    }
    fence.path = arena_copy(&rules->paths, text_of(fence.path));
    if (fence.reason && !(fence.reason = arena_copy(&rules->paths, text_of(fence.reason))))
        return error_no_memory(error);
    if (!fence.path || !ARRAY_RESERVE(rules->fences, rules->fence_capacity, rules->walk.fence_count + 1))
        return error_no_memory(error);
    rules->fences[rules->walk.fence_count++] = fence;
    rules->walk.fences = rules->fences;
    return STATUS_OK;
}

// The store may also show within the root through another mount than the one that names it.
static Status fence_store(RootRules *rules, const Inventory *inventory, const char *root, Error *error) {
    const MountTable *mounts = &inventory->mounts;
    Buffer store = {0};
    Buffer alias = {0};
    Status status = file_append_resolved(&store, inventory->store, error);
    if (status == STATUS_OK)
        status = rules_add_fence(rules, (WalkFence){.path = buffer_string(&store), .omit = true}, error);
    if (status == STATUS_OK && mounts_append_alias(&alias, mounts, store.data, mounts_holding(mounts, root)))
        status = rules_add_fence(rules, (WalkFence){.path = buffer_string(&alias), .omit = true}, error);
    if (status == STATUS_OK)
        status = buffer_status(&alias, error);
    buffer_free(&store);
    buffer_free(&alias);
    return status;
}

static Status fence_yielded(RootRules *rules, const Inventory *inventory, const RootRecord *record, Error *error) {
    Buffer folder = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < inventory->count; i++) {
        if (disks_find_yielded(&folder, &inventory->mounts, record, inventory->roots[i]))
            status = rules_add_fence(rules, (WalkFence){buffer_string(&folder), false, "indexed where it is mounted"},
                                     error);
    }
    if (status == STATUS_OK)
        status = buffer_status(&folder, error);
    buffer_free(&folder);
    return status;
}

// A file that is mounted over another, as containers do with /etc/hosts, is an entry like any other.
static bool is_mounted_file(const Mount *mount) {
    struct stat facts;
    return !mount_may_hang(mount) && lstat(mount->path, &facts) == 0 && !S_ISDIR(facts.st_mode);
}

static Status fence_mount(RootRules *rules, const Inventory *inventory, const RootRecord *record, const Mount *mount,
                          Error *error) {
    const char *reason = NULL;
    if (!inventory_present_at(inventory, mount->path)) {
        TRY(disks_refusal(inventory, record, mount, &reason, error));
        reason = reason ? reason : "another drive, which is not indexed";
    }
    return rules_add_fence(rules, (WalkFence){.path = mount->path, .reason = reason}, error);
}

// With snapdir=visible a dataset lists this folder, and entering any snapshot in it mounts that.
static Status fence_zfs_snapshots(RootRules *rules, const Mount *mount, Error *error) {
    if (!mount || strcmp(mount->type, "zfs") != 0)
        return STATUS_OK;
    FilePath path = files_path(mount->path[1] ? mount->path : "", ".zfs");
    return rules_add_fence(rules, (WalkFence){.path = path.text, .reason = "the snapshots of a ZFS dataset"}, error);
}

static Status add_fences(RootRules *rules, const Inventory *inventory, const RootRecord *record, Error *error) {
    const MountTable *mounts = &inventory->mounts;
    const Mount *own = mounts_holding(mounts, record->path);
    TRY(fence_store(rules, inventory, record->path, error));
    TRY(fence_zfs_snapshots(rules, own, error));
    for (size_t i = 0; i < mounts->count; i++) {
        const Mount *mount = &mounts->mounts[i];
        // The walk only ever comes to the mounts that stand on the root's own.
        if (mount->parent != own || !file_is_within(mount->path, record->path))
            continue;
        const Mount *visible = mounts_holding(mounts, mount->path);
        if (strcmp(visible->path, mount->path) == 0 && !is_mounted_file(visible))
            TRY(fence_mount(rules, inventory, record, visible, error));
    }
    return fence_yielded(rules, inventory, record, error);
}

static const char *judge_subvolume(void *context, const char *path, int fd) {
    (void)context;
    (void)path;
    return drive_is_snapshot(fd, NULL) ? mount_kind_text(MOUNT_SNAPSHOT) : NULL;
}

static Status judge_access(RootRules *rules, const char *root, Error *error) {
    MountTable mounts = {0};
    Status status = mounts_read(&mounts, error);
    rules->walk.access_is_opaque = access_is_opaque(mounts_holding(&mounts, root));
    mounts_free(&mounts);
    return status;
}

Status rules_make(const Inventory *inventory, const RootRecord *record, RootRules **rules, Error *error) {
    *rules = NULL;
    RootRules *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(error);
    const RootOptions *options = &record->options;
    Status status = exclude_set_compile(options->excludes, options->exclude_count, &made->excludes, error);
    made->walk.excludes = made->excludes;
    made->walk.skip_caches = options->exclude_caches;
    made->walk.judge_device = judge_subvolume;
    made->walk.acl_salt = options->shared ? max_u64(record->acl_salt, 1) : 0;
    if (status == STATUS_OK && options->shared)
        status = judge_access(made, record->path, error);
    if (status == STATUS_OK && inventory)
        status = add_fences(made, inventory, record, error);
    if (status == STATUS_OK)
        *rules = made;
    else
        rules_close(made);
    return status;
}

const WalkRules *rules_walk(const RootRules *rules) {
    return &rules->walk;
}

void rules_close(RootRules *rules) {
    if (!rules)
        return;
    exclude_set_free(rules->excludes);
    free(rules->fences);
    arena_free(&rules->paths);
    free(rules);
}
