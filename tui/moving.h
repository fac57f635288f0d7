// Trashing, restoring and renaming, in the background. A file that cannot be moved does not stop the others.
#pragma once

#include "tui/marks.h"
#include "tui/task.h"

typedef enum { MOVING_TRASH, MOVING_RESTORE, MOVING_RENAME } MovingKind;

// The job of the task, to read once it has ended, also if it was cancelled.
typedef struct {
    MovingKind kind;
    Marks rows;
    char **places; // for each row: where it went, or NULL if it did not move; for restoring, where it is in the trash
    bool *done;    // likewise; one that went with a folder above it is not
    bool *missing; // likewise: it was not there to be moved
    size_t done_count;
    size_t failures;
    Error failure; // the first
    char *target;  // for renaming: a new name, a path or a folder, as the user typed it
} Moving;

// These take over `rows`, and leave them empty.
Status moving_start_trash(Tasks *tasks, Marks *rows, Task **task, Error *error);
Status moving_start_rename(Tasks *tasks, Marks *rows, const char *target, Task **task, Error *error);

// Brings back what an ended task of moving_start_trash() has moved.
Status moving_start_restore(Tasks *tasks, const Task *trashing, Task **task, Error *error);

// Takes what an ended restoring has brought back, or has not found, out of the trashing. False if nothing is left.
bool moving_forget_restored(Moving *trashing, const Moving *restoring);

// Fails unless the row is a file of this machine, and no member. It touches no drive.
Status moving_check_place(const Row *row, Error *error);

// Also fails unless that file is still the one that the row shows.
Status moving_check(const Row *row, Error *error);
