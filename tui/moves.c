#include "tui/moves.h"

#include <stdlib.h>

Status moves_add(Moves *moves, const Row *row, const char *to, Error *error) {
    FileMove move = {{arena_copy(&moves->strings, row->path), row->path.size},
                     row->value[COLUMN_INODE],
                     to ? arena_copy(&moves->strings, text_of(to)) : NULL};
    if (!move.from.data || (to && !move.to) || !ARRAY_RESERVE(moves->items, moves->capacity, moves->count + 1))
        return error_no_memory(error);
    moves->items[moves->count++] = move;
    return STATUS_OK;
}

static bool concerns(const FileMove *move, const Row *row) {
    size_t size = move->from.size;
    if (size > row->path.size)
        return false;
    bool may = size == row->path.size ? row->value[COLUMN_INODE] == move->inode : row->path.data[size] == '/';
    return may && memcmp(row->path.data, move->from.data, size) == 0;
}

static Status rename_row(const FileMove *move, Page *page, Row *row, RowLook *look, Error *error) {
    size_t size = strlen(move->to) + row->path.size - move->from.size;
    char *path = arena_allocate(&page->memory, size + 1);
    look->marks = arena_allocate(&page->memory, size + 1);
    if (!path || !look->marks)
        return error_no_memory(error);
    stpcpy(stpcpy(path, move->to), row->path.data + move->from.size);
    row->path = (Text){path, size};
    row->name_start = (size_t)(strrchr(path, '/') + 1 - path);
    return STATUS_OK;
}

Status moves_apply(const Moves *moves, Page *page, Error *error) {
    for (size_t i = 0; i < page->list.count && moves->count; i++) {
        Row *row = &page->list.rows[i];
        if (!row_is_here(row))
            continue;
        for (const FileMove *move = moves->items; move < moves->items + moves->count; move++) {
            if (!concerns(move, row))
                continue;
            row->gone = !move->to;
            if (move->to && strcmp(move->to, move->from.data) != 0)
                TRY(rename_row(move, page, row, &page->looks[i], error));
        }
        if (row->gone)
            page->looks[i].badge = "-";
    }
    return STATUS_OK;
}

void moves_free(Moves *moves) {
    free(moves->items);
    arena_free(&moves->strings);
    *moves = (Moves){0};
}
