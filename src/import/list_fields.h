// The columns of a table of files. JSON and CSV are written from this table, and lists are read by it.
#pragma once

#include "base/buffer.h"
#include "index-format/layout.h"

typedef enum {
    CELL_PATH,
    CELL_NAME,
    CELL_TYPE,
    CELL_SIZE,
    CELL_TIME,
    CELL_MODE,
    CELL_NUMBER,
    CELL_MEMBER,
    CELL_OFFLINE,
    CELL_BASE64, // the exact bytes of a path that is not UTF-8
    // Only --fields writes these.
    CELL_OWNER, // the name of a user or a group
    CELL_HOST,
    // Only other programs write these.
    CELL_FOLDER,     // what precedes the name
    CELL_ATTRIBUTES, // Windows' bits, as a number, words or letters
    CELL_IS_FOLDER,
} CellKind;

typedef struct {
    const char *name;
    CellKind kind;
    Column column;       // for sizes, times, modes and numbers
    const char *aliases; // other programs' headings, in lower case, with letters and digits only, a space after each
} ListField;

// The first LIST_FIELDS_WRITTEN are what --csv writes.
enum { LIST_FIELDS_WRITTEN = 14, LIST_FIELD_COUNT = 17 };
extern const ListField list_fields[LIST_FIELD_COUNT];

#define EFU_HEADER "Filename,Size,Date Modified,Date Created,Attributes"

enum { WINDOWS_FOLDER = 16, FILETIME_TICKS = 10000000 };

// Seconds from 1601, where FILETIME starts, to 1970.
#define FILETIME_EPOCH INT64_C(11644473600)

// Whether a spreadsheet would run the text as a formula, or it is such text after apostrophes. It is written with one
// more apostrophe, so that taking one away always gives it back.
bool list_cell_needs_guard(Text text);
