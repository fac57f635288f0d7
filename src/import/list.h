// Reads a list of files, in any of the forms of docs/lists.md, as a stream.
#pragma once

#include "builder/path_tree.h"
#include "import/list_owners.h"
#include "index-format/entry.h"

typedef enum { LIST_AUTO, LIST_LINES, LIST_NULL, LIST_TABLE, LIST_NCDU, LIST_DWALK, LIST_GPFS, LIST_S3 } ListForm;

// How a policy's list writes special characters.
typedef enum { ESCAPE_BACKSLASH, ESCAPE_PERCENT, ESCAPE_UNSTATED } ListEscape;

// Which comes first in a date such as 03/04/2026.
typedef enum { DATES_DAY_FIRST, DATES_MONTH_FIRST, DATES_UNSETTLED } DateOrder;

typedef struct {
    int fd;
    const char *name;     // for messages, already quoted
    const char *base;     // the absolute or Windows path from which relative ones start
    const char *encoding; // as iconv names it, or NULL to judge by the contents
    ListForm form;
    DateOrder dates;
    const char *columns; // with commas between them, for a table that has no header; else NULL
    ListEscape escape;
    ListOwners *owners; // gets the names of users and groups
} ListOptions;

// Adds the list's paths to `tree`. Appends to `warnings` a line for each kind of guess that it had to make. A list
// without a path is an error. A message names the line and the cause.
Status list_read(const ListOptions *options, PathTree *tree, Buffer *warnings, Error *error);

// Whether a path starts with a drive letter, or with the two backslashes of a server.
bool list_is_windows_path(Text path);
