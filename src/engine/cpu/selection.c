// Each thread keeps a shortlist, whose worst member is a limit that soon rules out nearly everything. The work comes in
// blocks of COLUMN_BLOCK, each with the best first key that it could hold, and the most promising go first. Within a
// block, a vector test against the limit leaves the few ids that are worth a look.
//
// The blocks are of entries or, where the first key depends on the name alone, of names. A name is then looked at once
// for all its entries, and a plan of names alone may need no pass over entries at all. A folder has no extension
// whatever its name, so for that key the folders are taken by entry, and then the others by name.
#include "engine/cpu/selection.h"

#include <stdlib.h>

#include "engine/cpu/best_selection.h"
#include "engine/cpu/column_filter.h"
#include "engine/cpu/name_set.h"
#include "engine/cpu/shortlist.h"
#include "engine/cpu/values.h"

enum {
    FIRST_BLOCKS = 128,       // one thread takes these, to give the others a limit; often nothing is left after them
    BLOCK_NANOSECONDS = 1000, // where a vector test rules out nearly all of it
    SLOW_BLOCK_NANOSECONDS = 10000,
    DENSE_SHARE = 32, // with more than this part of the entries matching, going by name reads less
};

typedef struct {
    uint64_t best;
    uint32_t turn; // among equals, so that ties by path are settled early
    uint32_t index;
} Block;

typedef struct {
    Matches *matches;
    SortField field;
    bool by_name;
    bool folders_only;
    uint32_t split;   // for SORT_BEST
    Shortlist *lists; // by worker
    Block *blocks;
} Selection;

static int compare_blocks(const void *left, const void *right) {
    const Block *a = left;
    const Block *b = right;
    return a->best != b->best ? compare_u64(a->best, b->best) : compare_u64(a->turn, b->turn);
}

static uint64_t best_between(const Shortlist *list, int64_t low, int64_t high) {
    return shortlist_encode(list, 0, shortlist_descends(list, 0) ? high : low);
}

static uint64_t best_of_block(const Selection *selection, uint32_t index) {
    const Shortlist *list = selection->lists;
    SortField field = selection->field;
    if (field == SORT_NAME && selection->by_name)
        return best_between(list, (int64_t)index * COLUMN_BLOCK, ((int64_t)index + 1) * COLUMN_BLOCK - 1);
    if (selection->folders_only)
        return shortlist_encode(list, 0, 0);
    if (!field_is_column(field) && !(field == SORT_EXTENSION && selection->by_name))
        return best_between(list, 0, values_highest(list->workers, field));
    Column column = field == SORT_EXTENSION ? COLUMN_EXTENSION : order_column(field);
    ColumnBlock block = *column_block(list->workers->snapshot, column, index);
    uint64_t unknown = shortlist_encode(list, 0, VALUE_UNKNOWN);
    if (block.minimum > block.maximum)
        return unknown;
    return min_u64(best_between(list, block.minimum, block.maximum), block.has_unknown ? unknown : UINT64_MAX);
}

// False if the block has nothing to offer.
static bool bound_block(const Selection *selection, Block *block) {
    const Shortlist *list = selection->lists;
    if (selection->field != SORT_BEST) {
        block->best = best_of_block(selection, block->index);
        return true;
    }
    int64_t least = (selection->by_name ? best_least_of_names : best_least_of_entries)(list->workers, selection->split,
                                                                                       block->index);
    block->best = best_between(list, least, BEST_HIGHEST);
    return least >= 0;
}

// The ids that may match, or NULL for all.
static const IdSet *candidates_of(const Selection *selection) {
    const Matches *matches = selection->matches;
    if (selection->by_name)
        return matches->names;
    return matches_are_listed(matches) ? &matches->entries : NULL;
}

static uint32_t id_limit(const Selection *selection) {
    const SnapshotHeader *header = &selection->matches->workers.snapshot->header;
    return selection->by_name ? header->names : header->entries;
}

static void swap_blocks(Block *a, Block *b) {
    Block kept = *a;
    *a = *b;
    *b = kept;
}

