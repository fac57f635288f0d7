// A folder is watched before it is read, and an event only says where to look. So whatever happens in between is
// either seen or reported, and the order and the loss of events do not matter to the result.
#include "watch/reconcile.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "archive/archive.h"
#include "base/file.h"
#include "base/quote.h"
#include "fs/opener.h"
#include "query/exclude_set.h"
#include "walk/walker_entry.h"
#include "watch/ignore_changes.h"

enum {
    LISTING_STEP = 32 << 10,
    LISTING_PEEK = 1024, // holds `.`, `..` and the longest name
    ARCHIVE_FLAGS = ENTRY_ARCHIVE | ENTRY_PARTIAL | ENTRY_ENCRYPTED | ENTRY_UNREADABLE, // what a listing adds
};

// The reading of one folder.
typedef struct {
    Reconciler *reconciler;
    Mirror *mirror;
    MirrorNode *folder;
    int fd;
    Queue priority; // for the folders that turn out to need reading
    bool listed;    // the names come from a listing, and not from events
    int trouble;    // the first errno from the folder or an entry
} FolderVisit;

// A name in that folder.
typedef struct {
    Text name;
    unsigned char type; // as it was listed
    bool relist;        // if it is an archive, even though its facts are the same
    uint32_t entry;     // for a listing: the base's
} Item;

static void meet_trouble(FolderVisit *visit, int code) {
    if (!visit->trouble || opener_is_exhausted(code))
        visit->trouble = code;
}

// Returns 0 or an errno.
static int examine_folder(Reconciler *reconciler, int fd, WalkEntry *entry) {
    int code = walker_examine_access(reconciler->rules, fd, entry, &reconciler->acl);
    if (!code)
        mirror_record_acl(reconciler->mirror, &entry->facts, buffer_text(&reconciler->acl));
    return code;
}

static const char *child_path(const FolderVisit *visit, Text name) {
    Buffer *path = &visit->reconciler->child_path;
    path->size = 0;
    if (visit->reconciler->path.size > 1)
        buffer_append_text(path, buffer_text(&visit->reconciler->path));
    buffer_append_byte(path, '/');
    buffer_append_text(path, name);
    visit->mirror->failed |= path->failed;
    return buffer_string(path);
}

static const WalkFence *fence_at(const FolderVisit *visit, Text name) {
    const WalkRules *rules = visit->reconciler->rules;
    const char *path = child_path(visit, name);
    for (size_t i = 0; i < rules->fence_count; i++)
        if (strcmp(rules->fences[i].path, path) == 0)
            return &rules->fences[i];
    return NULL;
}

// The child's node, after making way if it changes from or to a folder.
static MirrorNode *node_for(const FolderVisit *visit, Text name, Child child, bool as_folder) {
    if (child_exists(child)) {
        EntryFacts facts = mirror_facts(visit->mirror, child);
        if (facts_are_folder(&facts) != as_folder) {
            mirror_remove(visit->mirror, visit->folder, name, child);
            child = mirror_find(visit->mirror, visit->folder, name);
        }
    }
    return mirror_node(visit->mirror, visit->folder, name, child);
}

