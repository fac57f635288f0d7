// A sum is a group with the ids of its labels in place of an engine's keys. Sums are only gathered at first. Sorting
// them by their ids then brings equal ones together, and the ids become the ranks of the labels, so that the last sort
// compares no text. There can be millions, so all sorts are radix sorts, and only the labels that are shown get ranked.
#include "search/group_tally.h"

#include <assert.h>
#include <stdlib.h>
#include <time.h>

#include "search/group_labels.h"

enum { DIGIT_BITS = 11 };

typedef struct {
    uint32_t ids[GROUP_MAX_KEYS];
    int64_t count;
    int64_t bytes;
} GroupSum;

struct GroupTally {
    GroupQuery query;
    GroupShape shape;
    int64_t *bounds; // those of the classes, and then the starts of years
    size_t bound_capacity;
    uint32_t class_bound_count;
    const Snapshot *snapshot; // of the last request
    int first_year;           // the one before the first start
    GroupLabels labels[GROUP_MAX_KEYS];
    Arena arena;
    GroupSum *sums;
    size_t count;
    size_t capacity;
    size_t batches; // within one, no two sums have the same labels
};

Status group_tally_open(const GroupQuery *query, GroupTally **tally, Error *error) {
    assert(query->key_count <= GROUP_MAX_KEYS);
    GroupTally *made = calloc(1, sizeof *made);
    *tally = NULL;
    if (!made || !ARRAY_RESERVE(made->bounds, made->bound_capacity, GROUP_MAX_KEYS * GROUP_MAX_CLASS_BOUNDS)) {
        free(made);
        return error_no_memory(error);
    }
    made->query = *query;
    made->shape =
        (GroupShape){.axis_count = query->key_count, .usage = query->usage, .order = query->order, .limit = UINT32_MAX};
    for (uint32_t i = 0; i < query->key_count; i++) {
        uint32_t first = made->class_bound_count;
        made->class_bound_count += group_keys_class_bounds(query->keys[i].field, query->now, made->bounds + first);
        made->shape.axes[i] = group_keys_axis(query->keys[i]);
        made->shape.axes[i].bounds = (IdRange){first, made->class_bound_count};
        made->labels[i] = (GroupLabels){query->keys[i], &made->arena};
    }
    made->shape.bound_count = made->class_bound_count;
    tzset();
    *tally = made;
    return STATUS_OK;
}

void group_tally_close(GroupTally *tally) {
    if (!tally)
        return;
    for (size_t i = 0; i < GROUP_MAX_KEYS; i++)
        group_labels_free(&tally->labels[i]);
    arena_free(&tally->arena);
    free(tally->bounds);
    free(tally->sums);
    free(tally);
}

void group_report_free(GroupReport *report) {
    free(report->rows);
    arena_free(&report->labels);
    *report = (GroupReport){0};
}

static Status find_years(GroupTally *tally, GroupAxis *axis, Error *error) {
    ValueRange times = column_range(tally->snapshot, axis->column, (IdRange){0, tally->snapshot->header.entries});
    tally->first_year = years_containing(tally->query.zone, times.minimum);
    uint32_t count = times.minimum <= times.maximum
                         ? (uint32_t)(years_containing(tally->query.zone, times.maximum) - tally->first_year)
                         : 0;
    axis->bounds = (IdRange){tally->class_bound_count, tally->class_bound_count + count};
    if (!ARRAY_RESERVE(tally->bounds, tally->bound_capacity, axis->bounds.end))
        return error_no_memory(error);
    for (uint32_t i = 0; i < count; i++)
        tally->bounds[axis->bounds.first + i] = years_start(tally->query.zone, tally->first_year + 1 + (int)i);
    tally->shape.bound_count = axis->bounds.end;
    return STATUS_OK;
}

Status group_tally_request(GroupTally *tally, const Snapshot *snapshot, GroupRequest *request, Error *error) {
    tally->snapshot = snapshot;
    for (uint32_t i = 0; i < tally->query.key_count; i++)
        if (tally->query.keys[i].field == GROUP_YEAR)
            TRY(find_years(tally, &tally->shape.axes[i], error));
    *request = (GroupRequest){tally->shape, tally->bounds};
    return STATUS_OK;
}

static Status reserve_sums(GroupTally *tally, size_t more, Error *error) {
    tally->batches++;
    return ARRAY_RESERVE(tally->sums, tally->capacity, tally->count + more) ? STATUS_OK : error_no_memory(error);
}

static uint32_t id_of_key(GroupTally *tally, uint32_t axis, int64_t key) {
    GroupField field = tally->query.keys[axis].field;
    if (key != VALUE_UNKNOWN && field == GROUP_YEAR)
        key = tally->first_year + (int64_t)min_u64((uint64_t)key, YEARS_LAST);
    else if (key != VALUE_UNKNOWN && tally->shape.axes[axis].kind == AXIS_CLASS)
        key = group_keys_class(field, key);
    return group_labels_of_key(&tally->labels[axis], tally->snapshot, key);
}