// Moves the `wanted` best blocks to the front, by quickselect with a pivot from a scrambled place.
static void gather_best(Block *blocks, uint32_t count, uint32_t wanted) {
    for (uint32_t low = 0; low < wanted && wanted < count;) {
        uint64_t scrambled = ((uint64_t)low << 32 | count) * 0x9e3779b97f4a7c15 >> 32;
        swap_blocks(&blocks[low + scrambled % (count - low)], &blocks[count - 1]);
        uint32_t place = low;
        for (uint32_t i = low; i + 1 < count; i++)
            if (compare_blocks(&blocks[i], &blocks[count - 1]) < 0)
                swap_blocks(&blocks[i], &blocks[place++]);
        swap_blocks(&blocks[place], &blocks[count - 1]);
        if (place < wanted)
            low = place + 1;
        else
            count = place;
    }
}

static Status list_blocks(Selection *selection, uint32_t *listed, Error *error) {
    uint32_t count = (uint32_t)groups_of(id_limit(selection), COLUMN_BLOCK);
    free(selection->blocks);
    selection->blocks = malloc(((size_t)count + 1) * sizeof *selection->blocks);
    if (!selection->blocks)
        return error_no_memory(error);
    const IdSet *candidates = candidates_of(selection);
    bool backward = shortlist_descends(selection->lists, selection->lists->order.count - 1);
    for (uint32_t index = 0; index < count; index++) {
        Block block = {0, backward ? ~index : index, index};
        if ((!candidates || idset_block(candidates, index)) && bound_block(selection, &block))
            selection->blocks[(*listed)++] = block;
    }
    return STATUS_OK;
}

static bool block_may_help(const Selection *selection, const Shortlist *list, const Block *block) {
    if (selection->by_name)
        return block->best <= list->limit.keys[0];
    uint32_t best_entry = block->index * COLUMN_BLOCK + (shortlist_descends(list, 1) ? COLUMN_BLOCK - 1 : 0);
    return shortlist_may_take(list, block->best, best_entry);
}

static void keep_within_limit(const Shortlist *list, Column column, uint32_t index, uint64_t *words) {
    ColumnSlice slice = column_slice(list->workers->snapshot, column, index);
    int64_t low = 0;
    int64_t high = 0;
    bool unknown_may_help = slice.block.has_unknown && shortlist_encode(list, 0, VALUE_UNKNOWN) <= list->limit.keys[0];
    if (!unknown_may_help && shortlist_value_range(list, &low, &high))
        column_keep_range(list->workers->kernels, &slice, low, high, words);
}

static void keep_names_within_limit(const Shortlist *list, uint32_t index, uint64_t *words) {
    const uint32_t *names = column_ids_read(list->workers->snapshot, SECTION_ENTRY_NAMES, index);
    int64_t low = 0;
    int64_t high = 0;
    if (names && shortlist_value_range(list, &low, &high)) {
        CodeTest test = column_code_test(low < 0 ? 0 : low, min_u64(high, UINT32_MAX));
        list->workers->kernels->keep_codes(names, sizeof *names, &test, words);
    }
}

static void visit_entries(const Selection *selection, Shortlist *list, uint32_t index, uint64_t *words) {
    static const PlanLeaf is_folder = {
        .kind = LEAF_BITS_EQUAL, .column = COLUMN_FLAGS, .low = TYPE_DIR, .high = ENTRY_TYPE_MASK};
    if (selection->folders_only)
        column_filter_block(list->workers, &is_folder, index, words);
    else if (field_is_column(selection->field))
        keep_within_limit(list, order_column(selection->field), index, words);
    else if (selection->field == SORT_NAME)
        keep_names_within_limit(list, index, words);
    else if (selection->field == SORT_BEST)
        best_keep_within_limit(list, selection->split, index, words);
    if (!matches_are_listed(selection->matches))
        matches_filter(selection->matches, index, words);
    uint32_t entries[COLUMN_BLOCK];
    int64_t values[COLUMN_BLOCK];
    uint32_t count = bits_list(words, BLOCK_WORDS, index * COLUMN_BLOCK, entries);
    if (selection->field == SORT_BEST) {
        best_offer_entries(list, selection->split, entries, count);
        return;
    }
    values_read_field(list->workers, selection->field, entries, count, values);
    for (uint32_t i = 0; i < count; i++)
        shortlist_offer(list, shortlist_encode(list, 0, values[i]), entries[i]);
}