static void set_file(const FolderVisit *visit, const Item *item, Child child, EntryFacts facts) {
    Mirror *mirror = visit->mirror;
    bool is_archive = visit->reconciler->archives && facts_flags(&facts) == TYPE_FILE &&
                      facts.value[COLUMN_INODE] != VALUE_UNKNOWN && archive_has_extension(item->name);
    if (is_archive) {
        WalkEntry entry = {facts};
        walker_examine_file_access(visit->reconciler->rules, visit->fd, item->name.data, &entry,
                                   &visit->reconciler->acl);
        facts = entry.facts;
        mirror_record_acl(mirror, &facts, buffer_text(&visit->reconciler->acl));
    }
    facts.value[COLUMN_FLAGS] |= clutter_of_entry(visit->reconciler->clutter, item->name, false);
    if (child_exists(child)) {
        EntryFacts before = mirror_facts(mirror, child);
        uint32_t derived = facts_flags(&before) & (ENTRY_REPEAT | ARCHIVE_FLAGS);
        bool is_listed = derived & ARCHIVE_FLAGS || (child.node && child.node->wants_listing);
        before.value[COLUMN_FLAGS] &= ~(int64_t)derived;
        // Times are whole seconds, so they may not show that an archive was written again.
        if (!facts_differ(&before, &facts) && is_listed == is_archive && !(is_archive && item->relist))
            return;
        mirror_doubt_links(mirror, &before);
    }
    MirrorNode *node = node_for(visit, item->name, child, false);
    if (!node)
        return;
    mirror_clear(mirror, node);
    mirror_set(mirror, node, &facts);
    mirror_touch(mirror, node);
    mirror_note(mirror, node, NULL, NULL);
    mirror_want_listing(mirror, node, is_archive);
    mirror_doubt_links(mirror, &facts);
}

// Gives a folder its facts, with `flags`, and a note if it is unreadable or skipped and has changed or moved.
static void set_folder(Mirror *mirror, MirrorNode *node, EntryFacts facts, uint32_t flags, const char *reason) {
    static const uint32_t noted = ENTRY_UNREADABLE | ENTRY_SKIPPED;
    uint32_t before = node->gone ? 0 : facts_flags(&node->facts);
    facts.value[COLUMN_FLAGS] = TYPE_DIR | flags;
    mirror_set(mirror, node, &facts);
    if (node->changed && (reason || (before & noted) != (flags & noted)))
        mirror_note(mirror, node, flags & ENTRY_SKIPPED ? NOTE_SKIPPED : NOTE_UNREADABLE, reason);
}

static void close_folder(const FolderVisit *visit, Text name, Child child, EntryFacts facts, uint32_t flag,
                         const char *reason) {
    MirrorNode *node = node_for(visit, name, child, true);
    if (!node)
        return;
    mirror_clear(visit->mirror, node);
    mirror_set_state(visit->mirror, node, FOLDER_CLOSED);
    scan_queue_drop(&visit->mirror->scan_queue, node);
    set_folder(visit->mirror, node, facts, flag | clutter_of_entry(visit->reconciler->clutter, name, true), reason);
}

static MirrorNode *node_of(Subscriber *subscriber) {
    return subscriber ? (MirrorNode *)((char *)subscriber - offsetof(MirrorNode, subscriber)) : NULL;
}

static bool is_within(const MirrorNode *node, const MirrorNode *top) {
    while (node && node != top)
        node = node->parent;
    return node;
}

static bool access_differs(const EntryFacts *a, const EntryFacts *b) {
    return a->value[COLUMN_MODE] != b->value[COLUMN_MODE] || a->value[COLUMN_USER] != b->value[COLUMN_USER] ||
           a->value[COLUMN_GROUP] != b->value[COLUMN_GROUP] || a->value[COLUMN_ACL] != b->value[COLUMN_ACL];
}

static void follow(Mirror *mirror, MirrorNode *folder, uint64_t key) {
    bool watched = key && monitor_subscribe(mirror->monitor, &folder->subscriber, key, mirror);
    mirror_set_state(mirror, folder, watched ? FOLDER_WATCHED : FOLDER_UNWATCHED);
}

// At its new path, other things beneath a folder may be excluded, the members of its archives among them.
static void judge_again(Mirror *mirror, MirrorNode *top) {
    for (MirrorNode *node = top; node; node = node_after(node, top, true))
        node->moved = true;
    reconcile_rescan(mirror, top, false, QUEUE_URGENT);
}

