// All globs on names run as one automaton, together with the part of each glob on paths that covers the name. Only an
// entry whose name fits such a part has its path read, by a second automaton.
#include "query/exclude_set.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <utf8proc.h>

#include "base/file.h"
#include "base/quote.h"
#include "base/text.h"
#include "pattern/glob_set.h"
#include "query/expand.h"

typedef struct {
    Glob name; // what an excluded entry's name fits
    Glob path; // and its path, unless this has no items
} Exclusion;

// What a name that fits a glob says.
enum { NAME_NEEDS_PATH = 1, NAME_IS_EXCLUDED };

struct ExcludeSet {
    Heap heap;
    GlobSet names;
    GlobSet paths;
    bool has_unicode; // then each subject is also tried in its composed form, as each glob is
};

// The text in NFC, to free(). NULL if it is ASCII or not UTF-8, or without memory.
static char *composed(Text text) {
    utf8proc_uint8_t *result = NULL;
    if (!text_is_ascii(text))
        utf8proc_map((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &result,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    return (char *)result;
}

static Status append_expanded(Buffer *out, const char *glob, Error *error) {
    Text text = text_of(glob);
    Buffer folder = {0};
    size_t expanded = 0;
    Status status = expand_leading_folder(&folder, text, &expanded, error);
    glob_append_escaped(out, buffer_text(&folder));
    buffer_append_string(out, glob + expanded);
    buffer_free(&folder);
    return status == STATUS_OK ? buffer_status(out, error) : status;
}

static Status parse_exclusion(Heap *heap, Text text, Exclusion *exclusion, Error *error) {
    while (text.size > 1 && text.data[text.size - 1] == '/')
        text.size--;
    if (!text.size)
        return error_set(error, STATUS_BAD_INPUT, "a glob to exclude is empty");
    bool on_path = memchr(text.data, '/', text.size) != NULL;
    Status status = glob_parse(heap, text, on_path ? GLOB_ON_PATH : 0, &exclusion->name, NULL, error);
    if (status == STATUS_BAD_INPUT)
        return error_set(error, status, "cannot exclude %s: %s", quoted_text(text).text, error->message);
    if (status == STATUS_OK && on_path) {
        exclusion->path = exclusion->name;
        exclusion->name = glob_implied_name(exclusion->path);
    }
    return status;
}

// Appends the folders with which a glob starts, as far as they have no wildcard, and gives their size in the glob.
static size_t append_fixed_folders(Buffer *folders, const char *glob) {
    size_t fixed = 0;
    size_t kept = 0;
    for (size_t at = 0; glob[at] && !strchr("*?[", glob[at]); at++) {
        at += glob[at] == '\\' && glob[at + 1];
        if (glob[at] == '/' && glob[at + strspn(glob + at, "/")]) {
            fixed = at;
            kept = folders->size;
        }
        buffer_append_byte(folders, glob[at]);
    }
    folders->size = kept;
    return fixed;
}

// The walk sees real paths. The last name stays as it is, since a link is an entry too.
static Status append_through_links(Buffer *out, const char *glob, Error *error) {
    Buffer typed = {0};
    Buffer real = {0};
    size_t fixed = glob[0] == '/' ? append_fixed_folders(&typed, glob) : 0;
    Status status = fixed ? file_append_resolved(&real, buffer_string(&typed), error) : STATUS_OK;
    if (text_equal(buffer_text(&typed), buffer_text(&real)))
        fixed = 0;
    else if (real.size > 1)
        glob_append_escaped(out, buffer_text(&real));
    buffer_append_string(out, glob + fixed);
    out->failed |= typed.failed;
    buffer_free(&typed);
    buffer_free(&real);
    return status == STATUS_OK ? buffer_status(out, error) : status;
}

Status exclude_set_append_resolved(Buffer *out, const char *glob, Error *error) {
    Buffer expanded = {0};
    Heap heap = {0};
    Status status = append_expanded(&expanded, glob, error);
    if (status == STATUS_OK)
        status = parse_exclusion(&heap, buffer_text(&expanded), &(Exclusion){0}, error);
    if (status == STATUS_OK)
        status = append_through_links(out, buffer_string(&expanded), error);
    arena_free(&heap.arena);
    buffer_free(&expanded);
    return status;
}

static bool has_braces(const char *glob) {
    const char *open = strchr(glob, '{');
    const char *comma = open ? strchr(open, ',') : NULL;
    return comma && strchr(comma, '}') && (open == glob || open[-1] != '\\');
}

static bool has_empty_or_dot_name(const char *glob) {
    for (const char *name = glob + (glob[0] == '/'); name[strspn(name, "/")];) {
        size_t size = strcspn(name, "/");
        if (size <= 2 && strspn(name, ".") == size)
            return true;
        name += size + (name[size] == '/');
    }
    return false;
}

static bool starts_outside(const char *glob, const char *const *roots, size_t count) {
    Buffer folders = {0};
    append_fixed_folders(&folders, glob);
    bool is_fixed = !strpbrk(glob, "*?[\\");
    bool outside = glob[0] == '/' && (folders.size || is_fixed);
    const char *start = is_fixed ? glob : buffer_string(&folders);
    for (size_t i = 0; i < count; i++)
        outside &= !file_is_within(start, roots[i]) && (is_fixed || !file_is_within(roots[i], start));
    buffer_free(&folders);
    return outside;
}

static bool misses_itself(const char *glob) {
    Heap heap = {0};
    Exclusion exclusion = {0};
    Error ignored;
    struct stat facts;
    Text path = text_of(glob);
    bool misses = glob[0] == '/' && strpbrk(glob, "[\\") && glob[path.size - 1] != '/' && lstat(glob, &facts) == 0 &&
                  parse_exclusion(&heap, path, &exclusion, &ignored) == STATUS_OK &&
                  !glob_matches(exclusion.path, &path, 1);
    arena_free(&heap.arena);
    return misses;
}

const char *exclude_set_doubt(const char *glob, const char *const *roots, size_t count) {
    if (has_braces(glob))
        return "braces are plain text; give one --exclude for each name";
    if (misses_itself(glob))
        return "brackets are a class and a backslash escapes; put a backslash before each";
    if (has_empty_or_dot_name(glob))
        return "no path has an empty name, . or .. in it";
    if (glob[0] == '~' && strchr(glob, '/'))
        return "only ~/ is expanded; write the whole path";
    if (glob[0] == '!')
        return "a leading ! is plain text, and includes nothing again";
    if (starts_outside(glob, roots, count))
        return "it starts with a slash, so it is a whole path, and lies in no folder that is indexed";
    return NULL;
}

static Status add_exclusion(ExcludeSet *set, Text glob, Error *error) {
    Exclusion exclusion = {0};
    TRY(parse_exclusion(&set->heap, glob, &exclusion, error));
    glob_set_add(&set->names, &set->heap, exclusion.name, exclusion.path.count ? NAME_NEEDS_PATH : NAME_IS_EXCLUDED);
    if (exclusion.path.count)
        glob_set_add(&set->paths, &set->heap, exclusion.path, NAME_IS_EXCLUDED);
    return set->heap.failed ? error_no_memory(error) : STATUS_OK;
}

static Status add_in_both_forms(ExcludeSet *set, const char *glob, Buffer *expanded, Error *error) {
    expanded->size = 0;
    TRY(append_expanded(expanded, glob, error));
    TRY(add_exclusion(set, buffer_text(expanded), error));
    char *other = composed(buffer_text(expanded));
    set->has_unicode |= other != NULL;
    bool differs = other && !text_equal(text_of(other), buffer_text(expanded));
    Status status = differs ? add_exclusion(set, text_of(other), error) : STATUS_OK;
    free(other);
    return status == STATUS_BAD_INPUT ? STATUS_OK : status; // composing can turn a range around
}

Status exclude_set_compile(const char *const *globs, size_t count, ExcludeSet **filter, Error *error) {
    *filter = NULL;
    if (!count)
        return STATUS_OK;
    ExcludeSet *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(error);
    Buffer expanded = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; i < count && status == STATUS_OK; i++)
        status = add_in_both_forms(made, globs[i], &expanded, error);
    buffer_free(&expanded);
    if (status == STATUS_OK)
        *filter = made;
    else
        exclude_set_free(made);
    return status;
}

void exclude_set_free(ExcludeSet *filter) {
    if (filter)
        arena_free(&filter->heap.arena);
    free(filter);
}

bool exclude_set_needs_path(const ExcludeSet *filter) {
    return filter && !glob_set_is_empty(&filter->paths);
}

static bool matches_as_written(const ExcludeSet *filter, Text parent, Text name) {
    uint32_t verdict = glob_set_match(&filter->names, &name, 1);
    if (verdict != NAME_NEEDS_PATH)
        return verdict == NAME_IS_EXCLUDED;
    Text path[] = {parent, {"/", !parent.size || parent.data[parent.size - 1] != '/'}, name};
    return glob_set_match(&filter->paths, path, COUNT_OF(path)) == NAME_IS_EXCLUDED;
}

bool exclude_set_matches(const ExcludeSet *filter, Text parent, Text name) {
    bool matches = filter && matches_as_written(filter, parent, name);
    if (matches || !filter || !filter->has_unicode)
        return matches;
    char *other_parent = exclude_set_needs_path(filter) ? composed(parent) : NULL;
    char *other_name = composed(name);
    if (other_parent || other_name)
        matches = matches_as_written(filter, other_parent ? text_of(other_parent) : parent,
                                     other_name ? text_of(other_name) : name);
    free(other_parent);
    free(other_name);
    return matches;
}
