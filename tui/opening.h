// Getting rows ready for another program, in the background: files are checked, and archive members are copied out.
#pragma once

#include "tui/launch.h"
#include "tui/marks.h"
#include "tui/task.h"

// The private folder of the copies. Zero-initialise it.
typedef struct {
    char *folder; // NULL until the first is needed
    unsigned count;
} Copies;

// Removes the folder with all in it.
void copies_remove(Copies *copies);

typedef struct {
    Program program;
    const StoreView *snapshots;
    const Plan *content_plan; // whose first matching line the editor and the pager go to; or NULL
    bool records;             // the files count as opened, for the order `best`
} OpeningOptions;

// The job of the task, to read once it has ended.
typedef struct {
    Program program;
    Marks rows;
    char **paths; // for the program, one for each row
    bool has_copies;
    uint64_t line; // in the first file, or 0
    Marks missing; // the rows whose files have gone, which is a failure
    StoreView *snapshots;
    Plan *content_plan;
    bool records;
} Opening;

// Notes that the rows were opened, for the order `best`. A large batch says nothing about its files, and is left out.
void opening_record(const Marks *rows);

// Replaces `*task`. Takes over `rows`, and leaves them empty.
Status opening_start(Tasks *tasks, Copies *copies, const OpeningOptions *options, Marks *rows, Task **task,
                     Error *error);
