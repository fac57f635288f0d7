#include "tests/reference/naive_groups.h"

#include <stdlib.h>
#include <time.h>

#include "tests/support/testing.h"

enum { DAY = 86400 };

// The labels are joined by newlines, with a question mark for an unknown one.
typedef struct {
    const char *labels;
    int64_t count;
    int64_t bytes;
} NaiveGroup;

static const char *size_label(int64_t size) {
    static const char *const labels[] = {"<4K", "<64K", "<1M", "<16M", "<256M", "<4G", "<64G"};
    for (size_t i = 0; size > 0 && i < COUNT_OF(labels); i++)
        if (size < INT64_C(4096) << 4 * i)
            return labels[i];
    return size > 0 ? ">=64G" : "0";
}

static const char *age_label(int64_t time) {
    static const char *const labels[] = {"<1d", "<7d", "<30d", "<90d", "<180d", "<1y", "<3y"};
    static const int64_t days[] = {1, 7, 30, 90, 180, 365, 1095};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (time > MODEL_NOW - days[i] * DAY)
            return labels[i];
    return ">=3y";
}

static void append_folder(Buffer *out, const ModelEntry *entry, uint32_t depth) {
    const char *end = entry->name - 1;
    for (uint32_t own = entry->depth; own > depth + 1; own--)
        end = memrchr(entry->path, '/', (size_t)(end - entry->path));
    for (const char *byte = entry->path; byte < end || byte == entry->path; byte++)
        buffer_append_byte(out, entry->windows && *byte == '/' ? '\\' : *byte);
}

static void append_label(Buffer *out, const ModelEntry *entry, GroupKey key) {
    static const char *const types[] = {"file", "dir", "link", "fifo", "socket", "block", "char"};
    static const Column columns[GROUP_FIELD_COUNT] = {
        [GROUP_USER] = COLUMN_USER, [GROUP_OWNING_GROUP] = COLUMN_GROUP, [GROUP_YEAR] = COLUMN_MODIFIED,
        [GROUP_SIZE] = COLUMN_SIZE, [GROUP_AGE] = COLUMN_MODIFIED,       [GROUP_IDLE] = COLUMN_ACCESSED};
    int64_t value = entry->facts.value[columns[key.field]];
    struct tm date;
    if (value == VALUE_UNKNOWN)
        buffer_append_byte(out, '?');
    else if (key.field == GROUP_EXTENSION)
        buffer_append_string(out, entry->extension);
    else if (key.field == GROUP_TYPE)
        buffer_append_string(out, types[value & ENTRY_TYPE_MASK]);
    else if (key.field == GROUP_FOLDER)
        append_folder(out, entry, key.depth);
    else if (key.field == GROUP_SIZE)
        buffer_append_string(out, size_label(value));
    else if (key.field == GROUP_AGE || key.field == GROUP_IDLE)
        buffer_append_string(out, age_label(value));
    else if (key.field == GROUP_YEAR)
        buffer_printf(out, "%ld", gmtime_r(&(time_t){value}, &date)->tm_year + 1900L);
    else
        buffer_printf(out, "%ld", (long)value);
    buffer_append_byte(out, '\n');
}

static int compare_labels(const void *a, const void *b) {
    return strcmp(((const NaiveGroup *)a)->labels, ((const NaiveGroup *)b)->labels);
}

static const char *keep(Arena *arena, Buffer *text) {
    const char *copy = arena_copy(arena, buffer_text(text));
    REQUIRE(copy);
    buffer_free(text);
    return copy;
}

