// `index` first settles all the roots that it will make, and only then crawls, because what a root leaves out depends
// on which other roots there are.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "archive/archive.h"
#include "base/file.h"
#include "base/quote.h"
#include "query/exclude_set.h"
#include "refresh/disks.h"
#include "refresh/move.h"
#include "refresh/run.h"
#include "refresh/texts.h"
#include "walk/walker_entry.h"

typedef struct {
    RefreshRun run;
    RootOptions options; // the request's, with the excludes resolved
    unsigned given;
    const char *moved_from;
    RootJob *jobs;
    size_t count;
    size_t capacity;
    const char *store; // its real path
    Arena strings;
} Indexing;

// Moves the text that `status` says was made in `buffer` to the arena.
static Status keep_text(Indexing *indexing, Status status, Buffer *buffer, const char **text, Error *error) {
    if (status == STATUS_OK && (buffer->failed || !(*text = arena_copy(&indexing->strings, buffer_text(buffer)))))
        status = error_no_memory(error);
    buffer_free(buffer);
    return status;
}

static Status resolve_options(Indexing *indexing, Error *error) {
    RootOptions *options = &indexing->options;
    const char **excludes =
        (const char **)arena_allocate(&indexing->strings, (options->exclude_count + 1) * sizeof *excludes);
    if (!excludes)
        return error_no_memory(error);
    for (size_t i = 0; i < options->exclude_count; i++) {
        Buffer glob = {0};
        TRY(keep_text(indexing, exclude_set_append_resolved(&glob, options->excludes[i], error), &glob, &excludes[i],
                      error));
    }
    options->excludes = excludes;
    return options->archive_charset ? archive_check_charset(options->archive_charset, error) : STATUS_OK;
}

static void apply_options(const Indexing *indexing, RootOptions *options) {
    const RootOptions *wanted = &indexing->options;
    if (indexing->given & GIVEN_EXCLUDES) {
        options->excludes = wanted->excludes;
        options->exclude_count = wanted->exclude_count;
    }
    if (indexing->given & GIVEN_ARCHIVES)
        options->archives = wanted->archives;
    if (indexing->given & GIVEN_TEXT)
        options->text = wanted->text;
    if (indexing->given & GIVEN_ARCHIVE_CHARSET)
        options->archive_charset = wanted->archive_charset;
    if (indexing->given & GIVEN_ONE_FILE_SYSTEM)
        options->one_file_system = wanted->one_file_system;
    if (indexing->given & GIVEN_JOBS)
        options->jobs = wanted->jobs;
    if (indexing->given & GIVEN_MAX_RATE)
        options->max_rate = wanted->max_rate;
    if (indexing->given & GIVEN_KEEP)
        options->keep = wanted->keep;
    if (indexing->given & GIVEN_EXCLUDE_CACHES)
        options->exclude_caches = wanted->exclude_caches;
    if (indexing->given & GIVEN_SHARED)
        options->shared = wanted->shared;
}

static Status add_excludes(Indexing *indexing, RootOptions *options, Error *error) {
    const RootOptions *wanted = &indexing->options;
    size_t most = options->exclude_count + wanted->exclude_count;
    const char **excludes = (const char **)arena_allocate(&indexing->strings, most * sizeof *excludes);
    if (!excludes)
        return error_no_memory(error);
    size_t count = 0;
    for (; count < options->exclude_count; count++)
        excludes[count] = options->excludes[count];
    for (size_t i = 0; i < wanted->exclude_count; i++) {
        size_t same = 0;
        while (same < count && strcmp(excludes[same], wanted->excludes[i]) != 0)
            same++;
        if (same == count)
            excludes[count++] = wanted->excludes[i];
    }
    options->excludes = excludes;
    options->exclude_count = count;
    return STATUS_OK;
}

