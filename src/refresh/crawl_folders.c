// `refresh DIR`. The new snapshot is the old one with some *cuts*: entries that are crawled again, with all beneath
// them.
//
// A change inside a folder shows outside it in three ways, and each is followed:
// - the totals above, which the builder derives anew;
// - its parent's times and emptiness, if the folder itself has come or gone;
// - the other links to a file that has, or had, one inside it. These become cuts too.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/quote.h"
#include "builder/rebuild.h"
#include "index-format/path.h"
#include "refresh/crawl.h"
#include "store/ranges.h"
#include "store/upgrade.h"
#include "walk/walker_entry.h"

enum { PATHS_A_STEP = 1024 };

typedef struct {
    Crawl *crawl;
    const Snapshot *base;
    IdRange *cuts;
    size_t cut_count;
    size_t cut_capacity;
    RebuildChange *parents; // of the cuts that stand for the job's folders
    size_t parent_count;
    Arena strings;
} FolderCrawl;

static bool is_listed_folder(const Snapshot *snapshot, uint32_t entry) {
    return (entry_flags(snapshot, entry) & (ENTRY_TYPE_MASK | ENTRY_UNREADABLE | ENTRY_SKIPPED)) == TYPE_DIR;
}

static Status add_cut(FolderCrawl *folders, uint32_t entry, Error *error) {
    if (!ARRAY_RESERVE(folders->cuts, folders->cut_capacity, folders->cut_count + 1))
        return error_no_memory(error);
    folders->cuts[folders->cut_count++] = (IdRange){entry, entry_end(folders->base, entry)};
    return STATUS_OK;
}

