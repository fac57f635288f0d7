// Other ways to read a query that matched nothing, the likeliest first.
#pragma once

#include "query/query.h"

// A query as the command line gave it.
typedef struct {
    const char *const *arguments;
    size_t count;
    QueryOptions options;
    bool widen; // also offer the readings that match more loosely
} TypedQuery;

// Zero-initialise it, and free its text.
typedef struct {
    Buffer text;
    WordMode words; // WORDS_IN_NAME or WORDS_IN_PATH
    const char *reason;
    size_t position;
} QueryReading;

// Moves to the next reading that differs from the query. It may not compile. False after the last, or without memory.
bool readings_next(const TypedQuery *query, QueryReading *reading);
