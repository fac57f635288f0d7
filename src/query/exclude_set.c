#include "query/exclude_set.h"

#include <stdlib.h>

#include "base/quote.h"
#include "pattern/glob.h"
#include "query/expand.h"

typedef struct {
    Glob name; // what an excluded entry's name fits
    Glob path; // and its path, unless this has no items
} Exclusion;

struct ExcludeSet {
    Heap heap;
    bool needs_path;
    size_t count;
    Exclusion exclusions[];
};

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

Status exclude_set_append_resolved(Buffer *out, const char *glob, Error *error) {
    size_t start = out->size;
    TRY(append_expanded(out, glob, error));
    Heap heap = {0};
    Status status = parse_exclusion(&heap, text_of(buffer_string(out) + start), &(Exclusion){0}, error);
    arena_free(&heap.arena);
    return status;
}

Status exclude_set_compile(const char *const *globs, size_t count, ExcludeSet **filter, Error *error) {
    *filter = NULL;
    if (!count)
        return STATUS_OK;
    ExcludeSet *made = calloc(1, sizeof *made + count * sizeof *made->exclusions);
    if (!made)
        return error_no_memory(error);
    Buffer glob = {0};
    Status status = STATUS_OK;
    for (; made->count < count && status == STATUS_OK; made->count++) {
        Exclusion *exclusion = &made->exclusions[made->count];
        glob.size = 0;
        status = append_expanded(&glob, globs[made->count], error);
        if (status == STATUS_OK)
            status = parse_exclusion(&made->heap, buffer_text(&glob), exclusion, error);
        made->needs_path |= exclusion->path.count > 0;
    }
    buffer_free(&glob);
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
    return filter && filter->needs_path;
}

bool exclude_set_needs_path_of(const ExcludeSet *filter, Text name) {
    for (size_t i = 0; exclude_set_needs_path(filter) && i < filter->count; i++)
        if (filter->exclusions[i].path.count && glob_matches(filter->exclusions[i].name, &name, 1))
            return true;
    return false;
}

bool exclude_set_matches(const ExcludeSet *filter, Text parent, Text name) {
    Text path[] = {parent, {"/", !parent.size || parent.data[parent.size - 1] != '/'}, name};
    for (size_t i = 0; filter && i < filter->count; i++) {
        const Exclusion *exclusion = &filter->exclusions[i];
        if (glob_matches(exclusion->name, &name, 1) &&
            (!exclusion->path.count || glob_matches(exclusion->path, path, COUNT_OF(path))))
            return true;
    }
    return false;
}
