// Copying with the desktop's own program, in the background, for terminals that ignore OSC 52.
#pragma once

#include "base/buffer.h"
#include "tui/task.h"

// Replaces `*task`, which ends well only if a program took the text, and with STATUS_NOT_FOUND if none was there to
// try.
Status clipboard_start(Tasks *tasks, Text text, Task **task, Error *error);

// The text that it was given.
const char *clipboard_text(const Task *task);
