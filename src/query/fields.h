// The words of the query language, for help, completions and the manual. The parser reads the same tables.
// Each function gives one row of a table, or NULL past its end.
#pragma once

#include "query/plan.h"

// What may follow a field's colon besides its fixed values.
typedef enum {
    TAKES_TEXT,
    TAKES_FIXED_VALUES,
    TAKES_FOLDER,
    TAKES_USER,
    TAKES_GROUP,
    TAKES_PATH,
    TAKES_SAVED
} FieldTakes;

typedef struct {
    const char *name;  // without the colon
    const char *alias; // or NULL
    const char *example;
    const char *summary; // a phrase in lower case, of at most 56 columns
    FieldTakes takes;
    const char *(*value)(size_t index); // its fixed values, with NULL past the last; NULL if it has none
} QueryField;

const QueryField *query_field(size_t index);

// Another tool's name for a field, or for a term such as type:file, which the term after its colon then joins.
typedef struct {
    const char *name;
    const char *meaning;
} QuerySpelling;

const QuerySpelling *query_spelling(size_t index);

// A form that is no field: plain text, quotes, globs, paths and the operators.
typedef struct {
    const char *example;
    const char *summary;
} QueryForm;

const QueryForm *query_form(size_t index);

// What --sort calls a field. NULL if nothing can be sorted by it.
const char *query_sort_name(SortField field);

// The name of the `kind:` that an extension belongs to, or NULL. The extension has no dot, and may have capitals.
const char *query_kind_of(const char *extension, size_t size);