// The node of the open folder `fd`: the one that is there, one that has moved there, or a new one.
static MirrorNode *identify_folder(const FolderVisit *visit, Text name, Child child, const WalkEntry *entry, int fd) {
    Mirror *mirror = visit->mirror;
    bool hopeless = child.node && child.node->state == FOLDER_UNWATCHED &&
                    child.node->facts.value[COLUMN_INODE] == entry->facts.value[COLUMN_INODE] &&
                    monitor_is_full(mirror->monitor, entry->device);
    uint64_t key = hopeless ? 0 : monitor_key(mirror->monitor, fd, child_path(visit, name), entry->device, false);
    MirrorNode *known = node_of(monitor_find(mirror->monitor, key, mirror));
    if (known && known == child.node)
        return known;
    if (known && is_within(visit->folder, known))
        return NULL; // the folder being read has moved too, and will be read again
    if (known || (child.node && child.node->state == FOLDER_WATCHED)) {
        mirror_remove(mirror, visit->folder, name, child);
        child = mirror_find(mirror, visit->folder, name);
    }
    if (known) {
        mirror_move(mirror, known, visit->folder, name);
        scan_queue_mark(&mirror->scan_queue, known, NULL, CHANGE_FACTS); // other ignore rules may hold there
        if (exclude_set_needs_path(visit->reconciler->rules->excludes))
            judge_again(mirror, known);
        return known;
    }
    MirrorNode *node = node_for(visit, name, child, true);
    if (node) {
        follow(mirror, node, key);
        scan_queue_scan(&mirror->scan_queue, node, visit->priority);
    }
    return node;
}

static void enter_folder(const FolderVisit *visit, Text name, Child child, const WalkEntry *entry, int fd) {
    Mirror *mirror = visit->mirror;
    MirrorNode *node = identify_folder(visit, name, child, entry, fd);
    if (!node) {
        scan_queue_scan(&mirror->scan_queue, visit->folder, QUEUE_URGENT);
        return;
    }
    node->device = entry->device;
    const char *reason = walker_reason_to_skip(visit->reconciler->rules, child_path(visit, name), fd,
                                               entry->device != visit->folder->device);
    if (!reason && walker_is_store(fd))
        reason = WALK_REASON_STORE;
    uint32_t before = node->gone ? 0 : facts_flags(&node->facts);
    if (reason)
        mirror_clear(mirror, node);
    else if (before & ENTRY_SKIPPED || access_differs(&node->facts, &entry->facts))
        scan_queue_scan(&mirror->scan_queue, node, visit->priority);
    uint32_t flags = clutter_of_entry(visit->reconciler->clutter, name, true);
    if (!flags && clutter_is_tagged(fd))
        flags = ENTRY_CLUTTER;
    flags |= reason ? ENTRY_SKIPPED : before & (ENTRY_EMPTY | ENTRY_UNREADABLE);
    set_folder(mirror, node, entry->facts, flags, reason);
}

