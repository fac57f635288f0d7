#include "base/short_sort.h"

enum { INSERTED = 24 };

static void insertion_sort(uint64_t *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t value = values[i];
        size_t at = i;
        for (; at > 0 && value < values[at - 1]; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

// A quicksort whose partition has no branch to mispredict.
void short_sort(uint64_t *values, size_t count) {
    while (count > INSERTED) {
        uint64_t pivot = values[count / 2];
        values[count / 2] = values[count - 1];
        size_t below = 0;
        for (size_t i = 0; i + 1 < count; i++) {
            uint64_t value = values[i];
            values[i] = values[below];
            values[below] = value;
            below += value < pivot;
        }
        values[count - 1] = values[below];
        values[below] = pivot;
        short_sort(values, below);
        values += below + 1;
        count -= below + 1;
    }
    insertion_sort(values, count);
}
