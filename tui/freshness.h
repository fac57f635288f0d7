// When the browser refreshes: at a key, when it opens on an old snapshot, and after it has changed files itself.
#pragma once

#include "tui/refreshing.h"
#include "tui/snapshots.h"

struct Browser;

// In one root, the folder above all that has changed.
typedef struct {
    char root[ROOT_ID_SIZE];
    char *folder;
} ChangedFolder;

// Zero-initialise it.
typedef struct {
    RefreshReason due;     // what waits for the present refresh to end
    RefreshReason awaited; // that of a refresh which has ended, until its snapshots are loaded
    bool has_checked_age;
    bool has_set_up;
    double changed_at; // when the browser last changed a file
    ChangedFolder *folders;
    size_t count;
    size_t capacity;
} Freshness;

void freshness_ask(struct Browser *browser, RefreshReason reason);

// Says that a file at this path has come, gone or changed.
void freshness_note_change(struct Browser *browser, const char *path);

// Follows the snapshots, and starts the refresh that is due.
Status freshness_update(struct Browser *browser, const SnapshotsNews *news, Error *error);

Status freshness_collect(struct Browser *browser, Task **task, Error *ending);

// Whether a refresh runs that the user is shown, and may cancel.
bool freshness_is_shown(const struct Browser *browser);

void freshness_free(Freshness *freshness);