static void reconcile_subfolder(FolderVisit *visit, Text name, Child child, WalkEntry entry) {
    int fd = file_open_at(visit->fd, name.data, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    int code = fd < 0 ? errno : examine_folder(visit->reconciler, fd, &entry);
    char text[128];
    if (!code)
        enter_folder(visit, name, child, &entry, fd);
    else if (opener_is_exhausted(code))
        meet_trouble(visit, code);
    else if (walker_is_gone(code))
        mirror_remove(visit->mirror, visit->folder, name, child);
    else
        close_folder(visit, name, child, entry.facts, ENTRY_UNREADABLE, strerror_r(code, text, sizeof text));
    file_close(&fd);
}

static void skip_entry(const FolderVisit *visit, const Item *item, Child child, const char *reason) {
    EntryFacts facts = walker_listed_facts(item->type, TYPE_DIR);
    facts.value[COLUMN_FLAGS] |= ENTRY_SKIPPED;
    if (facts_are_folder(&facts))
        close_folder(visit, item->name, child, facts, ENTRY_SKIPPED, reason);
    else
        set_file(visit, item, child, facts);
}

static void reconcile_entry(FolderVisit *visit, const Item *item, Child child) {
    const WalkFence *fence = fence_at(visit, item->name);
    bool left_out = (fence && fence->omit) || exclude_set_matches(visit->reconciler->rules->excludes,
                                                                  buffer_text(&visit->reconciler->path), item->name);
    WalkEntry entry = {walker_listed_facts(item->type, TYPE_FILE)};
    int code = left_out || fence ? 0 : walker_examine(visit->fd, item->name.data, &entry);
    if (left_out || code == ENOENT) {
        mirror_remove(visit->mirror, visit->folder, item->name, child);
        return;
    }
    if (code)
        meet_trouble(visit, code);
    if ((fence || code) && !visit->listed) // only a listing can say whether it is there, and what it is
        scan_queue_scan(&visit->mirror->scan_queue, visit->folder, QUEUE_URGENT);
    else if (fence || (entry.mounted && facts_are_folder(&entry.facts)))
        skip_entry(visit, item, child, fence ? fence->reason : WALK_REASON_MOUNTED);
    else if (facts_are_folder(&entry.facts))
        reconcile_subfolder(visit, item->name, child, entry);
    else
        set_file(visit, item, child, entry.facts);
}

// Reads the listing, or just enough of it to tell whether the folder is empty.
static void read_listing(FolderVisit *visit, bool whole) {
    Buffer *listing = &visit->reconciler->listing;
    size_t step = whole ? LISTING_STEP : LISTING_PEEK;
    listing->size = 0;
    while ((whole || listing->size < LISTING_PEEK / 2) && buffer_reserve(listing, step)) {
        ssize_t size = getdents64(visit->fd, listing->data + listing->size, step);
        if (size < 0 && errno != EINTR && errno != ENOENT)
            meet_trouble(visit, errno);
        if (size == 0 || (size < 0 && errno != EINTR))
            break;
        listing->size += size > 0 ? (size_t)size : 0;
    }
    visit->mirror->failed |= listing->failed;
}

// Steps through the listing, from an `*at` of 0.
static bool next_item(const Buffer *listing, size_t *at, Item *item) {
    while (*at < listing->size) {
        const struct dirent64 *listed = (const struct dirent64 *)(listing->data + *at);
        *at += listed->d_reclen;
        *item = (Item){text_of(listed->d_name), listed->d_type, false, NO_ID};
        if (strcmp(listed->d_name, ".") != 0 && strcmp(listed->d_name, "..") != 0)
            return true;
    }
    return false;
}

// Removes the children that are not among the sorted `items`, and tells the others their entries in the base.
static void remove_missing(const FolderVisit *visit, Item *items, size_t count) {
    Mirror *mirror = visit->mirror;
    MirrorNode *folder = visit->folder;
    uint32_t end = folder->origin == NO_ID ? 0 : entry_end(mirror->base, folder->origin);
    for (uint32_t entry = folder->origin + 1; entry < end; entry = entry_end(mirror->base, entry)) {
        Item known = {name_text(mirror->base, entry_name(mirror->base, entry))};
        Item *item = bsearch(&known, items, count, sizeof *items, node_compare_names);
        if (item)
            item->entry = entry;
        else if (!mirror_find_node(folder, known.name))
            mirror_remove(mirror, folder, known.name, (Child){NULL, entry});
    }
    for (MirrorNode *node = folder->first_child, *next; node; node = next) {
        next = node->next;
        if (!bsearch(&(Item){node->name}, items, count, sizeof *items, node_compare_names))
            mirror_remove(mirror, folder, node->name, (Child){node, node->slot});
    }
}

static void scan_folder(FolderVisit *visit) {
    const Buffer *listing = &visit->reconciler->listing;
    Item *items = malloc((listing->size / offsetof(struct dirent64, d_name) + 1) * sizeof *items);
    if (!items) {
        visit->mirror->failed = true;
        return;
    }
    size_t count = 0;
    for (size_t at = 0; next_item(listing, &at, &items[count]);)
        items[count++].relist = visit->folder->moved;
    visit->folder->moved = false;
    qsort(items, count, sizeof *items, node_compare_names);
    remove_missing(visit, items, count);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || node_compare_names(&items[i], &items[i + 1]) != 0)
            reconcile_entry(visit, &items[i], (Child){mirror_find_node(visit->folder, items[i].name), items[i].entry});
    free(items);
}

