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
    CELL_OWNER,  // the name of a user or a group
    CELL_HOST,   // only --fields writes it
    // Only other programs write these.
    CELL_FOLDER,     // what precedes the name
    CELL_ATTRIBUTES, // Windows' bits, as a number, words or letters
    CELL_IS_FOLDER,
    CELL_BLOCKS, // of 512 bytes
    CELL_KILOBYTES,
} CellKind;

typedef struct {
    const char *name;
    CellKind kind;
    Column column;       // for sizes, times, modes and numbers
    const char *aliases; // other programs' headings, in lower case, with letters and digits only, a space after each
} ListField;

// The first LIST_FIELDS_WRITTEN are what --csv writes. The headings of those after the first LIST_FIELDS_STRICT are
// ordinary words, which may mean something else in a spreadsheet. Those after LIST_FIELDS_HEADED are only for
// --columns.
enum { LIST_FIELDS_WRITTEN = 14, LIST_FIELDS_STRICT = 17, LIST_FIELDS_HEADED = 22, LIST_FIELD_COUNT = 24 };
extern const ListField list_fields[LIST_FIELD_COUNT];

// Whether it says something about an entry, other than its path.
bool list_field_is_fact(const ListField *field);

#define EFU_HEADER "Filename,Size,Date Modified,Date Created,Attributes"

enum { WINDOWS_FOLDER = 16, FILETIME_TICKS = 10000000 };

// Seconds from 1601, where FILETIME starts, to 1970.
#define FILETIME_EPOCH INT64_C(11644473600)

// Whether a spreadsheet would run the text as a formula, or it is such text after apostrophes. It is written with one
// more apostrophe, so that taking one away always gives it back.
bool list_cell_needs_guard(Text text);
