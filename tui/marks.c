#include "tui/marks.h"

#include <stdlib.h>
#include <xxhash.h>

static bool is_same(const Row *a, const Row *b) {
    return text_equal(a->path, b->path) && a->offline == b->offline && a->imported == b->imported && a->host == b->host;
}

// The slot that holds the row, or else the free one where it belongs. There must be slots.
static uint32_t *find_slot(const Marks *marks, const Row *row) {
    size_t at = XXH3_64bits(row->path.data, row->path.size);
    for (;; at++) {
        uint32_t *slot = &marks->slots[at & (marks->slot_count - 1)];
        if (!*slot || is_same(&marks->rows[*slot - 1], row))
            return slot;
    }
}

static void count_bytes(Marks *marks, const Row *row, int sign) {
    int64_t size = row->value[COLUMN_SIZE];
    if (size > 0 && __builtin_add_overflow(marks->bytes, sign * size, &marks->bytes))
        marks->bytes = INT64_MAX;
}

static void index_rows(Marks *marks) {
    memset(marks->slots, 0, marks->slot_count * sizeof *marks->slots);
    marks->bytes = 0;
    for (size_t i = 0; i < marks->count; i++) {
        *find_slot(marks, &marks->rows[i]) = (uint32_t)i + 1;
        count_bytes(marks, &marks->rows[i], 1);
    }
}

static bool make_room(Marks *marks) {
    if (2 * marks->count >= marks->slot_count) {
        size_t slot_count = max_u64(2 * marks->slot_count, 16);
        uint32_t *slots = realloc(marks->slots, slot_count * sizeof *slots);
        if (!slots)
            return false;
        marks->slots = slots;
        marks->slot_count = slot_count;
        index_rows(marks);
    }
    return ARRAY_RESERVE(marks->rows, marks->capacity, marks->count + 1);
}

bool marks_hold(const Marks *marks, const Row *row) {
    return marks->count && *find_slot(marks, row);
}

Status marks_add(Marks *marks, const Row *row, Error *error) {
    Row copy = {0};
    if (!make_room(marks) || row_copy(row, &copy, error) != STATUS_OK) {
        row_release(&copy);
        return error_no_memory(error);
    }
    uint32_t *slot = find_slot(marks, &copy);
    if (*slot) {
        count_bytes(marks, &marks->rows[*slot - 1], -1);
        row_release(&marks->rows[*slot - 1]);
    } else {
        *slot = (uint32_t)++marks->count;
    }
    marks->rows[*slot - 1] = copy;
    count_bytes(marks, &copy, 1);
    return STATUS_OK;
}

Status marks_add_all(Marks *marks, const Row *rows, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++)
        TRY(marks_add(marks, &rows[i], error));
    return STATUS_OK;
}

void marks_remove(Marks *marks, const Row *rows, size_t count) {
    if (!marks->count || !count)
        return;
    // A released row has no path, so it equals no other, and searches go on past it.
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = *find_slot(marks, &rows[i]);
        if (slot)
            row_release(&marks->rows[slot - 1]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < marks->count; i++)
        if (marks->rows[i].path.data)
            marks->rows[kept++] = marks->rows[i];
    marks->count = kept;
    index_rows(marks);
}

void marks_free(Marks *marks) {
    while (marks->count)
        row_release(&marks->rows[--marks->count]);
    free(marks->rows);
    free(marks->slots);
    *marks = (Marks){0};
}
