// Adds up the engines' groups. Their keys mean nothing across snapshots, so extensions and folders are joined by their
// text, in a hash table, and only the groups that are shown get a label.
#include <stdlib.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/format.h"
#include "base/owner.h"
#include "search/state.h"

enum { FIRST_YEAR = 0, LAST_YEAR = 10000 };

typedef struct {
    Text text;      // of an extension or a folder, with slashes
    int64_t number; // of the other fields; for a folder, whether it is printed with backslashes
    uint64_t count;
    uint64_t bytes;
    bool top; // holds top entries, which engines put last among equals
} Total;

typedef struct {
    GroupRequest request;
    int first_year; // the one that starts at request.year_starts[0]
    int64_t *year_starts;
    Total *totals;
    size_t count;
    size_t capacity;
    uint32_t *slots; // an index in `totals` + 1, or 0
    size_t slot_count;
    Arena texts;
    PathBuilder path;
    Buffer keys[2];
} GroupTally;

static int year_of(int64_t seconds) {
    struct tm local;
    time_t time = seconds;
    if (!localtime_r(&time, &local))
        return seconds < 0 ? FIRST_YEAR : LAST_YEAR;
    return local.tm_year < FIRST_YEAR - 1900 ? FIRST_YEAR
                                             : (local.tm_year > LAST_YEAR - 1900 ? LAST_YEAR : local.tm_year + 1900);
}

