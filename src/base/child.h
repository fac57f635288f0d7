// Runs another program to its end, apart from the terminal, and gives what it printed. No shell is involved.
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

// Zero-initialised, the program gets no input and has no limits.
typedef struct {
    Text input;
    const char *const *variables; // NAME=VALUE for its environment, with NULL after the last; may be NULL
    bool discards_output;         // for a program that leaves a daemon behind
    size_t max_output;            // it is ended once it has printed this much
    int max_milliseconds;         // after which it is ended, and the call fails with STATUS_BUSY
    const Cancel *cancel;
} ChildOptions;

// Zero-initialise it, and free it after a failure too.
typedef struct {
    int exit_status; // -1 if a signal ended it
    Buffer output;
    Buffer complaint; // the start of its standard error
} ChildReply;

// `arguments` ends with NULL, and its first is looked for in $PATH. STATUS_NOT_FOUND if there is no such program. A
// program that is ended takes its own children with it.
Status child_run(const char *const *arguments, const ChildOptions *options, ChildReply *reply, Error *error);

// The first line of its standard error.
Text child_complaint(const ChildReply *reply);

void child_reply_free(ChildReply *reply);