Status group_tally_add_groups(GroupTally *tally, const Group *groups, size_t count, Error *error) {
    TRY(reserve_sums(tally, count, error));
    GroupSum sum = {0};
    for (const Group *group = groups; count && group < groups + count; group++) {
        for (uint32_t i = 0; i < tally->query.key_count; i++)
            if (group == groups || group->keys[i] != group[-1].keys[i])
                sum.ids[i] = id_of_key(tally, i, group->keys[i]);
        sum.count = (int64_t)min_u64(group->count, INT64_MAX);
        sum.bytes = (int64_t)min_u64(group->bytes, INT64_MAX);
        tally->sums[tally->count++] = sum;
    }
    return STATUS_OK;
}

// As group_labels_of_key() takes it.
static int64_t key_of_entry(const GroupTally *tally, uint32_t index, const Snapshot *snapshot, uint32_t entry) {
    const GroupAxis *axis = &tally->shape.axes[index];
    GroupField field = tally->query.keys[index].field;
    if (axis->kind == AXIS_EXTENSION)
        return column_value(snapshot, COLUMN_EXTENSION, entry_name(snapshot, entry));
    if (axis->kind == AXIS_TYPE)
        return entry_type(snapshot, entry);
    if (axis->kind == AXIS_FOLDER)
        return folder_above(snapshot, entry_parent(snapshot, entry), axis->depth);
    int64_t value = column_value(snapshot, axis->column, entry);
    if (axis->kind == AXIS_VALUE || value == VALUE_UNKNOWN)
        return value;
    if (field == GROUP_YEAR)
        return years_containing(tally->query.zone, value);
    return group_keys_class(
        field, group_class(tally->bounds + axis->bounds.first, axis->bounds.end - axis->bounds.first, value));
}

Status group_tally_add_entry(GroupTally *tally, const Snapshot *snapshot, uint32_t entry, int sign, Error *error) {
    if (!group_counts(&tally->shape, entry_flags(snapshot, entry)))
        return STATUS_OK;
    TRY(reserve_sums(tally, 1, error));
    int64_t bytes = column_value(snapshot, group_bytes_column(&tally->shape), entry);
    GroupSum sum = {.count = sign, .bytes = bytes == VALUE_UNKNOWN ? 0 : sign * bytes};
    for (uint32_t i = 0; i < tally->query.key_count; i++)
        sum.ids[i] = group_labels_of_key(&tally->labels[i], snapshot, key_of_entry(tally, i, snapshot, entry));
    tally->sums[tally->count++] = sum;
    return STATUS_OK;
}

Status group_tally_add_row(GroupTally *tally, const GroupRow *row, Error *error) {
    TRY(reserve_sums(tally, 1, error));
    GroupSum sum = {.count = row->count, .bytes = row->bytes};
    for (uint32_t i = 0; i < tally->query.key_count; i++)
        sum.ids[i] = group_labels_of_label(&tally->labels[i], row->labels[i]);
    tally->sums[tally->count++] = sum;
    return STATUS_OK;
}

// What sums can be sorted by: one of their ids, or a number, which descends.
enum { SUM_COUNT = GROUP_MAX_KEYS, SUM_BYTES };

static inline uint64_t sort_key(const GroupSum *sum, uint32_t part) {
    if (part < GROUP_MAX_KEYS)
        return sum->ids[part];
    return (uint64_t)(part == SUM_COUNT ? sum->count : sum->bytes) ^ INT64_MAX;
}

// A stable sort. `*spare` has room for all sums, and may change places with them.
static void sort_sums(GroupTally *tally, GroupSum **spare, uint32_t part) {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < tally->count; i++) {
        low = min_u64(low, sort_key(&tally->sums[i], part));
        high = max_u64(high, sort_key(&tally->sums[i], part));
    }
    for (unsigned shift = 0; low < high && shift < 64 && (high - low) >> shift; shift += DIGIT_BITS) {
        size_t places[1 << DIGIT_BITS] = {0};
        GroupSum *from = tally->sums;
        GroupSum *to = *spare;
        size_t count = tally->count;
        for (size_t i = 0; i < count; i++)
            places[((sort_key(&from[i], part) - low) >> shift) % COUNT_OF(places)]++;
        for (size_t digit = 0, place = 0; digit < COUNT_OF(places); digit++) {
            place += places[digit];
            places[digit] = place - places[digit];
        }
        for (size_t i = 0; i < count; i++)
            to[places[((sort_key(&from[i], part) - low) >> shift) % COUNT_OF(places)]++] = from[i];
        tally->sums = to;
        *spare = from;
    }
}

static void sort_by_ids(GroupTally *tally, GroupSum **spare) {
    for (uint32_t i = tally->query.key_count; i-- > 0;)
        sort_sums(tally, spare, i);
}

static void add_saturating(int64_t *total, int64_t value) {
    if (__builtin_add_overflow(*total, value, total))
        *total = value > 0 ? INT64_MAX : -INT64_MAX;
}

