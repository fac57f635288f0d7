#include "search/live_facts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/quote.h"
#include "content/members.h"
#include "walk/walker_entry.h"

// 0 or an errno.
static int list_folder(int parent, const char *name, bool *is_empty) {
    int fd = file_open_at(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    int code = folder ? 0 : errno;
    if (!folder) {
        file_close(&fd);
        return code;
    }
    *is_empty = true;
    errno = 0;
    for (const struct dirent *child; *is_empty && (child = readdir(folder));)
        *is_empty = strcmp(child->d_name, ".") == 0 || strcmp(child->d_name, "..") == 0;
    code = errno;
    closedir(folder);
    return code;
}

static void take_facts(EntryFacts *kept, EntryFacts now) {
    int64_t flags = kept->value[COLUMN_FLAGS];
    int64_t type = now.value[COLUMN_FLAGS] & ENTRY_TYPE_MASK;
    bool is_empty = type == TYPE_FILE && now.value[COLUMN_SIZE] == 0;
    if (type == TYPE_DIR) {
        static const Column totals[] = {COLUMN_SIZE, COLUMN_ALLOCATED, COLUMN_ENTRIES};
        bool was_folder = (flags & ENTRY_TYPE_MASK) == TYPE_DIR;
        for (size_t i = 0; i < COUNT_OF(totals); i++)
            now.value[totals[i]] = was_folder ? kept->value[totals[i]] : VALUE_UNKNOWN;
        is_empty = was_folder && flags & ENTRY_EMPTY;
    }
    now.value[COLUMN_FLAGS] = (flags & ~(ENTRY_TYPE_MASK | ENTRY_EMPTY)) | type | (is_empty ? ENTRY_EMPTY : 0);
    *kept = now;
}

static bool has_same_contents(const EntryFacts *then, const EntryFacts *now) {
    return then->value[COLUMN_SIZE] == now->value[COLUMN_SIZE] &&
           then->value[COLUMN_MODIFIED] == now->value[COLUMN_MODIFIED];
}

// 0 or an errno. `file` is the entry, or its archive.
static int examine(LiveFacts *live, const Hit *hit, uint32_t file, Text path, bool lists_folders) {
    // A crawl follows no link, but a list may have been made through one.
    bool refuses_links = hit->snapshot->root != NULL;
    if (refuses_links != live->opener.refuses_links)
        opener_close(&live->opener);
    live->opener.refuses_links = refuses_links;
    const char *name = "";
    WalkEntry now;
    int code = opener_enter(&live->opener, path, &name);
    if (code || (code = walker_examine_afresh(live->opener.folder_fd, name, &now)))
        return code;
    live->facts = entry_facts(hit->snapshot, hit->entry);
    if (file != hit->entry) {
        EntryFacts archive = entry_facts(hit->snapshot, file);
        return has_same_contents(&archive, &now.facts) ? 0 : ENOENT;
    }
    take_facts(&live->facts, now.facts);
    int64_t *flags = &live->facts.value[COLUMN_FLAGS];
    if (!lists_folders || (*flags & ENTRY_TYPE_MASK) != TYPE_DIR)
        return 0;
    bool is_empty = false;
    code = list_folder(live->opener.folder_fd, name, &is_empty);
    *flags = (*flags & ~ENTRY_EMPTY) | (is_empty ? ENTRY_EMPTY : 0);
    return code;
}

Status live_facts_read(LiveFacts *live, const Hit *hit, bool lists_folders, LiveState *state, Error *error) {
    *state = LIVE_UNKNOWN;
    if (hit_is_away(hit))
        return STATUS_OK;
    bool is_member = entry_flags(hit->snapshot, hit->entry) & ENTRY_MEMBER;
    uint32_t file = is_member ? members_archive(hit->snapshot, hit->entry) : hit->entry;
    Text path;
    TRY(path_build_checked(&live->paths, hit->snapshot, file, &path, error));
    int code = examine(live, hit, file, path, lists_folders);
    if (opener_is_exhausted(code))
        return error_system(error, code, "cannot examine %s", quoted_text(path).text);
    if (!code || walker_is_gone(code))
        *state = code ? LIVE_GONE : LIVE_PRESENT;
    return STATUS_OK;
}

void live_facts_close(LiveFacts *live) {
    opener_close(&live->opener);
    path_free(&live->paths);
}
