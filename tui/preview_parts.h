// What the files that write a preview share.
#pragma once

#include "content/lines.h"
#include "tui/preview.h"

enum { PREVIEW_MAX_LINES = 500 };

// Without memory it ignores lines, and `failed` says so.
typedef struct {
    Preview *preview;
    const PreviewSubject *subject;
    const Cancel *cancel;
    size_t matches;
    bool failed;
} PreviewWriter;

// preview_lines.c
PreviewLine *preview_add(PreviewWriter *writer, LineKind kind, const char *label, Text text);
void preview_add_formatted(PreviewWriter *writer, LineKind kind, const char *label, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void preview_add_note(PreviewWriter *writer, const char *note);
void preview_add_quoted(PreviewWriter *writer, const char *label, Text name);

// The first lines of a text, with their numbers if they are of LINE_TEXT.
void preview_add_lines(PreviewWriter *writer, LineKind kind, Text text);

// Prose, broken at spaces to fit the pane.
void preview_add_wrapped(PreviewWriter *writer, Text text);

// The part of a line around its match, on up to `most_lines` lines. False once there are enough.
bool preview_add_match(PreviewWriter *writer, const char *label, const MatchingLine *match, size_t most_lines);

// preview_details.c
void preview_add_details(PreviewWriter *writer);

// preview_listing.c
Status preview_add_children(PreviewWriter *writer, const Row *row, Error *error);

// The target of a link, and what that holds if it is a folder.
Status preview_add_link(PreviewWriter *writer, bool *is_folder, Error *error);

// The members of an archive that the snapshot does not list. Adds nothing if it has none.
Status preview_add_members(PreviewWriter *writer, Error *error);

// preview_text.c
Status preview_add_matches(PreviewWriter *writer, Error *error);

// The words of a document, or why they cannot be read. `*has_text` says whether there were any.
Status preview_add_document(PreviewWriter *writer, bool *has_text, Error *error);

// preview_file.c
Status preview_add_file(PreviewWriter *writer, Error *error);
