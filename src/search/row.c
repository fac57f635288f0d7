#include "search/row.h"

#include <stdlib.h>

#include "content/members.h"
#include "engine/owners.h"

enum { PREFETCH_HITS = 32 };

#define OPTIONAL_STRINGS(row)                                                                                          \
    { &(row)->charset, &(row)->user_name, &(row)->group_name }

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

static void read_member(RowList *list, Row *row, const Hit *hit) {
    int64_t archive_depth = column_value(hit->snapshot, COLUMN_DEPTH, members_archive(hit->snapshot, hit->entry));
    row->member_depth = (uint16_t)((uint64_t)row->value[COLUMN_DEPTH] - (uint64_t)archive_depth);
    if ((row->charset = members_charset(hit->snapshot)))
        buffer_append(&list->text, row->charset, strlen(row->charset) + 1);
}

// A list that gives only the name gives no number.
static const char *read_owner(RowList *list, Row *row, const Hit *hit, Column column) {
    Text name = owners_name(hit->snapshot, column, row->value[column]);
    if (!name.data)
        return NULL;
    buffer_append(&list->text, name.data, strlen(name.data) + 1);
    if (row->value[column] < 0)
        row->value[column] = VALUE_UNKNOWN;
    return name.data;
}

static void read_values(RowList *list, Row *row, const Hit *hit) {
    for (Column column = 0; column < COUNT_OF(row->value); column++)
        row->value[column] = column_value(hit->snapshot, column, hit->entry);
    if (row_type(row) >= TYPE_COUNT)
        snapshot_mark_damaged(hit->snapshot);
    if (row_flags(row) & ENTRY_MEMBER)
        read_member(list, row, hit);
    if (row->imported) {
        row->user_name = read_owner(list, row, hit, COLUMN_USER);
        row->group_name = read_owner(list, row, hit, COLUMN_GROUP);
    }
}

// The text moves while it grows, so the rows learn where their strings are once it is whole.
static void point_into_text(RowList *list, size_t first, size_t offset) {
    const char *at = list->text.data + offset;
    for (Row *row = list->rows + first; row < list->rows + list->count; row++) {
        row->path.data = at;
        at += row->path.size + 1;
        if (list->paths_only)
            continue;
        const char **strings[] = OPTIONAL_STRINGS(row);
        for (size_t i = 0; i < COUNT_OF(strings); i++) {
            if (*strings[i]) {
                *strings[i] = at;
                at += strlen(at) + 1;
            }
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
        row->charset = row->host = row->user_name = row->group_name = NULL;
        row->member_depth = 0;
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
    if (list->count)
        point_into_text(list, 0, 0);
    return STATUS_OK;
}

Status rows_add(RowList *list, const Row *row, Error *error) {
    if (list->count == list->capacity && !ARRAY_RESERVE(list->rows, list->capacity, list->count + 1))
        return error_no_memory(error);
    size_t capacity = list->text.capacity;
    size_t offset = list->text.size;
    Row *added = &list->rows[list->count];
    *added = *row;
    buffer_append(&list->text, row->path.data, row->path.size + 1);
    const char **strings[] = OPTIONAL_STRINGS(added);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        if (list->paths_only)
            *strings[i] = NULL;
        else if (*strings[i])
            buffer_append(&list->text, *strings[i], strlen(*strings[i]) + 1);
    }
    TRY(buffer_status(&list->text, error));
    bool has_moved = list->text.capacity != capacity;
    list->count++;
    point_into_text(list, has_moved ? 0 : list->count - 1, has_moved ? 0 : offset);
    return STATUS_OK;
}

void rows_free(RowList *list) {
    free(list->rows);
    buffer_free(&list->text);
    path_free(&list->paths);
    *list = (RowList){0};
}

void row_append_full_path(Buffer *out, const Row *row) {
    if (row->host)
        buffer_printf(out, "%s:", row->host);
    buffer_append_text(out, row->path);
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
    bool is_whole = copy->path.data != NULL;
    const char **strings[] = OPTIONAL_STRINGS(copy);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        if (*strings[i] && !(*strings[i] = strdup(*strings[i])))
            is_whole = false;
    return is_whole ? STATUS_OK : error_no_memory(error);
}

void row_release(Row *copy) {
    free((char *)copy->path.data);
    const char **strings[] = OPTIONAL_STRINGS(copy);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        free((char *)*strings[i]);
    *copy = (Row){0};
}
