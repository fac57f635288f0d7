// Arrays that lie in huge pages when they are large. In small pages, the faults take about as long as a sort.
#pragma once

#include <stddef.h>

enum { HUGE_PAGE = 2 << 20 };

// Like malloc(), but never NULL for an empty array. From half a huge page on, the size is rounded up to whole ones.
void *huge_array(size_t count, size_t item_size);
