#include "tui/page.h"

#include <stdlib.h>

#include "tui/list_view.h"

void page_free(Page *page) {
    if (!page)
        return;
    page_free(page->gathered);
    rows_free(&page->list);
    arena_free(&page->memory);
    free(page);
}

Status page_copy_plan(const Plan *plan, Plan **copy, Error *error) {
    *copy = plan ? malloc(plan->size) : NULL;
    if (*copy)
        memcpy(*copy, plan, plan->size);
    return plan && !*copy ? error_no_memory(error) : STATUS_OK;
}

Column page_size_column(const Page *page) {
    return page->toggles & TOGGLE_USAGE && page->view->sortable ? COLUMN_ALLOCATED : COLUMN_SIZE;
}

SortField page_time_field(const Page *page) {
    SortField field = page->sort.field;
    bool is_time = field == SORT_CHANGED || field == SORT_CREATED || field == SORT_ACCESSED;
    return is_time ? field : SORT_MODIFIED;
}

const GroupLine *page_group(const Page *page, uint64_t position) {
    bool holds = page && position >= page->offset && position - page->offset < page->group_count;
    return holds ? &page->groups[position - page->offset] : NULL;
}

const Row *page_row(const Page *page, uint64_t position) {
    bool holds = page && position >= page->offset && position - page->offset < page->list.count;
    return holds ? &page->list.rows[position - page->offset] : NULL;
}

const char *row_why_absent(const Row *row) {
    if (row_is_here(row))
        return NULL;
    if (row->host)
        return "is on another machine";
    if (row->gone)
        return "has been removed";
    if (row->imported)
        return "is from an imported list";
    return "is on an absent drive";
}
