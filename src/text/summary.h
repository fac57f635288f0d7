// A root's stored text, for `status` and `verify`.
#pragma once

#include "store/summary.h"
#include "store/verify.h"

typedef struct TextSummary {
    uint64_t files;     // that have text
    uint64_t unread;    // files that an update has yet to read
    uint64_t size;      // of the distinct texts
    uint64_t disk_size; // of what holds them
    uint64_t problem_count;
    Buffer problems; // NUL-terminated strings, in pairs: path, reason
    char *failure;   // why the rest is not known, or NULL
} TextSummary;

// Sets `text` in each root that stores its text. Call text_summary_free() before summary_free(), after a failure too.
Status text_summary_add(StoreStatus *found, Error *error);
void text_summary_free(StoreStatus *found);

// Steps through the files that could not be read, from a `*position` of 0. False at the end.
bool text_summary_next_problem(const TextSummary *summary, size_t *position, const char **path, const char **reason);

// Checks every byte of the store's text, and adds to what verify_store() has found.
Status text_summary_verify(const char *store, Buffer *problems, VerifyTotals *totals, Error *error);
