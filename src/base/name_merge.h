// Merges dictionaries that were sorted apart, and renumbers what refers to them, within a Scratch's memory.
#pragma once

#include "base/cancel.h"
#include "base/spool.h"

typedef struct {
    Spool names; // distinct, in name order, each NUL-terminated
    Spool ids;   // uint32_t: places among those
    uint32_t name_count;
} NameRun;

// Appends the names of all runs to `merged`, and then each run's ids in turn. With `are_keys`, each name is its own
// key. Four bytes for each name of one run must fit the memory. If it is cancelled, the result is cut short.
void name_merge(const NameRun *runs, size_t count, bool are_keys, const Cancel *cancel, NameRun *merged);