// By bisection, since midnight may not exist, or exist twice.
static int64_t start_of_year(int year) {
    enum { DAY = 86400 };
    int64_t low = (format_days_of_date(year, 1, 1) - 2) * DAY;
    for (int64_t high = low + 4 * DAY; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (year_of(middle) < year)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Status find_years(GroupTally *tally, const StoreView *view, Error *error) {
    ValueRange times = NO_VALUES;
    for (const ViewLayer *layer = view->layers; layer < view->layers + view->layer_count; layer++) {
        value_range_add(&times,
                        column_range(layer->snapshot, COLUMN_MODIFIED, (IdRange){0, layer->snapshot->header.entries}));
    }
    tzset();
    tally->first_year = year_of(times.minimum) + 1;
    uint32_t count = times.minimum <= times.maximum ? (uint32_t)(year_of(times.maximum) + 1 - tally->first_year) : 0;
    tally->year_starts = calloc(count + 1, sizeof(int64_t));
    if (!tally->year_starts)
        return error_no_memory(error);
    for (uint32_t i = 0; i < count; i++)
        tally->year_starts[i] = start_of_year(tally->first_year + (int)i);
    tally->request.year_starts = tally->year_starts;
    tally->request.year_count = count;
    return STATUS_OK;
}

static uint32_t *find_slot(const GroupTally *tally, const Total *wanted) {
    for (size_t at =
             XXH3_64bits(wanted->text.data, wanted->text.size) ^ (uint64_t)wanted->number * 0x9e3779b97f4a7c15 >> 32;
         ; at++) {
        uint32_t *slot = &tally->slots[at & (tally->slot_count - 1)];
        if (!*slot || (tally->totals[*slot - 1].number == wanted->number &&
                       text_equal(tally->totals[*slot - 1].text, wanted->text)))
            return slot;
    }
}

static bool make_room(GroupTally *tally) {
    if (tally->count >= UINT32_MAX - 1 || !ARRAY_RESERVE(tally->totals, tally->capacity, tally->count + 1))
        return false;
    if (tally->count < tally->slot_count / 2)
        return true;
    free(tally->slots);
    tally->slot_count = max_u64(tally->slot_count * 4, 256);
    tally->slots = calloc(tally->slot_count, sizeof *tally->slots);
    for (size_t i = 0; tally->slots && i < tally->count; i++)
        *find_slot(tally, &tally->totals[i]) = (uint32_t)i + 1;
    return tally->slots != NULL;
}

static Status add(GroupTally *tally, const Snapshot *snapshot, Group group, Error *error) {
    Total total = {{"", 0}, group.key};
    if (tally->request.field == GROUP_EXTENSION) {
        total = (Total){extension_text(snapshot, (uint32_t)group.key)};
    } else if (tally->request.field == GROUP_FOLDER && (uint32_t)group.key == NO_ID) {
        total = (Total){{snapshot->prefix, max_u64(strlen(snapshot->prefix) - 1, 1)}, .top = true};
    } else if (tally->request.field == GROUP_FOLDER) {
        uint32_t entry = folder_get(snapshot, (uint32_t)group.key).entry;
        total.text = path_build(&tally->path, snapshot, entry);
        total.number = tally->path.windows && !(entry_flags(snapshot, entry) & ENTRY_SLASHES);
    }
    if (!make_room(tally))
        return error_no_memory(error);
    uint32_t *slot = find_slot(tally, &total);
    if (!*slot) {
        if (!(total.text.data = arena_copy(&tally->texts, total.text)))
            return error_no_memory(error);
        tally->totals[tally->count++] = total;
        *slot = (uint32_t)tally->count;
    }
    tally->totals[*slot - 1].count += group.count;
    tally->totals[*slot - 1].bytes += group.bytes;
    return STATUS_OK;
}

static int64_t key_of(const GroupTally *tally, const Hit *hit) {
    switch (tally->request.field) {
    case GROUP_EXTENSION:
        return column_value(hit->snapshot, COLUMN_EXTENSION, entry_name(hit->snapshot, hit->entry));
    case GROUP_TYPE:
        return entry_type(hit->snapshot, hit->entry);
    case GROUP_USER:
        return column_value(hit->snapshot, COLUMN_USER, hit->entry);
    case GROUP_YEAR:
        return group_year(tally->year_starts, tally->request.year_count,
                          column_value(hit->snapshot, COLUMN_MODIFIED, hit->entry));
    default:
        return entry_parent(hit->snapshot, hit->entry);
    }
}

static Status add_filtered(GroupTally *tally, Search *search, Error *error) {
    uint64_t count;
    TRY(search_count(search, &count, error));
    for (const Hit *hit = search->found; hit < search->found + count; hit++) {
        int64_t size = column_value(hit->snapshot, COLUMN_SIZE, hit->entry);
        if (entry_type(hit->snapshot, hit->entry) != TYPE_DIR)
            TRY(add(tally, hit->snapshot, (Group){key_of(tally, hit), 1, size == VALUE_UNKNOWN ? 0 : (uint64_t)size},
                    error));
    }
    return STATUS_OK;
}

static bool may_share_paths(const ViewLayer *a, const ViewLayer *b) {
    const char *first = a->snapshot->root;
    const char *second = b->snapshot->root;
    if (!first || !second || a->root == b->root)
        return true;
    return (a->offline || b->offline) && (file_is_within(first, second) || file_is_within(second, first));
}

// Whether no group can have hits in two inputs, so that each input's first groups are enough.
static bool inputs_are_apart(const Merge *merge, GroupField field) {
    for (const MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++)
        for (const MergeInput *other = merge->inputs; other < input && input->count; other++)
            if (other->count && (field != GROUP_FOLDER || may_share_paths(input->layer, other->layer)))
                return false;
    return true;
}

static Status add_inputs(GroupTally *tally, Merge *merge, size_t limit, Error *error) {
    tally->request.limit =
        inputs_are_apart(merge, tally->request.field) ? (uint32_t)min_u64(limit, UINT32_MAX) : UINT32_MAX;
    Status status = STATUS_OK;
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count && status == STATUS_OK;
         input++) {
        Group *groups = NULL;
        size_t count = 0;
        if (input->count)
            status = route_group(&input->route, &tally->request, &groups, &count, error);
        for (size_t i = 0; i < count && status == STATUS_OK; i++)
            status = add(tally, input->layer->snapshot, groups[i], error);
        free(groups);
    }
    return status;
}

static int compare_totals(const void *a, const void *b, void *context) {
    GroupTally *tally = context;
    const Total *left = a;
    const Total *right = b;
    int order = compare_u64(right->bytes, left->bytes);
    if (!order && tally->request.field == GROUP_FOLDER)
        order = left->top != right->top ? left->top - right->top : path_compare(left->text, right->text, tally->keys);
    else if (!order)
        order = text_compare_names((KeyedName){left->text, left->text}, (KeyedName){right->text, right->text});
    return order ? order : (left->number > right->number) - (left->number < right->number);
}

static void append_label(Buffer *out, const GroupTally *tally, const Total *total) {
    switch (tally->request.field) {
    case GROUP_TYPE:
        buffer_append_string(out, type_name((EntryType)total->number));
        break;
    case GROUP_USER:
        buffer_append_string(out, owner_look_up(total->number, false).text);
        break;
    case GROUP_YEAR:
        format_append_number(out, tally->first_year - 1 + total->number);
        break;
    default:
        for (size_t i = 0; i < total->text.size; i++)
            buffer_append_byte(out, total->number && total->text.data[i] == '/' ? '\\' : total->text.data[i]);
    }
}

static Status list_totals(GroupTally *tally, size_t limit, SearchGroup **groups, size_t *count, Error *error) {
    if (tally->count)
        qsort_r(tally->totals, tally->count, sizeof(Total), compare_totals, tally);
    size_t size = min_u64(limit, tally->count);
    SearchGroup *list = calloc(size + 1, sizeof *list);
    bool failed = !list || tally->keys[0].failed || tally->keys[1].failed || tally->path.text.failed;
    for (size_t i = 0; i < size && !failed; i++) {
        const Total *total = &tally->totals[i];
        list[i] = (SearchGroup){NULL, total->count, total->bytes};
        if (total->number == VALUE_UNKNOWN)
            continue;
        Buffer label = {0};
        append_label(&label, tally, total);
        failed = !(list[i].label = buffer_take(&label));
    }
    if (failed) {
        search_groups_free(list, list ? size : 0);
        return error_no_memory(error);
    }
    *groups = list;
    *count = size;
    return STATUS_OK;
}

Status search_groups(Search *search, GroupField field, size_t limit, SearchGroup **groups, size_t *count,
                     Error *error) {
    GroupTally tally = {.request.field = field, .path.style = PATH_STORED};
    Status status = field == GROUP_YEAR ? find_years(&tally, search->view, error) : STATUS_OK;
    if (status == STATUS_OK)
        status =
            search->filter ? add_filtered(&tally, search, error) : add_inputs(&tally, &search->merge, limit, error);
    if (status == STATUS_OK)
        status = search_status(search, error);
    if (status == STATUS_OK)
        status = list_totals(&tally, limit, groups, count, error);
    free(tally.year_starts);
    free(tally.totals);
    free(tally.slots);
    arena_free(&tally.texts);
    path_free(&tally.path);
    buffer_free(&tally.keys[0]);
    buffer_free(&tally.keys[1]);
    return status;
}

void search_groups_free(SearchGroup *groups, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(groups[i].label);
    free(groups);
}
