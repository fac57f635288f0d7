// The preview of the row under the cursor, read in the background.
#pragma once

#include "tui/page.h"
#include "tui/task.h"

typedef enum { LINE_DETAIL, LINE_RULE, LINE_TEXT, LINE_NOTE, LINE_PAINTED } LineKind; // the last has SGR sequences

typedef struct {
    LineKind kind;
    const char *label; // before the text: a detail's name, or a line's number
    Text text;
    const bool *marks;        // or NULL
    const char *second_label; // of a detail in the right half of this one's line, or NULL
    const char *second_text;
} PreviewLine;

typedef struct {
    PreviewLine *lines;
    size_t count;
    size_t capacity;
    RowList children; // of a folder or an archive, which follow the lines
    Arena memory;
} Preview;

// What a preview is made of. It owns all but the searcher.
typedef struct {
    Row row;
    Searcher *searcher;
    StoreView *snapshots;
    Plan *content_plan; // or NULL
    Buffer command;     // the words of the user's previewer, each with a NUL
    int columns, lines; // of the pane
} PreviewSubject;

// Reads the details and the contents, for as long as the drive takes. What cannot be read becomes a note.
Status preview_read(const PreviewSubject *subject, const Cancel *cancel, Preview *preview, Error *error);

// Replaces all that it holds with one note.
void preview_set_note(Preview *preview, const char *note);

// The number of its lines and children.
size_t preview_height(const Preview *preview);

void preview_free(Preview *preview);
