// The rows on the screen, finished: drawing them reads no snapshot.
#pragma once

#include "base/arena.h"
#include "search/search.h"
#include "tui/scope.h"

// What a list shows of a row, besides its values.
typedef struct {
    const bool *marks; // the matched bytes of the path
    const char *badge; // one column before the name, or NULL
    int64_t extra;     // for the view's own column, if it has one; may be VALUE_UNKNOWN
    bool starts_group; // of duplicates
} RowLook;

// A line of the view Usage.
typedef struct {
    const char *label;  // safe to show
    const char *terms;  // that select its files, with a space after each; empty if the language has none
    const char *folder; // if it is all that lies beneath one; else empty
    int64_t count;
    int64_t bytes;
} GroupLine;

// What a list comes to, so far.
typedef struct {
    uint64_t rows;
    bool complete;
    bool may_widen;     // nothing matches, and a looser reading of the query would be of use
    char headline[160]; // "12 of 3,456"
    char progress[128]; // while it is not complete
    char remark[128];   // on what the search could not see, or empty
    double done;        // from 0 to 1, or negative if unknown
    const char *engine; // or NULL
    bool on_gpu;
    bool costly; // it reads files, so it is not repeated unasked
} Summary;

typedef struct Page {
    const struct ListView *view;
    SortKey sort;
    unsigned toggles;
    WordMode widened; // WORDS_IN_NAME unless nothing matched, and the rows are those of a looser reading
    Summary summary;
    double milliseconds;
    uint64_t request; // the number of the one that it answers
    uint64_t offset;
    bool has_cursor; // it found the row that was asked for
    uint64_t cursor;
    RowList list;
    RowLook *looks;    // one for each row
    GroupLine *groups; // in place of the rows, if the view shows groups
    size_t group_count;
    GroupRow total;   // of all groups
    GroupRow largest; // the highest count and the most bytes that any has
    Grouping grouping;
    struct Page *gathered;    // all of the list, if the request asked for that and it is not too long; else NULL
    const char *folder;       // that the list is confined to, or NULL
    bool is_tree;             // it lists what is directly in that folder
    int64_t folder_size;      // or VALUE_UNKNOWN
    const char *warning;      // a line, or NULL
    const char *suggestion;   // for an empty list: another query that matches, or NULL
    const Plan *content_plan; // NULL unless the query has content terms
    Arena memory;
} Page;

// Takes NULL.
void page_free(Page *page);

// A copy of a page's plan that outlives it, to free(). NULL gives NULL.
Status page_copy_plan(const Plan *plan, Plan **copy, Error *error);

// The size that the rows show.
Column page_size_column(const Page *page);

// The time that the rows show: the one that they are sorted by, else SORT_MODIFIED.
SortField page_time_field(const Page *page);

// The number of its rows or groups.
static inline size_t page_count(const Page *page) {
    return page->list.count + page->group_count;
}

// As page_row(), for a group.
const GroupLine *page_group(const Page *page, uint64_t position);

// The row at a position of the whole list, or NULL. Takes NULL.
const Row *page_row(const Page *page, uint64_t position);

// Without its closing separator, unless that is all of it.
static inline Text row_folder(const Row *row) {
    size_t size = row->name_start > 1 ? row->name_start - 1 : row->name_start;
    return (Text){row->path.data, row->name_start == row->path.size ? 0 : size};
}

// Whether it can be stepped into: a folder, or an archive that was listed.
static inline bool row_is_container(const Row *row) {
    return !row->gone && (row_type(row) == TYPE_DIR || row_flags(row) & ENTRY_ARCHIVE);
}

// Why the row's path names no file of this machine, as the end of a sentence about it. NULL if it does.
const char *row_why_absent(const Row *row);