static void reconcile_marks(FolderVisit *visit) {
    Mirror *mirror = visit->mirror;
    MirrorNode *folder = visit->folder;
    for (Mark *mark; (mark = scan_queue_take_mark(folder)); free(mark)) {
        bool is_tag = visit->reconciler->rules->skip_caches && strcmp(mark->name.data, "CACHEDIR.TAG") == 0;
        if (folder->parent && (is_tag || walker_is_sign_of_store(mark->name.data)))
            scan_queue_mark(&mirror->scan_queue, folder->parent, folder->name.data, CHANGE_FACTS);
        if (facts_flags(&folder->facts) & ENTRY_SKIPPED)
            continue;
        ignore_changes_note_event(mirror, folder, mark->name.data);
        reconcile_entry(visit, &(Item){mark->name, DT_UNKNOWN, mark->rewritten},
                        mirror_find(mirror, folder, mark->name));
        // Where names ignore case, one that was renamed to another spelling can still be found.
        if (mark->departed && child_exists(mirror_find(mirror, folder, mark->name)))
            scan_queue_scan(&mirror->scan_queue, folder, QUEUE_URGENT);
    }
}

static void visit_folder(FolderVisit *visit, const WalkEntry *entry) {
    MirrorNode *folder = visit->folder;
    uint32_t flags = facts_flags(&folder->facts) & (ENTRY_SKIPPED | ENTRY_UNREADABLE);
    visit->listed = !folder->marked;
    visit->priority = folder->marked ? QUEUE_URGENT : folder->scan;
    folder->device = entry->device;
    folder->marked = false;
    if (visit->listed)
        folder->scan = QUEUE_NONE;
    else if (access_differs(&folder->facts, &entry->facts))
        scan_queue_scan(&visit->mirror->scan_queue, folder, QUEUE_URGENT);
    reconcile_marks(visit);
    const char *reason = NULL;
    char text[128];
    if (!(flags & ENTRY_SKIPPED)) {
        read_listing(visit, visit->listed);
        if (visit->listed) {
            scan_folder(visit);
            flags = visit->trouble ? ENTRY_UNREADABLE : 0;
            reason = visit->trouble ? strerror_r(visit->trouble, text, sizeof text) : NULL;
        }
        if (!flags && !next_item(&visit->reconciler->listing, &(size_t){0}, &(Item){0}))
            flags = ENTRY_EMPTY;
    }
    set_folder(visit->mirror, folder, entry->facts, flags | clutter_of_folder(visit->reconciler->clutter), reason);
    scan_queue_add(&visit->mirror->scan_queue, folder);
}

static bool is_same_folder(const MirrorNode *folder, const WalkEntry *entry) {
    return entry->facts.value[COLUMN_INODE] == folder->facts.value[COLUMN_INODE] &&
           (!folder->device || folder->device == entry->device);
}

Status reconcile_folder(Reconciler *reconciler, MirrorNode *folder, Error *error) {
    Mirror *mirror = reconciler->mirror;
    if (folder->state == FOLDER_CLOSED)
        scan_queue_drop(&mirror->scan_queue, folder);
    if (folder->state == FOLDER_CLOSED || !mirror_path(mirror, folder, &reconciler->path))
        return STATUS_OK; // one in limbo keeps its marks, in case it comes back
    const char *path = buffer_string(&reconciler->path);
    FolderVisit visit = {reconciler, mirror, folder, file_open_long(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW)};
    WalkEntry entry = {0};
    visit.trouble = visit.fd < 0 ? errno : examine_folder(reconciler, visit.fd, &entry);
    bool found = !visit.trouble && is_same_folder(folder, &entry) && (folder->parent || folder->state != FOLDER_UNSEEN);
    Status status = found ? clutter_enter(reconciler->clutter, text_of(path), visit.fd, (Text){0}, error) : STATUS_OK;
    if (found && status == STATUS_OK) {
        ignore_changes_note_rules(mirror, folder, clutter_fingerprint(reconciler->clutter));
        visit_folder(&visit, &entry);
    }
    file_close(&visit.fd);
    TRY(status);
    if (opener_is_exhausted(visit.trouble))
        return error_system(error, visit.trouble, "cannot read the folder %s", quoted(path).text);
    if (!found && !folder->parent)
        return error_set(error, STATUS_NOT_FOUND, "the root %s is gone", quoted(path).text);
    if (!found) {
        scan_queue_defer(&mirror->scan_queue, folder);
        scan_queue_mark(&mirror->scan_queue, folder->parent, folder->name.data, CHANGE_FACTS);
    }
    return STATUS_OK;
}