static Status queue_root(Indexing *indexing, KnownRoot *root, Error *error) {
    for (size_t i = 0; i < indexing->count; i++) {
        if (indexing->jobs[i].root == root)
            return STATUS_OK;
    }
    RootOptions options = root->record.options;
    apply_options(indexing, &options);
    if (options.shared && options.text)
        return error_set(error, STATUS_BAD_INPUT, "a shared root stores no text; give %s --no-text or --no-shared",
                         quoted(root->record.path).text);
    if (!ARRAY_RESERVE(indexing->jobs, indexing->capacity, indexing->count + 1))
        return error_no_memory(error);
    indexing->jobs[indexing->count++] = (RootJob){root};
    root->record.options = options;
    return indexing->given & GIVEN_MORE_EXCLUDES ? add_excludes(indexing, &root->record.options, error) : STATUS_OK;
}

// Queues a new root. One that is too damaged to tell its path still has its id, and is taken over.
static Status queue_new(Indexing *indexing, RootRecord record, Error *error) {
    Inventory *inventory = &indexing->run.inventory;
    char id[ROOT_ID_SIZE];
    root_make_id(&record, id);
    KnownRoot *root = inventory_with_id(inventory, id);
    // A root that was moved keeps the id of its first place.
    while (root && root->record.path &&
           (strcmp(root->record.path, record.path) != 0 || !drive_same(&root->record.drive, &record.drive))) {
        root_make_id(&(RootRecord){.name = root->id}, id);
        root = inventory_with_id(inventory, id);
    }
    if (!root && !(root = inventory_add(inventory)))
        return error_no_memory(error);
    if (!root->record.path) {
        record.path = arena_copy(&indexing->strings, text_of(record.path));
        if (!record.path)
            return error_no_memory(error);
        root_free(&root->record);
        root->record = record;
        memcpy(root->id, id, sizeof id);
    }
    root->record.drive = record.drive;
    root->presence = DRIVE_PRESENT;
    return queue_root(indexing, root, error);
}

// Reports each root at the path that is offline in this way. `*any` says whether there was one.
static Status report_offline_at(RefreshRun *run, const char *path, bool only_unmounted, bool *any, Error *error) {
    for (size_t i = 0; i < run->inventory.count; i++) {
        const KnownRoot *root = run->inventory.roots[i];
        if (!root->record.path || strcmp(root->record.path, path) != 0 ||
            (only_unmounted && root->presence != DRIVE_UNMOUNTED))
            continue;
        *any = true;
        if (!run_has_reported(run, root))
            TRY(run_report_offline(run, root, error));
    }
    return STATUS_OK;
}

static bool is_a_store(const MountTable *mounts, const char *path) {
    int fd = mount_may_hang(mounts_holding(mounts, path)) ? -1 : file_open_long(path, O_PATH | O_DIRECTORY);
    bool is_store = fd >= 0 && walker_is_store(fd);
    file_close(&fd);
    return is_store;
}

static Status queue_folder(Indexing *indexing, const char *folder, const char *path, Error *error) {
    RefreshRun *run = &indexing->run;
    if (file_is_within(path, indexing->store))
        return error_set(error, STATUS_BAD_INPUT, "cannot index %s: the store itself is never indexed",
                         quoted(folder).text);
    const Mount *mount = mounts_holding(&run->inventory.mounts, path);
    if (mount_may_hang(mount)) {
        drive_knock(path, run->options->cancel);
        TRY(inventory_look(&run->inventory, error));
    }
    KnownRoot *known = inventory_present_at(&run->inventory, path);
    if (!known && is_a_store(&run->inventory.mounts, path))
        return error_set(error, STATUS_BAD_INPUT, "cannot index %s: a store is never indexed", quoted(folder).text);
    if (indexing->moved_from)
        TRY(move_root(run, indexing->moved_from, path, &known, error));
    if (known) {
        known->record.discovered = false;
        return queue_root(indexing, known, error);
    }
    RootRecord record = {.path = path, .options.keep = KEEP_DEFAULT};
    int code = drive_identify(&run->inventory.mounts, path, &record.drive);
    // The empty mount point of a drive that is away is not what the user means.
    bool offline = false;
    TRY(report_offline_at(run, path, code == 0, &offline, error));
    if (offline)
        return STATUS_OK;
    if (code != 0)
        return error_system(error, code, "cannot index %s", quoted(folder).text);
    return queue_new(indexing, record, error);
}