static bool can_be_entered(const char *path) {
    int fd = file_open_long(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    bool opened = fd >= 0;
    file_close(&fd);
    return opened;
}

// Goes down to `folder`, and stops early at one that was not entered or now cannot be. The crawl's rules then decide
// about that, as they would in a whole crawl. `*entry` is NO_ID if the base lacks it.
static Status find_top(FolderCrawl *folders, const char *folder, const char **top, uint32_t *parent, uint32_t *entry,
                       Error *error) {
    char *path = arena_copy(&folders->strings, text_of(folder));
    if (!path)
        return error_no_memory(error);
    *top = path;
    *entry = 0;
    for (char *end = path + strlen(folders->base->root);; *end++ = '/') {
        end = strchrnul(end + (*end == '/'), '/');
        bool is_last = !*end;
        *end = '\0';
        PathPlace place;
        TRY(path_locate(folders->base, text_of(path), &place, error));
        *parent = *entry;
        *entry = place.found ? place.entry : NO_ID;
        if (is_last || !place.found || !is_listed_folder(folders->base, *entry) || !can_be_entered(path))
            return STATUS_OK;
    }
}

// 0 or an errno.
static int examine_folder(const Gatherer *gatherer, const char *path, EntryFacts *facts) {
    WalkEntry now = {0};
    int fd = file_open_long(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    Buffer acl = {0};
    int code = fd < 0 ? errno : walker_examine_access(rules_walk(gatherer->rules), fd, &now, &acl);
    if (!code && now.facts.value[COLUMN_ACL] > 0)
        builder_record(gatherer->builder, RECORD_ACL, now.facts.value[COLUMN_ACL], buffer_text(&acl));
    buffer_free(&acl);
    DIR *listing = code ? NULL : fdopendir(fd);
    if (!listing) {
        code = code ? code : errno;
        file_close(&fd);
        return code;
    }
    now.facts.value[COLUMN_FLAGS] = facts->value[COLUMN_FLAGS] & ~(int64_t)BUILDER_OCCUPIED;
    for (const struct dirent *entry; !(now.facts.value[COLUMN_FLAGS] & BUILDER_OCCUPIED) && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            now.facts.value[COLUMN_FLAGS] |= BUILDER_OCCUPIED;
    closedir(listing);
    *facts = now.facts;
    return 0;
}

static Status add_parent(FolderCrawl *folders, uint32_t parent, Error *error) {
    RebuildChange *change = &folders->parents[folders->parent_count++];
    *change = (RebuildChange){parent, rebuild_facts(folders->base, parent)};
    PathBuilder paths = {.style = PATH_STORED};
    Text path;
    Status status = path_build_checked(&paths, folders->base, parent, &path, error);
    int code = status == STATUS_OK ? examine_folder(folders->crawl->gatherer, path.data, &change->facts) : 0;
    if (code)
        status = error_system(error, code, "cannot read the folder %s", quoted_text(path).text);
    path_free(&paths);
    return status;
}

// A folder that has gone is a change like any other, but one that never was is a mistake.
static Status check_folder(const Snapshot *base, const char *folder, Error *error) {
    PathPlace place;
    TRY(path_locate(base, text_of(folder), &place, error));
    if (place.found && (entry_flags(base, place.entry) & (ENTRY_TYPE_MASK | ENTRY_MEMBER)) == TYPE_DIR)
        return STATUS_OK;
    int fd = file_open_long(folder, O_PATH | O_DIRECTORY);
    if (fd < 0)
        return error_system(error, errno, "cannot refresh %s", quoted(folder).text);
    file_close(&fd);
    return STATUS_OK;
}

static Status walk_folders(FolderCrawl *folders, Error *error) {
    Crawl *crawl = folders->crawl;
    for (size_t i = 0; i < crawl->job->folder_count; i++) {
        uint32_t parent = NO_ID;
        uint32_t entry = NO_ID;
        const char *top = NULL;
        TRY(check_folder(folders->base, crawl->job->folders[i], error));
        TRY(find_top(folders, crawl->job->folders[i], &top, &parent, &entry, error));
        TRY(add_parent(folders, parent, error));
        if (entry != NO_ID) {
            TRY(add_cut(folders, entry, error));
            int64_t beneath = column_value(folders->base, COLUMN_ENTRIES, entry);
            crawl->expected += 1 + (beneath == VALUE_UNKNOWN ? 0 : (uint64_t)beneath);
        }
        TRY(walker_add_path(crawl->gatherer->walk, text_of(top), error));
    }
    return gatherer_drain(crawl->gatherer, error);
}

static int compare_inodes(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static bool is_plain_non_folder(const Snapshot *snapshot, uint32_t entry) {
    uint32_t flags = entry_flags(snapshot, entry);
    return !(flags & ENTRY_MEMBER) && (flags & ENTRY_TYPE_MASK) != TYPE_DIR;
}

// The inodes of the files of several links that are or were in the cuts, in order.
static Status list_linked(const FolderCrawl *folders, Buffer *inodes, Error *error) {
    const Snapshot *base = folders->base;
    buffer_append_text(inodes, buffer_text(&folders->crawl->gatherer->linked));
    for (const IdRange *cut = folders->cuts; cut < folders->cuts + folders->cut_count; cut++) {
        for (uint32_t entry = cut->first; entry < cut->end; entry++) {
            if (column_value(base, COLUMN_LINKS, entry) > 1 && is_plain_non_folder(base, entry))
                buffer_append(inodes, &(int64_t){column_value(base, COLUMN_INODE, entry)}, sizeof(int64_t));
        }
    }
    TRY(buffer_status(inodes, error));
    if (inodes->size)
        qsort(inodes->data, inodes->size / sizeof(int64_t), sizeof(int64_t), compare_inodes);
    return STATUS_OK;
}

static Status walk_link(FolderCrawl *folders, PathBuilder *paths, uint32_t entry, Error *error) {
    Gatherer *gatherer = folders->crawl->gatherer;
    Text path;
    TRY(path_build_checked(paths, folders->base, entry, &path, error));
    TRY(add_cut(folders, entry, error));
    TRY(walker_add_path(gatherer->walk, path, error));
    return folders->cut_count % PATHS_A_STEP ? STATUS_OK : gatherer_drain(gatherer, error);
}

static Status walk_other_links(FolderCrawl *folders, Error *error) {
    const Snapshot *base = folders->base;
    Buffer inodes = {0};
    PathBuilder paths = {.style = PATH_STORED};
    size_t top_count = folders->cut_count = ranges_tidy(folders->cuts, folders->cut_count, base->header.entries);
    Status status = list_linked(folders, &inodes, error);
    size_t next = 0;
    for (uint32_t entry = 0; status == STATUS_OK && inodes.size && entry < base->header.entries; entry++) {
        if (next < top_count && entry == folders->cuts[next].first) {
            entry = folders->cuts[next++].end - 1;
            continue;
        }
        int64_t inode = column_value(base, COLUMN_INODE, entry);
        if (bsearch(&inode, inodes.data, inodes.size / sizeof inode, sizeof inode, compare_inodes) &&
            is_plain_non_folder(base, entry))
            status = walk_link(folders, &paths, entry, error);
    }
    path_free(&paths);
    buffer_free(&inodes);
    folders->cut_count = ranges_tidy(folders->cuts, folders->cut_count, base->header.entries);
    return status == STATUS_OK ? gatherer_drain(folders->crawl->gatherer, error) : status;
}

static int compare_cut(const void *entry, const void *cut) {
    const IdRange *range = cut;
    return (*(const uint32_t *)entry >= range->end) - (*(const uint32_t *)entry < range->first);
}

static Status keep_notes(const FolderCrawl *folders, Error *error) {
    SnapshotNote note;
    for (uint64_t position = 0; snapshot_next_note(folders->base, &position, &note);) {
        PathPlace place;
        TRY(path_locate(folders->base, text_of(note.path), &place, error));
        bool is_cut = place.found && folders->cut_count &&
                      bsearch(&place.entry, folders->cuts, folders->cut_count, sizeof *folders->cuts, compare_cut);
        if (!is_cut)
            builder_note(folders->crawl->gatherer->builder, note);
    }
    return STATUS_OK;
}

static int compare_changes(const void *left, const void *right) {
    return compare_u64(((const RebuildChange *)left)->entry, ((const RebuildChange *)right)->entry);
}

static Status gather(FolderCrawl *folders, Error *error) {
    Crawl *crawl = folders->crawl;
    Gatherer *gatherer = crawl->gatherer;
    TRY(walk_folders(folders, error));
    TRY(walk_other_links(folders, error));
    TRY(gatherer_end_walk(gatherer, error));
    crawl->totals = gatherer->totals;
    crawl->members = gatherer->members;
    crawl->totals.entries += folders->base->header.entries;
    for (size_t i = 0; i < folders->cut_count; i++)
        crawl->totals.entries -= folders->cuts[i].end - folders->cuts[i].first;
    crawl_tell(crawl, crawl->totals.entries, crawl->members, true);
    TRY(keep_notes(folders, error));
    qsort(folders->parents, folders->parent_count, sizeof *folders->parents, compare_changes);
    RebuildEdits edits = {folders->cuts, folders->cut_count, folders->parents, folders->parent_count};
    return rebuild_edited(gatherer->builder, folders->base, &edits, gatherer->plan.cancel, error);
}

Status crawl_check_folders(Crawl *crawl, const Snapshot *snapshot, Error *error) {
    for (size_t i = 0; i < crawl->job->folder_count && !crawl->notice; i++) {
        const char *folder = crawl->job->folders[i];
        PathPlace place;
        TRY(path_locate(snapshot, text_of(folder), &place, error));
        if ((place.found && !(entry_flags(snapshot, place.entry) & ENTRY_SKIPPED)) || !can_be_entered(folder))
            continue;
        error_set(error, STATUS_FAILED, "%s is not indexed: the root %s excludes or skips it; see `warpfind status`",
                  quoted(folder).text, quoted(snapshot->root).text);
        if (!(crawl->notice = arena_copy(&crawl->run->report->strings, text_of(error->message))))
            return error_no_memory(error);
    }
    return STATUS_OK;
}

// A watcher's changes would be lost with the snapshot that they belong to.
static Status open_base(Crawl *crawl, Error *error) {
    const KnownRoot *root = crawl->job->root;
    Snapshot *overlay = NULL;
    Status status = files_open_snapshot(crawl->run->options->store, root->id, FILE_OVERLAY, &overlay, error);
    if (status == STATUS_OK && files_same_id(&overlay->header.base, &root->snapshot->header.id))
        status = upgrade_in_memory(root->snapshot, overlay, crawl->pool, &crawl->base, error);
    snapshot_close(overlay);
    if (status == STATUS_DAMAGED)
        return error_set(error, status, "the live changes of %s are damaged; refresh the whole root",
                         quoted(root->record.path).text);
    if (status != STATUS_OK && status != STATUS_NOT_FOUND)
        return status;
    if (!crawl->base)
        crawl->base = snapshot_retain(root->snapshot);
    return STATUS_OK;
}

// The snapshot keeps its time, since the rest of it is that old.
Status crawl_folders(Crawl *crawl, Error *error) {
    TRY(open_base(crawl, error));
    crawl->crawled = crawl->base->header.crawled;
    TRY(crawl_open(crawl, NULL, error));
    size_t count = crawl->job->folder_count;
    FolderCrawl folders = {crawl, crawl->base, .parents = calloc(count, sizeof *folders.parents)};
    run_unlock(crawl->run);
    Status status = folders.parents ? gather(&folders, error) : error_no_memory(error);
    run_lock(crawl->run);
    free(folders.parents);
    free(folders.cuts);
    arena_free(&folders.strings);
    return status;
}
