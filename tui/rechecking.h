// Looking the marked rows up in new snapshots, in the background.
#pragma once

#include "store/view.h"
#include "tui/marks.h"
#include "tui/task.h"

// Replaces `*task`.
Status rechecking_start(Tasks *tasks, const StoreView *snapshots, const Marks *marks, Task **task, Error *error);

// Once the task has ended well: drops the marks that the snapshots lack, and gives the others their new values.
Status rechecking_apply(const Task *task, Marks *marks, Error *error);
