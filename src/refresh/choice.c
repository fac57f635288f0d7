#include "refresh/choice.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/quote.h"

// Until the end there is a job for each root, which has no `root` unless it is chosen.
typedef struct {
    const Inventory *inventory;
    RootChoice *choice;
    bool *named; // by root
    size_t name_count;
} Choosing;

static void choose_whole(const Choosing *choosing, size_t index) {
    choosing->choice->jobs[index] = (RootJob){choosing->inventory->roots[index]};
}

// A folder within another that is named adds nothing.
static Status choose_part(const Choosing *choosing, size_t index, const char *folder, Error *error) {
    RootJob *job = &choosing->choice->jobs[index];
    if (job->root && job->folder_count == 0)
        return STATUS_OK;
    if (!job->root && !(job->folders = (const char **)arena_allocate(&choosing->choice->strings,
                                                                     choosing->name_count * sizeof *job->folders)))
        return error_no_memory(error);
    job->root = choosing->inventory->roots[index];
    size_t kept = 0;
    for (size_t i = 0; i < job->folder_count; i++) {
        if (file_is_within(folder, job->folders[i]))
            return STATUS_OK;
        if (!file_is_within(job->folders[i], folder))
            job->folders[kept++] = job->folders[i];
    }
    job->folders[kept] = folder;
    job->folder_count = kept + 1;
    return STATUS_OK;
}

// A path at which one of several drives is present names that one.
static void prefer_present(const Choosing *choosing) {
    const Inventory *inventory = choosing->inventory;
    bool any_present = false;
    for (size_t i = 0; i < inventory->count; i++)
        any_present |= choosing->named[i] && inventory->roots[i]->presence == DRIVE_PRESENT;
    for (size_t i = 0; i < inventory->count; i++)
        choosing->named[i] &= !any_present || inventory->roots[i]->presence == DRIVE_PRESENT;
}

// Names the deepest roots that hold the folder. False if none does.
static bool name_holders(const Choosing *choosing, const char *folder) {
    const Inventory *inventory = choosing->inventory;
    const char *deepest = "";
    for (size_t i = 0; i < inventory->count; i++) {
        const char *path = inventory->roots[i]->record.path;
        if (path && file_is_within(folder, path) && strlen(path) > strlen(deepest))
            deepest = path;
    }
    for (size_t i = 0; i < inventory->count; i++)
        choosing->named[i] = inventory->roots[i]->record.path && strcmp(inventory->roots[i]->record.path, deepest) == 0;
    prefer_present(choosing);
    return *deepest;
}

// Roots may nest. Those above on the same mount count the folder in their totals, and those within it answer for a part
// of it.
static Status choose_folder(const Choosing *choosing, const char *name, const char *folder, Error *error) {
    const Inventory *inventory = choosing->inventory;
    if (!name_holders(choosing, folder))
        return error_set(error, STATUS_NOT_FOUND,
                         "%s is not a root, and lies in none; `warpfind status` lists the roots", quoted(name).text);
    const Mount *mount = mounts_holding(&inventory->mounts, folder);
    for (size_t i = 0; i < inventory->count; i++) {
        const KnownRoot *root = inventory->roots[i];
        const char *path = root->record.path;
        bool is_present = path && root->presence == DRIVE_PRESENT;
        if (choosing->named[i] ||
            (is_present && file_is_within(folder, path) && mounts_holding(&inventory->mounts, path) == mount))
            TRY(choose_part(choosing, i, folder, error));
        else if (is_present && file_is_within(path, folder))
            choose_whole(choosing, i);
    }
    return STATUS_OK;
}

static Status choose_named(const Choosing *choosing, const char *name, Error *error) {
    const Inventory *inventory = choosing->inventory;
    memset(choosing->named, 0, inventory->count * sizeof *choosing->named);
    Status status = inventory_find(inventory, name, choosing->named, error);
    if (status == STATUS_NOT_FOUND && *name) {
        Buffer resolved = {0};
        status = file_append_resolved(&resolved, name, error);
        const char *folder = arena_copy(&choosing->choice->strings, buffer_text(&resolved));
        buffer_free(&resolved);
        TRY(status);
        return folder ? choose_folder(choosing, name, folder, error) : error_no_memory(error);
    }
    TRY(status);
    prefer_present(choosing);
    for (size_t i = 0; i < inventory->count; i++) {
        if (choosing->named[i])
            choose_whole(choosing, i);
    }
    return STATUS_OK;
}

Status choice_make(const Inventory *inventory, const char *const *names, size_t count, RootChoice *choice,
                   Error *error) {
    choice->jobs = calloc(inventory->count + 1, sizeof *choice->jobs);
    Choosing choosing = {inventory, choice, calloc(inventory->count + 1, sizeof *choosing.named), count};
    Status status = choice->jobs && choosing.named ? STATUS_OK : error_no_memory(error);
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = choose_named(&choosing, names[i], error);
    for (size_t i = 0; status == STATUS_OK && i < inventory->count; i++) {
        if (count == 0)
            choose_whole(&choosing, i);
        if (choice->jobs[i].root && !inventory->roots[i]->record.name)
            choice->jobs[choice->count++] = choice->jobs[i];
    }
    free(choosing.named);
    return status;
}

void choice_free(RootChoice *choice) {
    free(choice->jobs);
    arena_free(&choice->strings);
}
