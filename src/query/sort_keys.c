#include "base/quote.h"
#include "index-format/column.h"
#include "query/term.h"

_Static_assert(SORT_FIELD_COUNT <= 32, "a set of fields is a word");

const char *query_sort_name(SortField field) {
    static const char *const names[SORT_FIELD_COUNT] = {[SORT_PATH] = "path",
                                                        [SORT_NAME] = "name",
                                                        [SORT_EXTENSION] = "ext",
                                                        [SORT_RANK] = "rank",
                                                        [SORT_BEST] = "best"};
    if (field_is_column(field) && column_table[field - SORT_COLUMNS].traits & COLUMN_IS_SORTABLE)
        return column_table[field - SORT_COLUMNS].name;
    return field < SORT_FIELD_COUNT ? names[field] : NULL;
}

static Status fail_unknown_key(Text name, Error *error) {
    error_set(error, STATUS_BAD_INPUT, "%s is not a sort key; use %s", quoted_text(name).text, query_sort_name(0));
    for (SortField field = 1; field < SORT_FIELD_COUNT; field++)
        if (query_sort_name(field))
            error_set(error, STATUS_BAD_INPUT, "%s%s %s", error->message, field + 1 < SORT_FIELD_COUNT ? "," : " or",
                      query_sort_name(field));
    return STATUS_BAD_INPUT;
}

Status query_parse_order(const char *text, SortOrder *order, Error *error) {
    *order = (SortOrder){0};
    unsigned seen = 0;
    do {
        bool descending = *text == '-';
        text += descending || *text == '+';
        Text name = {text, strcspn(text, ",")};
        uint8_t field = 0;
        while (field < SORT_FIELD_COUNT && !(query_sort_name(field) && term_is_word(name, query_sort_name(field))))
            field++;
        if (field == SORT_FIELD_COUNT)
            return fail_unknown_key(name, error);
        // Neither a repeated key nor one after the path can break a tie.
        bool breaks_ties = !(seen & (1U << field | 1U << SORT_PATH));
        if (breaks_ties && field != SORT_PATH && order->count == PLAN_MAX_SORT_KEYS - 1)
            return error_set(error, STATUS_BAD_INPUT, "an order has at most %d keys before the path",
                             PLAN_MAX_SORT_KEYS - 1);
        if (breaks_ties)
            order->keys[order->count++] = (SortKey){field, descending};
        seen |= 1U << field;
        text += name.size;
    } while (*text++);
    if (!(seen & 1U << SORT_PATH))
        order->keys[order->count++] = (SortKey){SORT_PATH, false};
    return STATUS_OK;
}
