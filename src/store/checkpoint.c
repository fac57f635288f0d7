// The file is a CheckpointHead, the parts whose sizes that gives, and a checksum. It is written before its folder is
// made and removed after that is gone, so a killed process leaves no folder that nothing names.
#include "store/checkpoint.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"

#define FOLDER_PREFIX "warpfind-crawl-"

enum { CHECKPOINT_VERSION = 1 };

typedef enum { PIECE_RECORD, PIECE_FOLDER, PIECE_SIZES, PIECE_TASKS, PIECE_COUNT } CheckpointPiece;

typedef struct {
    uint64_t version;
    int64_t started;
    WalkProgress totals;
    uint64_t members;
    uint64_t sizes[PIECE_COUNT];
} CheckpointHead;

FilePath checkpoint_journal_path(const char *folder, size_t index) {
    char name[32];
    snprintf(name, sizeof name, "%zu.runs", index);
    return files_path(folder, name);
}

Status checkpoint_name_folder(Checkpoint *checkpoint, const char *scratch, Error *error) {
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return error_system(error, errno, "cannot get a random number");
    char name[sizeof FOLDER_PREFIX + 16];
    snprintf(name, sizeof name, FOLDER_PREFIX "%016" PRIx64, number);
    Buffer real = {0};
    Status status = file_append_resolved(&real, scratch, error);
    checkpoint->folder = files_path(real.size > 1 ? buffer_string(&real) : "", name);
    buffer_free(&real);
    return status;
}

Status checkpoint_begin(const char *store, const char *id, const Checkpoint *checkpoint, Error *error) {
    checkpoint_discard(store, id);
    TRY(checkpoint_write(store, id, checkpoint, error));
    if (mkdir(checkpoint->folder.text, 0700) != 0)
        return error_system(error, errno, "cannot create the scratch folder %s", quoted(checkpoint->folder.text).text);
    return STATUS_OK;
}

// A folder in the store goes by its name alone, so that it follows a store that is moved or copied.
static const char *stored_folder(const char *store, const char *folder) {
    const char *name = strrchr(folder, '/') + 1;
    Buffer real = {0};
    Error ignored;
    bool is_in_store = file_append_resolved(&real, store, &ignored) == STATUS_OK &&
                       strcmp(files_path(buffer_string(&real), name).text, folder) == 0;
    buffer_free(&real);
    return is_in_store ? name : folder;
}

Status checkpoint_write(const char *store, const char *id, const Checkpoint *checkpoint, Error *error) {
    Buffer metadata = {0};
    Buffer contents = {0};
    root_append_metadata(&metadata, &checkpoint->record);
    Text pieces[PIECE_COUNT] = {buffer_text(&metadata), text_of(stored_folder(store, checkpoint->folder.text)),
                                buffer_text(&checkpoint->sizes), buffer_text(&checkpoint->tasks)};
    CheckpointHead head = {CHECKPOINT_VERSION, checkpoint->started, checkpoint->totals, checkpoint->members};
    for (size_t i = 0; i < PIECE_COUNT; i++)
        head.sizes[i] = pieces[i].size;
    buffer_append(&contents, &head, sizeof head);
    for (size_t i = 0; i < PIECE_COUNT; i++)
        buffer_append_text(&contents, pieces[i]);
    files_seal(&contents);
    int lock = -1;
    bool failed = metadata.failed || contents.failed || checkpoint->sizes.failed || checkpoint->tasks.failed;
    Status status = failed ? error_no_memory(error) : files_lock(store, &lock, error);
    if (status == STATUS_OK)
        status = files_replace(store, files_root_path(store, id, FILE_CHECKPOINT).text, buffer_text(&contents), error);
    file_close(&lock);
    buffer_free(&metadata);
    buffer_free(&contents);
    return status;
}

static bool split(Text contents, CheckpointHead *head, Text pieces[PIECE_COUNT]) {
    if (!files_unseal(&contents) || contents.size < sizeof *head)
        return false;
    memcpy(head, contents.data, sizeof *head);
    size_t at = sizeof *head;
    for (size_t i = 0; i < PIECE_COUNT; at += head->sizes[i++]) {
        if (head->sizes[i] > contents.size - at)
            return false;
        pieces[i] = (Text){contents.data + at, head->sizes[i]};
    }
    return head->version == CHECKPOINT_VERSION && pieces[PIECE_FOLDER].size < PATH_MAX;
}

