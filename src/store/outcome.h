// How the last refresh of a root ended, and whether one is under way.
#pragma once

#include "base/buffer.h"

typedef enum { OUTCOME_NONE, OUTCOME_DONE, OUTCOME_OFFLINE, OUTCOME_FAILED, OUTCOME_INTERRUPTED } OutcomeKind;

typedef struct {
    int64_t kind;    // an OutcomeKind
    int64_t started; // in Unix seconds
    int64_t milliseconds;
    int64_t running_since; // of a later refresh, which has not ended; else 0
    int64_t running_pid;
    char message[976]; // the failure or a warning; may be empty
} Outcome;

// The caller holds store_lock(). A refresh does not fail for want of this record, so nothing is returned.
void outcome_write(const char *store, const char *id, const Outcome *outcome);

// Notes that a refresh has begun, and keeps the outcome of the one before.
void outcome_begin(const char *store, const char *id);

// All zeros after a failure, which is STATUS_NOT_FOUND if there is no record.
Status outcome_read(const char *store, const char *id, Outcome *outcome, Error *error);

// Makes a refresh that has begun, and whose process is gone, the last one.
void outcome_mark_interrupted(Outcome *outcome);

// "done", "offline", "failed" or "interrupted". NULL for OUTCOME_NONE.
const char *outcome_word(const Outcome *outcome);