// An ASCII name is as long as its key, so the offsets alone bound its rank.
static void keep_ranks_within_limit(const Shortlist *list, uint32_t index, uint64_t *words) {
    const Snapshot *snapshot = list->workers->snapshot;
    uint32_t edits =
        shortlist_descends(list, 0) ? (uint32_t)(values_highest(list->workers, SORT_RANK) >> RANK_LENGTH_BITS) : 0;
    for (uint32_t word = 0; word < BLOCK_WORDS; word++) {
        if (!words[word])
            continue;
        uint32_t first = index * COLUMN_BLOCK + word * 64;
        uint64_t count = min_u64(64, snapshot->header.names - first) + 1;
        const uint32_t *offsets = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_OFFSETS, uint32_t, first, count);
        const NameBlock *block = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, first / NAME_BLOCK, 1);
        uint64_t beyond = 0;
        EACH_BIT (bit, offsets && block ? words[word] & ~block->keyed : 0) {
            uint64_t best = shortlist_encode(list, 0, order_rank(edits, offsets[bit + 1] - offsets[bit] - 1));
            beyond |= (uint64_t)(best > list->limit.keys[0]) << bit;
        }
        words[word] &= ~beyond;
    }
}

static void visit_name(const Selection *selection, Shortlist *list, uint32_t name) {
    const Workers *workers = list->workers;
    int64_t value = name;
    if (selection->field == SORT_EXTENSION)
        value = column_value(workers->snapshot, COLUMN_EXTENSION, name);
    else if (selection->field == SORT_RANK)
        value = binding_name_rank(workers->snapshot, workers->job.plan, name);
    uint64_t key = shortlist_encode(list, 0, value);
    if (key > list->limit.keys[0])
        return;
    uint32_t count = 0;
    const uint32_t *entries = shortlist_entries_of_name(list, name, &count);
    bool backward = shortlist_descends(list, list->order.count - 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t entry = entries[backward ? count - 1 - i : i];
        if (!shortlist_may_take(list, key, entry))
            break;
        if (matches_have(selection->matches, entry) &&
            (selection->field != SORT_EXTENSION || entry_type(workers->snapshot, entry) != TYPE_DIR))
            shortlist_offer(list, key, entry);
    }
}

static void visit_names(const Selection *selection, Shortlist *list, uint32_t index, uint64_t *words) {
    if (selection->field == SORT_EXTENSION)
        keep_within_limit(list, COLUMN_EXTENSION, index, words);
    else if (selection->field == SORT_RANK)
        keep_ranks_within_limit(list, index, words);
    uint32_t names[COLUMN_BLOCK];
    uint32_t count = bits_list(words, BLOCK_WORDS, index * COLUMN_BLOCK, names);
    if (selection->field == SORT_BEST) {
        best_offer_names(selection->matches, list, selection->split, names, count);
        return;
    }
    bool backward = shortlist_descends(list, 0);
    for (uint32_t i = 0; i < count; i++)
        visit_name(selection, list, names[backward ? count - 1 - i : i]);
}

static void visit_block(void *context, Worker *worker, uint32_t place) {
    const Selection *selection = context;
    const Block *block = &selection->blocks[place];
    Shortlist *list = &selection->lists[worker->index];
    uint64_t words[BLOCK_WORDS];
    if (!block_may_help(selection, list, block))
        return;
    const IdSet *candidates = candidates_of(selection);
    if (candidates)
        memcpy(words, idset_block(candidates, block->index), sizeof words);
    else
        block_fill(words, block->index, id_limit(selection));
    if (selection->by_name)
        visit_names(selection, list, block->index, words);
    else
        visit_entries(selection, list, block->index, words);
}