static Status parse(const char *store, const char *path, Text contents, Checkpoint *checkpoint, Error *error) {
    CheckpointHead head;
    Text pieces[PIECE_COUNT];
    if (split(contents, &head, pieces))
        TRY(root_parse(pieces[PIECE_RECORD], &checkpoint->record, error));
    if (!checkpoint->record.path)
        return error_set(error, STATUS_DAMAGED, "%s is damaged, or from another version of warpfind",
                         quoted(path).text);
    checkpoint->started = head.started;
    checkpoint->totals = head.totals;
    checkpoint->members = head.members;
    memcpy(checkpoint->folder.text, pieces[PIECE_FOLDER].data, pieces[PIECE_FOLDER].size);
    buffer_append_text(&checkpoint->sizes, pieces[PIECE_SIZES]);
    buffer_append_text(&checkpoint->tasks, pieces[PIECE_TASKS]);
    TRY(buffer_status(&checkpoint->sizes, error));
    TRY(buffer_status(&checkpoint->tasks, error));
    if (checkpoint->folder.text[0] == '/')
        return STATUS_OK;
    Buffer real = {0};
    Status status = file_append_resolved(&real, store, error);
    FilePath folder = files_path(buffer_string(&real), checkpoint->folder.text);
    checkpoint->folder = folder;
    buffer_free(&real);
    return status;
}

Status checkpoint_read(const char *store, const char *id, Checkpoint *checkpoint, Error *error) {
    FilePath path = files_root_path(store, id, FILE_CHECKPOINT);
    Buffer contents = {0};
    checkpoint_free(checkpoint);
    Status status = file_read(path.text, &contents, error);
    if (status == STATUS_OK)
        status = parse(store, path.text, buffer_text(&contents), checkpoint, error);
    buffer_free(&contents);
    return status;
}

static void append_rules(Buffer *out, const RootRecord *record) {
    RootRecord rules = {.path = record->path, .options = record->options};
    rules.options.keep = rules.options.jobs = rules.options.max_rate = 0;
    root_append_metadata(out, &rules);
}

bool checkpoint_fits(const Checkpoint *checkpoint, const RootRecord *record) {
    Buffer then = {0};
    Buffer now = {0};
    append_rules(&then, &checkpoint->record);
    append_rules(&now, record);
    bool fits = !then.failed && !now.failed && text_equal(buffer_text(&then), buffer_text(&now));
    buffer_free(&then);
    buffer_free(&now);
    return fits;
}

static Status adopt(Inventory *inventory, const char *id, Checkpoint *checkpoint, Error *error) {
    KnownRoot *root = inventory_with_id(inventory, id);
    if (root && (!root->record.path || strcmp(root->record.path, checkpoint->record.path) != 0))
        return STATUS_OK; // it was moved since, or is too damaged to tell
    if (!root && !(root = inventory_add(inventory)))
        return error_no_memory(error);
    memcpy(root->id, id, ROOT_ID_SIZE);
    root->interrupted = true;
    root->has_new_rules = root->record.path && !checkpoint_fits(checkpoint, &root->record);
    checkpoint->record.generation = root->record.generation;
    root_free(&root->record);
    root->record = checkpoint->record;
    checkpoint->record = (RootRecord){0};
    root->presence = drive_presence(&inventory->mounts, root->record.path, &root->record.drive);
    return STATUS_OK;
}

// A damaged checkpoint is passed over here, and named when its root is crawled.
Status checkpoint_adopt(Inventory *inventory, Error *error) {
    FileList list = {0};
    Checkpoint checkpoint = {0};
    Status status = files_list(inventory->store, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        const StoreFile *file = &list.files[i];
        if (file->kind == FILE_CHECKPOINT &&
            checkpoint_read(inventory->store, file->id, &checkpoint, error) == STATUS_OK)
            status = adopt(inventory, file->id, &checkpoint, error);
    }
    checkpoint_free(&checkpoint);
    free(list.files);
    return status;
}

// It may hold more journals than the checkpoint counts.
static void remove_folder(const char *path) {
    const char *name = strrchr(path, '/');
    DIR *folder = name && strncmp(name + 1, FOLDER_PREFIX, strlen(FOLDER_PREFIX)) == 0 ? opendir(path) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name + strspn(entry->d_name, "0123456789"), ".runs") == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
    rmdir(path);
}

void checkpoint_discard(const char *store, const char *id) {
    Checkpoint checkpoint = {0};
    Error ignored;
    Status status = checkpoint_read(store, id, &checkpoint, &ignored);
    if (status == STATUS_OK)
        remove_folder(checkpoint.folder.text);
    if (status != STATUS_NOT_FOUND)
        files_remove(files_root_path(store, id, FILE_CHECKPOINT).text, &ignored);
    checkpoint_free(&checkpoint);
}

void checkpoint_free(Checkpoint *checkpoint) {
    root_free(&checkpoint->record);
    buffer_free(&checkpoint->sizes);
    buffer_free(&checkpoint->tasks);
    *checkpoint = (Checkpoint){0};
}
