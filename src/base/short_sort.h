// Sorts a short list of numbers in place, several times as fast as qsort(). Its worst case is quadratic, which is
// harmless for a few thousand.
#pragma once

#include <stddef.h>
#include <stdint.h>

void short_sort(uint64_t *values, size_t count);
