#include "serve/share/guards.h"

#include <stdlib.h>

#include "index-format/record.h"

enum { ALL_READ = 0444, ALL_READ_AND_ENTER = 0555 };

typedef struct {
    Guards *made;
    size_t guard_capacity;
    size_t link_capacity;
    int64_t flags[COLUMN_BLOCK];
    int64_t links[COLUMN_BLOCK];
} GuardScan;

static uint32_t id_or_none(int64_t value) {
    return value >= 0 && value < NO_ID ? (uint32_t)value : NO_ID;
}

static bool add_guard(GuardScan *scan, uint32_t entry, bool is_folder) {
    Guards *made = scan->made;
    int64_t mode = column_value(made->snapshot, COLUMN_MODE, entry);
    bool has_acl = column_value(made->snapshot, COLUMN_ACL, entry) != 0;
    int64_t open = is_folder ? ALL_READ_AND_ENTER : ALL_READ;
    if (mode != VALUE_UNKNOWN && (mode & open) == open && !has_acl)
        return true;
    if (!ARRAY_RESERVE(made->guards, scan->guard_capacity, made->guard_count + 1))
        return false;
    made->guards[made->guard_count++] = (Guard){entry,
                                                id_or_none(column_value(made->snapshot, COLUMN_USER, entry)),
                                                id_or_none(column_value(made->snapshot, COLUMN_GROUP, entry)),
                                                mode == VALUE_UNKNOWN ? UINT16_MAX : (uint16_t)(mode & 07777),
                                                is_folder,
                                                has_acl};
    return true;
}

// Snapshots hold no device, so the time of creation tells apart the files of subvolumes that share an inode number.
static bool add_link(GuardScan *scan, uint32_t entry, bool is_repeat) {
    Guards *made = scan->made;
    int64_t inode = column_value(made->snapshot, COLUMN_INODE, entry);
    uint64_t file =
        (uint64_t)inode + (uint64_t)column_value(made->snapshot, COLUMN_CREATED, entry) * 0x9e3779b97f4a7c15;
    if (inode == VALUE_UNKNOWN)
        return true;
    if (!ARRAY_RESERVE(made->links, scan->link_capacity, made->link_count + 1))
        return false;
    made->links[made->link_count++] = (HardLink){file, entry, is_repeat};
    return true;
}

// `holder` is the first Folder that is not before the block, and is moved past it. Any file that has members is
// guarded, whatever its flags say.
static bool scan_block(GuardScan *scan, uint32_t first, uint32_t count, uint32_t *holder) {
    const Snapshot *snapshot = scan->made->snapshot;
    column_read(snapshot, COLUMN_FLAGS, first, count, scan->flags);
    column_read(snapshot, COLUMN_LINKS, first, count, scan->links);
    for (uint32_t entry; *holder < snapshot->header.folders; ++*holder) {
        if ((entry = folder_get(snapshot, *holder).entry) >= first + count)
            break;
        if (entry >= first)
            scan->flags[entry - first] |= ENTRY_ARCHIVE;
    }
    for (uint32_t i = 0; i < count; i++) {
        int64_t flags = scan->flags[i];
        bool is_folder = (flags & ENTRY_TYPE_MASK) == TYPE_DIR;
        if (flags & ENTRY_MEMBER)
            continue;
        if ((is_folder || flags & (ENTRY_ARCHIVE | ENTRY_UNREADABLE)) && !add_guard(scan, first + i, is_folder))
            return false;
        if (!is_folder && scan->links[i] > 1 && !add_link(scan, first + i, flags & ENTRY_REPEAT))
            return false;
    }
    return true;
}

static int compare_links(const void *left, const void *right) {
    const HardLink *a = left;
    const HardLink *b = right;
    return a->file != b->file ? compare_u64(a->file, b->file) : compare_u64(a->entry, b->entry);
}

static Status fill(Guards *made, Error *error) {
    GuardScan scan = {made};
    uint32_t entries = made->snapshot->header.entries;
    uint32_t holder = 0;
    for (uint32_t first = 0; first < entries; first += COLUMN_BLOCK)
        if (!scan_block(&scan, first, (uint32_t)min_u64(COLUMN_BLOCK, entries - first), &holder))
            return error_no_memory(error);
    if (made->link_count)
        qsort(made->links, made->link_count, sizeof *made->links, compare_links);
    return snapshot_status(made->snapshot, error);
}

Status guards_make(const Snapshot *snapshot, Guards **guards, Error *error) {
    if (!(*guards = malloc(sizeof **guards)))
        return error_no_memory(error);
    **guards = (Guards){snapshot_retain(snapshot), .references = 1};
    Status status = fill(*guards, error);
    if (status != STATUS_OK) {
        guards_close(*guards);
        *guards = NULL;
    }
    return status;
}

Guards *guards_retain(Guards *guards) {
    __atomic_add_fetch(&guards->references, 1, __ATOMIC_RELAXED);
    return guards;
}

void guards_close(Guards *guards) {
    if (!guards || __atomic_sub_fetch(&guards->references, 1, __ATOMIC_ACQ_REL) != 0)
        return;
    snapshot_close(guards->snapshot);
    free(guards->guards);
    free(guards->links);
    free(guards);
}

bool guards_admit(const Guards *guards, const Guard *guard, const Caller *caller) {
    AccessRule rule = {guard->user == NO_ID ? VALUE_UNKNOWN : (int64_t)guard->user,
                       guard->group == NO_ID ? VALUE_UNKNOWN : (int64_t)guard->group,
                       guard->mode == UINT16_MAX ? VALUE_UNKNOWN : (int64_t)guard->mode, text_of("")};
    if (guard->has_acl && guard->user != caller->user)
        rule.acl =
            snapshot_record(guards->snapshot, RECORD_ACL, column_value(guards->snapshot, COLUMN_ACL, guard->entry));
    return access_allows(&rule, caller, ACCESS_READ) &&
           (!guard->is_folder || access_allows(&rule, caller, ACCESS_ENTER));
}

const Guard *guards_from(const Guards *guards, uint32_t entry) {
    size_t low = 0;
    for (size_t high = guards->guard_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (guards->guards[middle].entry < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return guards->guards + low;
}
