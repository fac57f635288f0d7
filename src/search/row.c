#include "search/row.h"

#include <stdlib.h>

#include "content/members.h"

enum { PREFETCH_HITS = 32 };

// A hit's name is three dependent cache misses away. Taking each step for a group of hits lets the misses overlap.
static void prefetch_names(const Hit *hits, size_t count) {
    uint32_t names[PREFETCH_HITS];
    for (size_t i = 0; i < count; i++) {
        entry_prefetch_parent(hits[i].snapshot, hits[i].entry);
        names[i] = entry_name(hits[i].snapshot, hits[i].entry);
    }
    for (size_t i = 0; i < count; i++)
        name_prefetch(hits[i].snapshot, names[i]);
    for (size_t i = 0; i < count; i++) {
        Text name = name_text(hits[i].snapshot, names[i]);
        __builtin_prefetch(name.data);
        __builtin_prefetch(name.data + name.size);
    }
}

static void read_values(RowList *list, Row *row, const Hit *hit) {
    for (Column column = 0; column < COUNT_OF(row->value); column++)
        row->value[column] = column_value(hit->snapshot, column, hit->entry);
    if (row_type(row) >= TYPE_COUNT)
        snapshot_mark_damaged(hit->snapshot);
    if (row_flags(row) & ENTRY_MEMBER && (row->charset = members_charset(hit->snapshot)))
        buffer_append(&list->text, row->charset, strlen(row->charset) + 1);
}

// The text moves while it grows, so the rows learn where their strings are once it is whole.
static void point_into_text(RowList *list) {
    const char *at = list->text.data;
    for (Row *row = list->rows; row < list->rows + list->count; row++) {
        row->path.data = at;
        at += row->path.size + 1;
        if (row->charset) {
            row->charset = at;
            at += strlen(at) + 1;
        }
    }
}

Status rows_append(RowList *list, const Hit *hits, size_t count, Error *error) {
    if (!ARRAY_RESERVE(list->rows, list->capacity, list->count + count + 1))
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (i % PREFETCH_HITS == 0)
            prefetch_names(hits + i, min_u64(PREFETCH_HITS, count - i));
        Row *row = &list->rows[list->count + i];
        row->path = path_build(&list->paths, hits[i].snapshot, hits[i].entry);
        buffer_append(&list->text, row->path.data, row->path.size + 1);
        row->name_start = list->paths.name_start;
        row->charset = NULL;
        row->root = hits[i].root;
        row->offline = hits[i].offline;
        row->imported = !hits[i].snapshot->root;
        row->gone = false;
        if (!list->paths_only)
            read_values(list, row, &hits[i]);
    }
    TRY(path_status(&list->paths, error));
    TRY(buffer_status(&list->text, error));
    list->count += count;
    point_into_text(list);
    return STATUS_OK;
}

void rows_free(RowList *list) {
    free(list->rows);
    buffer_free(&list->text);
    path_free(&list->paths);
    *list = (RowList){0};
}

char *row_stored_path(const Row *row) {
    char *path = strdup(row->path.data);
    if (path && row_flags(row) & ENTRY_WINDOWS)
        for (char *separator = path; (separator = strchr(separator, '\\'));)
            *separator = '/';
    return path;
}

Status row_copy(const Row *row, Row *copy, Error *error) {
    *copy = *row;
    copy->path.data = strdup(row->path.data);
    copy->charset = row->charset ? strdup(row->charset) : NULL;
    return copy->path.data && !copy->charset == !row->charset ? STATUS_OK : error_no_memory(error);
}

void row_release(Row *copy) {
    free((char *)copy->path.data);
    free((char *)copy->charset);
    *copy = (Row){0};
}
