// The globs of --exclude. Each is case-sensitive and covers a whole name or, with a slash inside, the last components
// of the path, or all of it if it starts with a slash. A leading ~/, ./ or ../ is expanded. One that ends in a slash is
// read without it. Brackets are a class, and a backslash escapes. Composed and decomposed letters are the same.
#pragma once

#include "base/buffer.h"

typedef struct ExcludeSet ExcludeSet;

// Appends a glob with its leading ~/, ./ or ../ expanded, and the links among its leading folders resolved, which is
// the form to remember: it means the same from any folder. STATUS_BAD_INPUT if it is no valid glob.
Status exclude_set_append_resolved(Buffer *out, const char *glob, Error *error);

// Why a resolved glob will hardly match anything beneath these real paths, or NULL.
const char *exclude_set_doubt(const char *glob, const char *const *roots, size_t count);

// With no globs the filter is NULL, which excludes nothing.
Status exclude_set_compile(const char *const *globs, size_t count, ExcludeSet **filter, Error *error);

// Takes NULL.
void exclude_set_free(ExcludeSet *filter);

// Whether any entry's test may read `parent`.
bool exclude_set_needs_path(const ExcludeSet *filter);

// Whether the entry `name` in the folder whose absolute path is `parent` is excluded. It does not look whether a folder
// above is. `parent` may be empty where it is not needed. Any number of threads may call it.
bool exclude_set_matches(const ExcludeSet *filter, Text parent, Text name);
