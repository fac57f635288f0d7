#include "tui/page.h"

#include <stdlib.h>

void page_free(Page *page) {
    if (!page)
        return;
    rows_free(&page->list);
    arena_free(&page->memory);
    free(page);
}

SortField page_time_field(const Page *page) {
    return page->sort.field == SORT_CHANGED || page->sort.field == SORT_CREATED ? page->sort.field : SORT_MODIFIED;
}

const Row *page_row(const Page *page, uint64_t position) {
    bool holds = page && position >= page->offset && position - page->offset < page->list.count;
    return holds ? &page->list.rows[position - page->offset] : NULL;
}
