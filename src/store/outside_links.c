// A target is first worked out as text and judged by the mount table, so that a link into a dead mount cannot hang the
// search, and the many links that stay within a root cost one call each.
#include "store/outside_links.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "index-format/path.h"

enum { LARGE_ROOT = 250000 };

static bool is_held(const Inventory *inventory, const KnownRoot *own, const char *path) {
    const Mount *mount = mounts_holding(&inventory->mounts, path);
    for (size_t i = 0; i <= inventory->count; i++) {
        const KnownRoot *root = i ? inventory->roots[i - 1] : own;
        const char *top = root->record.path;
        if (top && file_is_within(path, top) &&
            (root->presence != DRIVE_PRESENT || mounts_holding(&inventory->mounts, top) == mount))
            return true;
    }
    return false;
}

// Replaces `target` with where the link's text leads, if no folder on the way is a link itself.
static bool read_target(const char *link, Buffer *target) {
    char text[PATH_MAX];
    ssize_t size = readlink(link, text, sizeof text - 1);
    if (size <= 0)
        return false;
    text[size] = '\0';
    target->size = 0;
    if (text[0] != '/')
        buffer_append(target, link, (size_t)(strrchr(link, '/') - link));
    for (char *rest = text, *name; (name = strsep(&rest, "/"));) {
        if (strcmp(name, "..") == 0) {
            while (target->size && target->data[--target->size] != '/')
                continue;
        } else if (*name && strcmp(name, ".") != 0) {
            buffer_printf(target, "/%s", name);
        }
    }
    if (!target->size)
        buffer_append_byte(target, '/');
    return !target->failed;
}

// What lies on a mount that may hang is taken for a folder.
static bool leads_outside(const Inventory *inventory, const KnownRoot *root, const char *link, Buffer *target) {
    if (!read_target(link, target) || is_held(inventory, root, buffer_string(target)))
        return false;
    const Mount *mount = mounts_holding(&inventory->mounts, buffer_string(target));
    if (mount && mount->kind == MOUNT_PSEUDO)
        return false;
    if (mount_may_hang(mount) && mount != mounts_holding(&inventory->mounts, link))
        return true;
    char real[PATH_MAX];
    struct stat facts;
    if (!realpath(link, real) || stat(real, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return false;
    target->size = 0;
    buffer_append_string(target, real);
    return !is_held(inventory, root, real);
}

static Status add_link(Inventory *inventory, Text path, Text target, OutsideLinks *found, Error *error) {
    OutsideLink link = {arena_copy(&inventory->arena, path), arena_copy(&inventory->arena, target)};
    if (!link.path || !link.target || !ARRAY_RESERVE(found->links, found->capacity, found->count + 1))
        return error_no_memory(error);
    found->links[found->count++] = link;
    return STATUS_OK;
}

// `overlay` is NULL unless it hides some of this snapshot.
static Status search_snapshot(Inventory *inventory, const KnownRoot *root, const Snapshot *snapshot,
                              const Snapshot *overlay, OutsideLinks *found, Error *error) {
    size_t range_count = 0;
    const IdRange *hidden = overlay ? snapshot_hidden(overlay, &range_count) : NULL;
    PathBuilder paths = {.style = PATH_STORED};
    Buffer target = {0};
    Status status = STATUS_OK;
    size_t range = 0;
    for (uint32_t entry = 0, next; status == STATUS_OK && entry < snapshot->header.entries; entry = next) {
        bool is_deepest = found->extent == LINKS_SHALLOW &&
                          column_value(snapshot, COLUMN_DEPTH, entry) >= OUTSIDE_LINKS_SHALLOW_DEPTH;
        next = (uint32_t)max_u64(entry + 1, is_deepest ? entry_end(snapshot, entry) : 0);
        while (range < range_count && hidden[range].end <= entry)
            range++;
        if ((entry_flags(snapshot, entry) & (ENTRY_TYPE_MASK | ENTRY_MEMBER)) != TYPE_LINK ||
            (range < range_count && hidden[range].first <= entry))
            continue;
        Text path = path_build(&paths, snapshot, entry);
        if (path.size && leads_outside(inventory, root, path.data, &target))
            status = add_link(inventory, path, buffer_text(&target), found, error);
    }
    if (status == STATUS_OK)
        status = target.failed ? error_no_memory(error) : path_status(&paths, error);
    buffer_free(&target);
    path_free(&paths);
    return status == STATUS_OK ? snapshot_status(snapshot, error) : status;
}

Status outside_links_find(Inventory *inventory, const KnownRoot *root, bool thorough, OutsideLinks *found,
                          Error *error) {
    const char *path = root->record.path;
    if (!root->snapshot || root->presence != DRIVE_PRESENT ||
        (mount_may_hang(mounts_holding(&inventory->mounts, path)) &&
         (!thorough || drive_knock(path, NULL) != DRIVE_PRESENT)))
        return STATUS_OK;
    found->extent = thorough || root->snapshot->header.entries < LARGE_ROOT ? LINKS_ALL : LINKS_SHALLOW;
    TRY(search_snapshot(inventory, root, root->snapshot, root->overlay, found, error));
    return root->overlay ? search_snapshot(inventory, root, root->overlay, NULL, found, error) : STATUS_OK;
}
