#include "store/advice.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/format.h"
#include "base/quote.h"
#include "store/history.h"
#include "store/record_backup.h"

static void append_command(Buffer *out, const char *place, const char *id) {
    buffer_append_string(out, "; if these are the same files, run `warpfind index ");
    (quote_needed(text_of(place)) ? quote_append : quote_append_word)(out, text_of(place));
    buffer_printf(out, " --moved-from %s`", id);
}

static bool append_link(Buffer *out, const KnownRoot *root) {
    Buffer real = {0};
    Error ignored;
    struct stat facts;
    bool leads_away = file_append_resolved(&real, root->record.path, &ignored) == STATUS_OK &&
                      strcmp(buffer_string(&real), root->record.path) != 0 && stat(real.data, &facts) == 0 &&
                      S_ISDIR(facts.st_mode);
    if (leads_away) {
        buffer_printf(out, "its path now leads through a link to %s", quoted(real.data).text);
        append_command(out, real.data, root->id);
    }
    buffer_free(&real);
    return leads_away;
}

bool advice_append_move(Buffer *out, const Inventory *inventory, const KnownRoot *root) {
    const char *path = root->record.path;
    if (!path || (root->presence != DRIVE_MISSING && root->presence != DRIVE_REPLACED))
        return false;
    const Mount *mount = mounts_holding(&inventory->mounts, path);
    if (root->presence == DRIVE_MISSING)
        return !mount_may_hang(mount) && append_link(out, root);
    if (!mount || !root->record.drive.marks[MARK_SOURCE][0] ||
        (mount->kind != MOUNT_NETWORK && mount->kind != MOUNT_FUSE))
        return false;
    buffer_printf(out, "the source of the mount %s has changed to %s", quoted(mount->path).text,
                  quoted(mount->source).text);
    append_command(out, path, root->id);
    return true;
}

// When the newest snapshot of the history that opens was crawled, or VALUE_UNKNOWN.
static int64_t last_in_history(const char *store, const char *id) {
    FileList list = {0};
    Error ignored;
    Snapshot *snapshot = NULL;
    if (history_list(store, id, &list, &ignored) == STATUS_OK) {
        for (size_t i = 0; i < list.count && !snapshot; i++)
            snapshot_open(files_path_of(store, &list.files[i]).text, &snapshot, &ignored);
    }
    int64_t crawled = snapshot ? snapshot->header.crawled : VALUE_UNKNOWN;
    snapshot_close(snapshot);
    free(list.files);
    return crawled;
}

static void append_remedies(Buffer *out, const char *store, const char *id, const RootRecord *record, bool overlay) {
    if (record->name) {
        buffer_printf(out, "import %s again", quoted(record->name).text);
    } else {
        int64_t crawled = last_in_history(store, id);
        buffer_printf(out, "%s is offline, so ", quoted(record->path).text);
        if (overlay)
            buffer_printf(out, "run `warpfind refresh --restore %s` to drop its live changes, or ", id);
        else if (crawled != VALUE_UNKNOWN)
            buffer_printf(out, "run `warpfind refresh --restore %s` to go back to its snapshot of %s, or ", id,
                          format_time(crawled).text);
        buffer_append_string(out, "refresh it when it is back");
    }
    buffer_printf(out, ", or run `warpfind forget %s`", id);
}

void advice_correct_damage(const char *store, const char *id, Error *error) {
    RootRecord record = {0};
    MountTable mounts = {0};
    Buffer remedies = {0};
    Error ignored;
    const char *advice = strstr(error->message, "; run `warpfind refresh`");
    if (error->status == STATUS_DAMAGED && advice && record_backup_read(store, id, &record, &ignored) == STATUS_OK &&
        mounts_read(&mounts, &ignored) == STATUS_OK &&
        (record.name || drive_presence(&mounts, record.path, &record.drive) != DRIVE_PRESENT)) {
        append_remedies(&remedies, store, id, &record, strstr(error->message, ".overlay' ") != NULL);
        error_set(error, STATUS_DAMAGED, "%.*s; %s", (int)(advice - error->message), error->message,
                  buffer_string(&remedies));
    }
    buffer_free(&remedies);
    mounts_free(&mounts);
    root_free(&record);
}
