// The lines of a file or member that a plan's content terms match. Negated terms match no line.
#pragma once

#include "base/cancel.h"
#include "index-format/snapshot.h"
#include "query/plan.h"

// Of a longer line, only this much around its first match is given.
enum { LINE_MAX_SIZE = 64 * 1024 };

typedef struct {
    uint64_t number; // from 1
    Text text;       // without its line end; UTF-16 is given as UTF-8; any byte may occur
    size_t match_at; // the line's first match, within `text`
    size_t match_size;
    bool binary;         // the line, or the start of its file, holds a NUL
    uint32_t page;       // of a PDF's text, from 1; else 0
    size_t match_beyond; // for a passage: the bytes of the match past the end of `text`
} MatchingLine;

// The line lasts until the call returns. False stops the search of this file.
typedef bool LineVisitor(void *context, const MatchingLine *line);

// For one thread. Keep it for all hits of a search: it then reads an archive about once for all its members.
typedef struct LineFinder LineFinder;

// The plan and the Cancel, which may be NULL, outlive the finder.
Status lines_open(const Plan *plan, const Cancel *cancel, LineFinder **finder, Error *error);

// Visits the matching lines in order. An entry that is no regular file, or that cannot be read, has none.
Status lines_find(LineFinder *finder, const Snapshot *snapshot, uint32_t entry, LineVisitor *visit, void *context,
                  Error *error);

// Takes NULL.
void lines_close(LineFinder *finder);
