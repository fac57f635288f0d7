// A result as plain values. It owns nothing of a snapshot, so whoever shows it needs no access to the index.
#pragma once

#include "index-format/path.h"

// A match in a snapshot of this process. It is valid while the view is.
typedef struct {
    const Snapshot *snapshot;
    uint32_t entry;
    uint16_t root; // its index in the view
    bool offline;
} Hit;

// Whether its drive is absent, so that whatever has its path now is another file. An import's paths are taken as given.
static inline bool hit_is_away(const Hit *hit) {
    return hit->offline && hit->snapshot->root;
}

typedef struct {
    Text path; // as printed, and NUL-terminated
    size_t name_start;
    const char *charset;   // of the names in its archive, if it is a member and the root has one; else NULL
    const char *host;      // NULL for this machine. It is safe to show, and lasts as long as the view
    const char *user_name; // as its host or its list calls them; NULL where this machine's names hold
    const char *group_name;
    uint16_t root;
    uint16_t member_depth; // how many levels it lies below the archive on the disk; 0 if it is no member
    bool offline;
    bool imported;
    bool gone;                       // it exists only in an earlier snapshot
    int64_t value[COLUMN_EXTENSION]; // by Column, for every column of an entry
} Row;

// Zero-initialise it. One thread at a time uses a list.
typedef struct {
    Row *rows;
    size_t count;
    size_t capacity;
    bool paths_only; // the rows' values are not wanted, and must not be read
    Buffer text;     // the rows' strings in order, each with its NUL; with `paths_only`, just the paths
    PathBuilder paths;
} RowList;

// Earlier rows may move. The caller checks the hits' snapshots before a row is shown.
Status rows_append(RowList *list, const Hit *hits, size_t count, Error *error);

// Adds a copy of a row that is not in the list. Earlier rows may move.
Status rows_add(RowList *list, const Row *row, Error *error);

static inline void rows_clear(RowList *list) {
    list->count = list->text.size = 0;
}

void rows_free(RowList *list);

static inline uint32_t row_flags(const Row *row) {
    return (uint32_t)row->value[COLUMN_FLAGS];
}

static inline EntryType row_type(const Row *row) {
    return (EntryType)(row_flags(row) & ENTRY_TYPE_MASK);
}

// As hit_is_away().
static inline bool row_is_away(const Row *row) {
    return row->offline && !row->imported && !row->host;
}

// Whether its path names a file, or a member of one, on a drive that this machine has now.
static inline bool row_is_here(const Row *row) {
    return !row->offline && !row->gone && !row->host;
}

// The name of "/" is "/", as basename has it.
static inline Text row_name(const Row *row) {
    bool is_top = row->name_start == row->path.size;
    return is_top ? row->path : (Text){row->path.data + row->name_start, row->path.size - row->name_start};
}

// Appends its path, as `host:path` if it has a host.
void row_append_full_path(Buffer *out, const Row *row);

// The path with slashes, as terms match it. To free(); NULL without memory.
char *row_stored_path(const Row *row);

// A copy that outlives its list. Release it with row_release(), also after a failure.
Status row_copy(const Row *row, Row *copy, Error *error);

// Takes a zeroed row, and leaves one.
void row_release(Row *copy);