// Takes each match out of its group, so that none should be left with anything.
static const char *check_sums(const GroupQuery *query, const GroupReport *report, const World *world,
                              const uint32_t *matches, size_t count) {
    Arena arena = {0};
    Buffer text = {0};
    NaiveGroup *groups = calloc(report->count + 1, sizeof *groups);
    REQUIRE(groups);
    for (size_t i = 0; i < report->count; i++) {
        const GroupRow *row = &report->rows[i];
        for (uint32_t key = 0; key < query->key_count; key++)
            buffer_printf(&text, "%s\n", row->labels[key]->text ? row->labels[key]->text : "?");
        groups[i] = (NaiveGroup){keep(&arena, &text), row->count, row->bytes};
    }
    qsort(groups, report->count, sizeof *groups, compare_labels);
    const char *fault = NULL;
    NaiveGroup total = {"", report->total.count, report->total.bytes};
    for (size_t i = 0; i < count && !fault; i++) {
        const ModelEntry *entry = &world->entries[matches[i]];
        if ((entry->facts.value[COLUMN_FLAGS] & ENTRY_TYPE_MASK) == TYPE_DIR)
            continue;
        for (uint32_t key = 0; key < query->key_count; key++)
            append_label(&text, entry, query->keys[key]);
        NaiveGroup *group =
            bsearch(&(NaiveGroup){keep(&arena, &text)}, groups, report->count, sizeof *groups, compare_labels);
        int64_t bytes = entry->facts.value[query->usage ? COLUMN_ALLOCATED : COLUMN_SIZE];
        bytes = bytes == VALUE_UNKNOWN ? 0 : bytes;
        total = (NaiveGroup){"", total.count - 1, total.bytes - bytes};
        if (group)
            *group = (NaiveGroup){group->labels, group->count - 1, group->bytes - bytes};
        else
            fault = "a group is missing";
    }
    groups[report->count] = total;
    for (size_t i = 0; i <= report->count && !fault; i++)
        if (groups[i].count || groups[i].bytes)
            fault = "a sum is wrong";
    free(groups);
    arena_free(&arena);
    return fault;
}

static bool are_same(const GroupRow *a, const GroupRow *b, uint32_t key_count) {
    for (uint32_t key = 0; key < key_count; key++) {
        const char *left = a->labels[key]->text;
        const char *right = b->labels[key]->text;
        if (left && right ? strcmp(left, right) != 0 : left != right)
            return false;
    }
    return a->count == b->count && a->bytes == b->bytes;
}

static const char *check_order(const GroupQuery *query, const GroupReport *first, const GroupReport *all) {
    if (first->count != min_u64(query->limit, all->count) || !are_same(&first->total, &all->total, 0))
        return "a limit changes the number of groups, or the total";
    for (size_t i = 0; i < all->count; i++) {
        const GroupRow *row = &all->rows[i];
        if (i < first->count && !are_same(&first->rows[i], row, query->key_count))
            return "a limit gives other groups";
        if (i && ((query->order == GROUP_BY_BYTES && row->bytes > row[-1].bytes) ||
                  (query->order == GROUP_BY_COUNT && row->count > row[-1].count)))
            return "the groups are out of order";
    }
    return NULL;
}

const char *naive_groups_check(Search *search, const World *world, const uint32_t *matches, size_t count, Buffer *keys,
                               uint64_t *random) {
    static const char *const names[] = {"ext", "type", "user",   "group",    "year",     "size",
                                        "age", "idle", "folder", "folder:0", "folder:1", "folder:3"};
    Error error;
    GroupQuery query = {.with_total = true, .now = MODEL_NOW, .limit = UINT64_MAX};
    query.order = test_below(random, GROUP_ORDER_COUNT);
    query.usage = test_below(random, 3) == 0;
    for (uint32_t left = test_below(random, 12) ? 1 + test_below(random, GROUP_MAX_KEYS) : 0; left; left--)
        buffer_printf(keys, "%s%s", names[test_below(random, COUNT_OF(names))], left > 1 ? "," : "");
    if (keys->size)
        REQUIRE_OK(group_keys_parse(buffer_string(keys), &query, &error));
    GroupReport all;
    GroupReport first;
    REQUIRE_OK(search_groups(search, &query, &all, &error));
    query.limit = 1 + test_below(random, 30);
    REQUIRE_OK(search_groups(search, &query, &first, &error));
    const char *fault = check_sums(&query, &all, world, matches, count);
    fault = fault ? fault : check_order(&query, &first, &all);
    group_report_free(&all);
    group_report_free(&first);
    return fault;
}
