#include "tui/marks.h"

#include <stdlib.h>

static size_t find(const Marks *marks, const Row *row) {
    size_t index = 0;
    while (index < marks->count && !text_equal(marks->rows[index].path, row->path))
        index++;
    return index;
}

bool marks_hold(const Marks *marks, const Row *row) {
    return find(marks, row) < marks->count;
}

Status marks_toggle(Marks *marks, const Row *row, Error *error) {
    size_t index = find(marks, row);
    if (index < marks->count) {
        row_release(&marks->rows[index]);
        memmove(marks->rows + index, marks->rows + index + 1, (--marks->count - index) * sizeof *marks->rows);
        return STATUS_OK;
    }
    if (!ARRAY_RESERVE(marks->rows, marks->capacity, marks->count + 1))
        return error_no_memory(error);
    Status status = row_copy(row, &marks->rows[index], error);
    if (status == STATUS_OK)
        marks->count++;
    else
        row_release(&marks->rows[index]);
    return status;
}

int64_t marks_size(const Marks *marks) {
    int64_t total = 0;
    for (size_t i = 0; i < marks->count; i++)
        if (marks->rows[i].value[COLUMN_SIZE] > 0 &&
            __builtin_add_overflow(total, marks->rows[i].value[COLUMN_SIZE], &total))
            return INT64_MAX;
    return total;
}

void marks_free(Marks *marks) {
    while (marks->count)
        row_release(&marks->rows[--marks->count]);
    free(marks->rows);
    *marks = (Marks){0};
}