static Status visit_blocks(Selection *selection, Error *error) {
    Matches *matches = selection->matches;
    Workers *workers = &matches->workers;
    // For SORT_BEST the depths leave so few entries that filtering those is quicker than any list.
    if (selection->by_name || selection->field == SORT_BEST ? !matches->names : !matches_can_filter(matches))
        TRY(matches_list(matches, error));
    uint32_t count = 0;
    TRY(list_blocks(selection, &count, error));
    Block *blocks = selection->blocks;
    uint32_t first = (uint32_t)min_u64(FIRST_BLOCKS, count);
    gather_best(blocks, count, first);
    qsort(blocks, first, sizeof *blocks, compare_blocks);
    TRY(workers_sweep(workers, first, 0, visit_block, selection, error));
    uint32_t left = 0;
    for (uint32_t i = first; i < count; i++)
        if (block_may_help(selection, selection->lists, &blocks[i]))
            blocks[left++] = blocks[i];
    qsort(blocks, left, sizeof *blocks, compare_blocks);
    for (unsigned i = 1; i < workers->width; i++)
        selection->lists[i].limit = selection->lists[0].limit;
    bool fast = field_is_column(selection->field) && selection->lists->order.count == 2;
    TRY(workers_sweep(workers, left, (uint64_t)left * (fast ? BLOCK_NANOSECONDS : SLOW_BLOCK_NANOSECONDS), visit_block,
                      selection, error));
    for (unsigned i = 1; i < workers->width; i++)
        shortlist_merge(selection->lists, &selection->lists[i]);
    return STATUS_OK;
}

// The part that is likelier to fill the shortlist goes first, and the other is skipped if it cannot add to it.
static Status visit_by_extension(Selection *selection, Error *error) {
    bool descends = shortlist_descends(selection->lists, 0);
    for (int part = 0; part < 2; part++) {
        selection->by_name = descends == (part == 0);
        selection->folders_only = !selection->by_name;
        if (selection->by_name || shortlist_encode(selection->lists, 0, 0) <= selection->lists->limit.keys[0])
            TRY(visit_blocks(selection, error));
    }
    return STATUS_OK;
}

static Status visit_by_best(Selection *selection, Error *error) {
    Matches *matches = selection->matches;
    if (!matches->names)
        TRY(matches_list(matches, error));
    if (shortlist_descends(selection->lists, 0))
        TRY(best_prepare_misfits(matches, error));
    selection->split = best_choose_split(matches, selection->lists);
    best_offer_visited(matches, selection->lists);
    selection->by_name = true;
    if (selection->split > 0)
        TRY(visit_blocks(selection, error));
    selection->by_name = false;
    return selection->split < BEST_ALL_BY_NAME ? visit_blocks(selection, error) : STATUS_OK;
}

static bool goes_by_name(const Selection *selection) {
    const Matches *matches = selection->matches;
    bool unlisted = !matches_are_listed(matches) && matches->names;
    bool dense = matches->count > matches->workers.snapshot->header.entries / DENSE_SHARE;
    if (selection->field == SORT_NAME)
        return unlisted;
    if (selection->field == SORT_EXTENSION)
        return dense;
    return !field_is_column(selection->field) && (unlisted || dense);
}

static Status select_entries(Selection *selection, bool reversed, uint32_t count, uint32_t *entries, Error *error) {
    Matches *matches = selection->matches;
    for (unsigned i = 0; i < matches->workers.width; i++)
        TRY(shortlist_open(&selection->lists[i], &matches->workers, reversed, count, error));
    selection->by_name = goes_by_name(selection);
    if (selection->field == SORT_BEST)
        TRY(visit_by_best(selection, error));
    else if (selection->by_name && selection->field == SORT_EXTENSION)
        TRY(visit_by_extension(selection, error));
    else
        TRY(visit_blocks(selection, error));
    if (selection->lists->count < count) {
        snapshot_mark_damaged(matches->workers.snapshot);
        memset(entries, 0, count * sizeof *entries);
    }
    shortlist_drain(selection->lists, entries);
    return STATUS_OK;
}

Status selection_select(Matches *matches, bool reversed, uint32_t count, uint32_t *entries, Error *error) {
    size_t size = matches->workers.width * sizeof(Shortlist);
    Selection selection = {.matches = matches,
                           .field = matches->workers.job.plan->order.keys[0].field,
                           .lists = aligned_alloc(_Alignof(Shortlist), size)};
    if (!selection.lists)
        return error_no_memory(error);
    memset(selection.lists, 0, size);
    Status status = select_entries(&selection, reversed, count, entries, error);
    for (unsigned i = 0; i < matches->workers.width; i++)
        shortlist_close(&selection.lists[i]);
    free(selection.lists);
    free(selection.blocks);
    return status;
}
