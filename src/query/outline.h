// A plan as it goes to a shared server or another host: its order and its program, with each leaf by its source. What
// the query meant on the caller's side, such as times, saved searches and lists, is settled by then. Automata are not
// sent but made again, since engines rely on a leaf's parts agreeing. docs/protocol.md defines the bytes.
#pragma once

#include "base/cancel.h"
#include "base/wire.h"
#include "query/plan.h"

// Fails for a term that means nothing on another machine.
Status outline_append(Buffer *out, const Plan *plan, Error *error);

typedef struct {
    // The sender is the user who runs this process. Then terms may read files, and folders and owners are looked up.
    bool is_trusted;
    size_t most_bytes;    // of the automata
    const Cancel *cancel; // may be NULL
    Buffer *warnings;     // gets lines
} OutlineOptions;

// Reads the rest of the reader's bytes, which may be anything. The plan is to free().
Status outline_compile(WireReader *reader, const OutlineOptions *options, Plan **plan, Error *error);
