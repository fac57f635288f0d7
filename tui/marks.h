// A set of rows, in the order of their adding: the marked ones, or those that an action works on.
#pragma once

#include "tui/page.h"

// Zero-initialise it.
typedef struct {
    Row *rows;
    size_t count;
    size_t capacity;
    int64_t bytes;     // the total of the known sizes
    uint32_t *slots;   // a hash table of 1 more than each row's index
    size_t slot_count; // a power of two
} Marks;

// Rows are the same if they have the same path in the same place. Their values may differ.
bool marks_hold(const Marks *marks, const Row *row);

// A row that is there already gets the new values.
Status marks_add(Marks *marks, const Row *row, Error *error);
Status marks_add_all(Marks *marks, const Row *rows, size_t count, Error *error);

void marks_remove(Marks *marks, const Row *rows, size_t count);

// Leaves them empty and usable.
void marks_free(Marks *marks);