static Status queue_named(Indexing *indexing, const char *folder, Error *error) {
    Buffer resolved = {0};
    const char *path = folder;
    Status status = STATUS_OK;
    if (!*folder)
        status = error_set(error, STATUS_BAD_INPUT, "cannot index '': the folder's name is empty");
    else if (!inventory_present_at(&indexing->run.inventory, folder)) // else it is resolved, and may be dead
        status = keep_text(indexing, file_append_resolved(&resolved, folder, error), &resolved, &path, error);
    if (status == STATUS_OK)
        status = queue_folder(indexing, folder, path, error);
    return status == STATUS_OK ? STATUS_OK : run_report_failure(&indexing->run, "", folder, status, error);
}

// A writable snapshot that is mounted is a subvolume after a rollback, and in use.
static bool is_worth_a_root(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool read_only = false;
    bool worth = fd >= 0 && faccessat(fd, ".", X_OK, 0) == 0 && !(drive_is_snapshot(fd, &read_only) && read_only);
    file_close(&fd);
    return worth;
}

static Status queue_disk(Indexing *indexing, const RootRecord *top, const Mount *mount, Error *error) {
    const Inventory *inventory = &indexing->run.inventory;
    const char *refusal = NULL;
    bool excluded = false;
    TRY(disks_refusal(inventory, top, mount, &refusal, error));
    if (!refusal)
        TRY(disks_is_excluded(top, mount->path, &excluded, error));
    if (refusal || excluded || file_is_within(mount->path, indexing->store))
        return STATUS_OK;
    KnownRoot *known = inventory_present_at(inventory, mount->path);
    if (known)
        return queue_root(indexing, known, error);
    RootRecord record = {.path = mount->path, .options = top->options, .discovered = true};
    if (!is_worth_a_root(mount->path) || drive_identify(&inventory->mounts, mount->path, &record.drive) != 0)
        return STATUS_OK;
    return queue_new(indexing, record, error);
}

static Status queue_disks(Indexing *indexing, const RootRecord *top, Error *error) {
    const Mount **mounts = NULL;
    size_t count = 0;
    Status status = disks_list(&indexing->run.inventory.mounts, top->path, &mounts, &count, error);
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = queue_disk(indexing, top, mounts[i], error);
    free((void *)mounts);
    return status;
}

static Status index_all(Indexing *indexing, const IndexRequest *request, Error *error) {
    Buffer text = {0};
    TRY(keep_text(indexing, file_append_resolved(&text, indexing->run.options->store, error), &text, &indexing->store,
                  error));
    const char *home = "";
    const Inventory *inventory = &indexing->run.inventory;
    for (size_t i = 0; request->count == 0 && i < inventory->count; i++) {
        if (inventory->roots[i]->interrupted)
            TRY(queue_root(indexing, inventory->roots[i], error));
    }
    if (request->count == 0 && !indexing->run.has_interrupted) {
        TRY(keep_text(indexing, file_append_home(&text, error), &text, &home, error));
        TRY(queue_named(indexing, home, error));
    }
    for (size_t i = 0; i < request->count; i++)
        TRY(queue_named(indexing, request->folders[i], error));
    for (size_t i = 0, named = indexing->count; i < named; i++)
        TRY(queue_disks(indexing, &indexing->jobs[i].root->record, error));
    return run_roots(&indexing->run, indexing->jobs, indexing->count, error);
}

Status refresh_index(const RefreshOptions *options, const IndexRequest *request, RefreshReport *report, Error *error) {
    Indexing indexing = {
        .run.lock = -1, .options = request->options, .given = request->given, .moved_from = request->moved_from};
    Status status = resolve_options(&indexing, error);
    if (status == STATUS_OK)
        status = run_begin(&indexing.run, options, report, error);
    if (status == STATUS_OK)
        status = index_all(&indexing, request, error);
    run_end(&indexing.run);
    free(indexing.jobs);
    arena_free(&indexing.strings);
    return status == STATUS_OK ? texts_refresh(options, report, error) : status;
}
