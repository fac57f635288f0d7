#include "base/huge_array.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/portable.h"

void *huge_array(size_t count, size_t item_size) {
    size_t size = count * item_size;
    if (size < HUGE_PAGE / 2)
        return malloc(size ? size : 1);
    size = round_up(size, HUGE_PAGE);
    void *array = aligned_alloc(HUGE_PAGE, size);
    if (array)
        madvise(array, size, MADV_HUGEPAGE);
    return array;
}
