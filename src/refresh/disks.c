// Each file is to be indexed once, at the path where people look for it. So a mount of something that a root already
// holds is skipped. A mounted btrfs subvolume is the exception: /home is its proper place, and /mnt/pool/@home is not.
// It becomes a root, and the root that shows the whole pool leaves it out. The same goes for the parts of an ostree
// system, such as /var, which all lie under /sysroot.
#include "refresh/disks.h"

#include <stdlib.h>

#include "base/file.h"
#include "query/exclude_set.h"

static bool is_strictly_within(const char *path, const char *folder) {
    return file_is_within(path, folder) && strcmp(path, folder) != 0;
}

// Whether the mount lies below the folder, and no other covers it.
static bool is_below(const MountTable *mounts, const Mount *mount, const char *folder) {
    return is_strictly_within(mount->path, folder) && mounts_holding(mounts, mount->path) == mount;
}

Status disks_is_excluded(const RootRecord *root, const char *path, bool *excluded, Error *error) {
    ExcludeSet *filter = NULL;
    *excluded = false;
    TRY(exclude_set_compile(root->options.excludes, root->options.exclude_count, &filter, error));
    const char *slash = path + (root->path[1] ? strlen(root->path) : 0);
    while (filter && !*excluded && slash[0] && slash[1]) {
        const char *end = strchrnul(slash + 1, '/');
        Text parent = {path, max_u64((size_t)(slash - path), 1)};
        *excluded = exclude_set_matches(filter, parent, (Text){slash + 1, (size_t)(end - slash - 1)});
        slash = end;
    }
    exclude_set_free(filter);
    return STATUS_OK;
}

static bool is_in_ostree(const char *path) {
    return strstr(path, "/ostree/deploy/") != NULL;
}

// Whether it stands where people look for its files, although another mount shows them too.
static bool is_proper_place(const Mount *mount) {
    return mount_is_subvolume(mount) || (is_in_ostree(mount->inside) && !is_in_ostree(mount->path));
}

static bool yields_to(const RootRecord *root, const RootRecord *other) {
    return root->discovered || (other->discovered && file_is_within(other->path, root->path));
}

// Whether the folder `path` shows strictly within the root, at another path. That one replaces `alias`.
static bool shows_within(Buffer *alias, const MountTable *mounts, const char *path, const RootRecord *root) {
    alias->size = 0;
    return mounts_append_alias(alias, mounts, path, mounts_holding(mounts, root->path)) &&
           is_strictly_within(buffer_string(alias), root->path) && strcmp(buffer_string(alias), path) != 0;
}

bool disks_find_yielded(Buffer *folder, const MountTable *mounts, const RootRecord *root, const KnownRoot *other) {
    return other->presence == DRIVE_PRESENT && yields_to(root, &other->record) &&
           shows_within(folder, mounts, other->record.path, root);
}

// Whether a crawl of the root comes to `path`, which lies within it and on its mount.
static Status reaches(const Inventory *inventory, const RootRecord *root, const char *path, bool *reached,
                      Error *error) {
    Buffer yielded = {0};
    bool left_out = false;
    for (size_t i = 0; !left_out && i < inventory->count; i++)
        left_out = disks_find_yielded(&yielded, &inventory->mounts, root, inventory->roots[i]) &&
                   file_is_within(path, buffer_string(&yielded));
    Status status = buffer_status(&yielded, error);
    buffer_free(&yielded);
    if (status == STATUS_OK && !left_out)
        status = disks_is_excluded(root, path, &left_out, error);
    *reached = !left_out;
    return status;
}

// Whether the root holds, at another path, what the mount shows.
static Status holds(const Inventory *inventory, const RootRecord *root, const Mount *mount, bool *held, Error *error) {
    const MountTable *mounts = &inventory->mounts;
    Buffer alias = {0};
    *held = mounts_append_alias(&alias, mounts, mount->path, mounts_holding(mounts, root->path)) &&
            file_is_within(buffer_string(&alias), root->path);
    if (*held && is_proper_place(mount) && strcmp(buffer_string(&alias), root->path) != 0)
        *held = !yields_to(root, &(RootRecord){.path = mount->path, .discovered = true});
    Status status = buffer_status(&alias, error);
    if (status == STATUS_OK && *held)
        status = reaches(inventory, root, buffer_string(&alias), held, error);
    buffer_free(&alias);
    return status;
}

// The kind of the mount, or of one on the way to it that is skipped with all beneath it.
static MountKind kind_below(const Mount *mount, const char *folder) {
    if (mount->kind != MOUNT_DISK)
        return mount->kind;
    for (const Mount *above = mount->parent; above && is_strictly_within(above->path, folder); above = above->parent) {
        if (above->kind == MOUNT_AUTOMATIC || above->kind == MOUNT_SNAPSHOT ||
            (mount_may_hang(above) && strcmp(above->path, mount->path) != 0))
            return above->kind == MOUNT_DISK ? MOUNT_NETWORK : above->kind;
    }
    return mount->parent && mount->parent->kind == MOUNT_AUTOMATIC ? MOUNT_AUTOMATIC : MOUNT_DISK;
}

Status disks_refusal(const Inventory *inventory, const RootRecord *top, const Mount *mount, const char **reason,
                     Error *error) {
    MountKind kind = kind_below(mount, top->path);
    *reason = kind == MOUNT_DISK ? NULL : mount_kind_text(kind);
    for (size_t i = 0; !*reason && i < inventory->count; i++) {
        const KnownRoot *root = inventory->roots[i];
        bool held = false;
        if (root->presence == DRIVE_PRESENT && strcmp(root->record.path, mount->path) != 0)
            TRY(holds(inventory, &root->record, mount, &held, error));
        if (held)
            *reason = "a second mount of what is indexed elsewhere";
    }
    if (!*reason && top->options.one_file_system)
        *reason = "another drive, left out by -x";
    return STATUS_OK;
}

static int compare_mounts(const void *left, const void *right) {
    const Mount *a = *(const Mount *const *)left;
    const Mount *b = *(const Mount *const *)right;
    int order = compare_u64(strlen(a->inside), strlen(b->inside));
    if (order == 0)
        order = is_in_ostree(a->path) - is_in_ostree(b->path);
    return order != 0 ? order : (a > b) - (a < b);
}

Status disks_list(const MountTable *mounts, const char *folder, const Mount ***list, size_t *count, Error *error) {
    *count = 0;
    *list = (const Mount **)calloc(mounts->count + 1, sizeof **list);
    if (!*list)
        return error_no_memory(error);
    for (size_t i = 0; i < mounts->count; i++) {
        if (is_below(mounts, &mounts->mounts[i], folder))
            (*list)[(*count)++] = &mounts->mounts[i];
    }
    qsort((void *)*list, *count, sizeof **list, compare_mounts);
    return STATUS_OK;
}