Status reconcile_start(Reconciler *reconciler, int fd, Error *error) {
    Mirror *mirror = reconciler->mirror;
    MirrorNode *root = mirror->root;
    WalkEntry entry;
    int code = examine_folder(reconciler, fd, &entry);
    if (code)
        return error_system(error, code, "cannot read the folder %s", quoted(mirror->base->root).text);
    root->device = entry.device;
    if (!reconciler->clutter && !(reconciler->clutter = clutter_open(mirror->base->root)))
        return error_no_memory(error);
    TRY(clutter_look_outside(reconciler->clutter, mirror->base->root, &reconciler->outside, error));
    set_folder(mirror, root, entry.facts, facts_flags(&root->facts) & (ENTRY_EMPTY | ENTRY_UNREADABLE | ENTRY_IGNORED),
               NULL);
    mirror_set_state(mirror, root, FOLDER_UNSEEN);
    follow(mirror, root, monitor_key(mirror->monitor, fd, mirror->base->root, entry.device, true));
    reconcile_rescan(mirror, root, false, QUEUE_BACKGROUND);
    return STATUS_OK;
}

void reconcile_event(Subscriber *subscriber, const char *name, MonitorEvent change) {
    MirrorNode *folder = node_of(subscriber);
    ScanQueue *scan_queue = &folder->mirror->scan_queue;
    if (change == CHANGE_SILENCE)
        mirror_set_state(folder->mirror, folder, FOLDER_UNSEEN);
    if (!name && folder->parent && folder->parent != &folder->mirror->limbo)
        scan_queue_mark(scan_queue, folder->parent, folder->name.data, CHANGE_FACTS);
    scan_queue_mark(scan_queue, folder, name, change);
}

void reconcile_rescan(Mirror *mirror, MirrorNode *top, bool only_unwatched, Queue priority) {
    for (MirrorNode *node = top; node; node = node_after(node, top, true))
        if (node->state == FOLDER_UNWATCHED || (node->state == FOLDER_WATCHED && !only_unwatched))
            scan_queue_scan(&mirror->scan_queue, node, priority);
}

Status reconcile_check_outside(Reconciler *reconciler, Error *error) {
    Mirror *mirror = reconciler->mirror;
    uint64_t before = reconciler->outside;
    TRY(clutter_look_outside(reconciler->clutter, mirror->base->root, &reconciler->outside, error));
    if (reconciler->outside != before)
        reconcile_rescan(mirror, mirror->root, false, QUEUE_BACKGROUND);
    return STATUS_OK;
}

void reconcile_fences(Mirror *mirror, const WalkRules *rules) {
    for (size_t i = 0; i < rules->fence_count; i++) {
        const char *path = rules->fences[i].path;
        const char *slash = strrchr(path, '/');
        char *above = strndup(path, slash && slash > path ? (size_t)(slash - path) : 1);
        MirrorNode *folder = above ? mirror_locate(mirror, above).node : NULL;
        mirror->failed |= !above;
        if (folder && (folder->state == FOLDER_WATCHED || folder->state == FOLDER_UNWATCHED))
            scan_queue_scan(&mirror->scan_queue, folder, QUEUE_URGENT);
        free(above);
    }
}

void reconcile_free(Reconciler *reconciler) {
    clutter_close(reconciler->clutter);
    buffer_free(&reconciler->path);
    buffer_free(&reconciler->child_path);
    buffer_free(&reconciler->listing);
    buffer_free(&reconciler->acl);
}