static void join_equal_sums(GroupTally *tally, GroupSum **spare) {
    bool may_repeat = tally->batches > 1;
    for (uint32_t key = 0; key < tally->query.key_count; key++) {
        may_repeat |= tally->labels[key].has_named_numbers;
        for (size_t i = 0; tally->labels[key].has_named_numbers && i < tally->count; i++)
            tally->sums[i].ids[key] = group_labels_unify(&tally->labels[key], tally->sums[i].ids[key]);
    }
    if (!may_repeat)
        return;
    sort_by_ids(tally, spare);
    size_t kept = 0;
    for (size_t i = 0; i < tally->count;) {
        GroupSum sum = tally->sums[i++];
        for (; i < tally->count && memcmp(sum.ids, tally->sums[i].ids, sizeof sum.ids) == 0; i++) {
            add_saturating(&sum.count, tally->sums[i].count);
            add_saturating(&sum.bytes, tally->sums[i].bytes);
        }
        if (sum.count || sum.bytes)
            tally->sums[kept++] = sum;
    }
    tally->count = kept;
}

// Leaves the sums within the limit, and those that tie with the last of them.
static void drop_hopeless_sums(GroupTally *tally, GroupSum **spare, uint32_t part) {
    sort_sums(tally, spare, part);
    size_t kept = tally->query.limit;
    while (kept && kept < tally->count && sort_key(&tally->sums[kept], part) == sort_key(&tally->sums[kept - 1], part))
        kept++;
    tally->count = kept;
}

// Replaces one key's ids with the ranks of their labels, and gives the labels by rank. NULL without memory.
static GroupLabel *rank_labels(GroupTally *tally, uint32_t key) {
    GroupLabels *labels = &tally->labels[key];
    uint32_t *ranks = labels->failed ? NULL : calloc(labels->count * 2 + 1, sizeof *ranks);
    if (!ranks)
        return NULL;
    uint32_t *used = ranks + labels->count;
    uint32_t count = 0;
    for (size_t i = 0; i < tally->count; i++)
        ranks[tally->sums[i].ids[key]] = 1;
    for (uint32_t id = 0; id < labels->count; id++)
        if (ranks[id])
            used[count++] = id;
    group_labels_sort(labels, tally->query.order == GROUP_BY_LABEL, used, count);
    GroupLabel *ranked = arena_allocate(&tally->arena, (count + 1) * sizeof *ranked);
    for (uint32_t rank = 0; ranked && rank < count; rank++) {
        ranks[used[rank]] = rank;
        ranked[rank] = group_labels_get(labels, used[rank]);
    }
    for (size_t i = 0; i < tally->count; i++)
        tally->sums[i].ids[key] = ranks[tally->sums[i].ids[key]];
    free(ranks);
    return labels->failed ? NULL : ranked;
}

// False without memory.
static bool put_in_order(GroupTally *tally, GroupSum **spare, GroupLabel **ranked, GroupRow *total) {
    const GroupQuery *query = &tally->query;
    uint32_t part = query->order == GROUP_BY_COUNT ? SUM_COUNT : SUM_BYTES;
    join_equal_sums(tally, spare);
    for (size_t i = 0; i < tally->count; i++) {
        add_saturating(&total->count, tally->sums[i].count);
        add_saturating(&total->bytes, tally->sums[i].bytes);
    }
    if (query->order != GROUP_BY_LABEL && query->limit < tally->count)
        drop_hopeless_sums(tally, spare, part);
    for (uint32_t key = 0; key < query->key_count; key++)
        if (!(ranked[key] = rank_labels(tally, key)))
            return false;
    sort_by_ids(tally, spare);
    if (query->order != GROUP_BY_LABEL)
        sort_sums(tally, spare, part);
    return true;
}

Status group_tally_finish(GroupTally *tally, GroupReport *report, Error *error) {
    *report = (GroupReport){0};
    GroupRow total = {0};
    GroupLabel *ranked[GROUP_MAX_KEYS] = {0};
    GroupSum *spare = malloc((tally->count + 1) * sizeof *spare);
    bool ordered = spare && put_in_order(tally, &spare, ranked, &total);
    free(spare);
    size_t count = min_u64(tally->query.key_count ? tally->count : 1, tally->query.limit);
    GroupRow *rows = ordered ? malloc((count + 1) * sizeof *rows) : NULL;
    if (!rows)
        return error_no_memory(error);
    rows[0] = total;
    for (size_t i = 0; i < min_u64(count, tally->count); i++) {
        rows[i] = (GroupRow){.count = tally->sums[i].count, .bytes = tally->sums[i].bytes};
        for (uint32_t key = 0; key < tally->query.key_count; key++)
            rows[i].labels[key] = &ranked[key][tally->sums[i].ids[key]];
    }
    *report = (GroupReport){rows, count, total, tally->arena};
    tally->arena = (Arena){0};
    return STATUS_OK;
}
