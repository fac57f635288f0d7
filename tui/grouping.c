#include "tui/grouping.h"

static const struct {
    GroupField field;
    bool has_own_order;
} cycle[] = {
    {GROUP_FOLDER}, {GROUP_EXTENSION},    {GROUP_SIZE, true}, {GROUP_AGE, true}, {GROUP_IDLE, true},
    {GROUP_USER},   {GROUP_OWNING_GROUP}, {GROUP_YEAR, true}, {GROUP_TYPE},
};
_Static_assert(COUNT_OF(cycle) == GROUP_FIELD_COUNT, "the browser offers every key");

static size_t place_in_cycle(const Grouping *grouping) {
    size_t place = 0;
    while (grouping->key_count && cycle[place].field != grouping->keys[0].field)
        place++;
    return place;
}

Grouping grouping_next(const Grouping *grouping) {
    GroupField field = cycle[(place_in_cycle(grouping) + 1) % COUNT_OF(cycle)].field;
    return (Grouping){{{field, MAX_DEPTH}}, field != GROUP_FOLDER};
}

SortKey grouping_sort(const Grouping *grouping) {
    if (grouping->is_sorted)
        return grouping->sort;
    return cycle[place_in_cycle(grouping)].has_own_order ? (SortKey){SORT_NAME, false} : (SortKey){SORT_SIZE, true};
}

void grouping_append_name(Buffer *out, const Grouping *grouping) {
    for (uint32_t i = 0; i < max_u64(grouping->key_count, 1); i++) {
        buffer_append_string(out, i ? "," : "");
        group_keys_append_name(out, grouping->key_count ? grouping->keys[i] : (GroupKey){GROUP_FOLDER, MAX_DEPTH});
    }
}
