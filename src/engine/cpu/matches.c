#include "engine/cpu/matches.h"

#include <stdlib.h>

#include "index-format/id_range.h"

#include "engine/cpu/name_set.h"
#include "engine/cpu/prepare.h"
#include "engine/cpu/readahead.h"
#include "engine/cpu/text_filter.h"
#include "index-format/entry.h"

enum {
    FEW_ENTRIES = 512,      // sorting so few costs less than the page faults of a set
    EARLY_MATCHES = 4096,   // a page within these is looked for without listing all
    EARLY_SHARE = 16,       // and in no more than this part of the entries
    RANGES_PER_STEP = 64,   // hidden ones, whose cache misses overlap
    ENTRY_NANOSECONDS = 16, // for listing a match of a light set
    HIDDEN_SHARE = 8,       // with more than this part of the entries hidden, listing the matches costs no more
    ENTRIES_PER_RANGE = 2,  // looking into a hidden range costs as much as listing this many matches
};

static void drop_hidden(const Workers *workers, Tile *tile) {
    const EngineJob *job = &workers->job;
    for (uint32_t i = id_range_next(workers->job.hidden, workers->job.hidden_count, tile->first);
         i < job->hidden_count && job->hidden[i].first < tile->first + TILE_IDS; i++)
        tile_drop_range(tile, job->hidden[i]);
}

// Without a filter, `entries` already holds the matches and the hidden entries that would match.
typedef struct {
    Matches *matches;
    const FormulaNode *filter;
    uint64_t *reach; // of the filter
} Pass;

static void pass_tile(void *context, Worker *worker, uint32_t index) {
    const Pass *pass = context;
    IdSet *entries = &pass->matches->entries;
    uint64_t reach = pass->filter ? pass->reach[index] : entries->present[index];
    if (!reach)
        return;
    Tile tile;
    if (pass->filter)
        tile_fill(&tile, index, reach, entries->limit);
    else
        idset_load(entries, index, &tile);
    drop_hidden(worker->workers, &tile);
    if (pass->filter)
        formula_filter(pass->filter, worker, &tile);
    idset_store(entries, &tile);
    pass->matches->starts[index + 1] = idset_count_tile(entries, index);
}

static Status list_entries(Matches *matches, Error *error) {
    Workers *workers = &matches->workers;
    FormulaNode *root = matches->formula.root;
    Pass pass = {matches, NULL};
    if (root->kind == NODE_NAMES && root->negated && !root->exact) {
        idset_free(&root->entries);
        TRY(name_set_expand(workers, &root->names, root->weight, &root->entries, error));
        root->exact = true;
    }
    if (root->kind == NODE_NAMES && !root->negated) {
        TRY(name_set_expand(workers, &root->names, root->weight, &matches->entries, error));
    } else {
        pass.filter = root;
        TRY(idset_make(&matches->entries, workers->snapshot->header.entries, error));
    }
    uint32_t tiles = matches->entries.tiles;
    matches->starts = calloc((size_t)tiles + 1, sizeof *matches->starts);
    if (!matches->starts)
        return error_no_memory(error);
    uint64_t nanoseconds = (uint64_t)root->most * (pass.filter ? root->cost : 0) + root->most / 16;
    if (pass.filter) {
        pass.reach = formula_reach(root, workers, tiles);
        if (!pass.reach)
            return error_no_memory(error);
        formula_read_ahead(root, workers, pass.reach, tiles);
    }
    Status status = workers_sweep(workers, tiles, nanoseconds, pass_tile, &pass, error);
    free(pass.reach);
    for (uint32_t index = 0; index < tiles; index++)
        matches->starts[index + 1] += matches->starts[index];
    return status;
}

static void unlist(Matches *matches) {
    idset_free(&matches->entries);
    free(matches->starts);
    matches->starts = NULL;
}

Status matches_list(Matches *matches, Error *error) {
    if (matches_are_listed(matches))
        return STATUS_OK;
    Status status = list_entries(matches, error);
    if (status != STATUS_OK)
        unlist(matches);
    else if (matches_listed(matches) != matches->count)
        snapshot_mark_damaged(matches->workers.snapshot);
    return status;
}

typedef struct {
    const IdSet *names;
    uint32_t count;
} HiddenCount;

static void count_hidden_ranges(void *context, Worker *worker, uint32_t index) {
    HiddenCount *hidden = context;
    const EngineJob *job = &worker->workers->job;
    const IdRange *ranges = job->hidden + (size_t)index * RANGES_PER_STEP;
    uint32_t range_count = (uint32_t)min_u64(RANGES_PER_STEP, job->hidden_count - index * RANGES_PER_STEP);
    const uint32_t *names[RANGES_PER_STEP];
    for (uint32_t i = 0; i < range_count; i++) {
        names[i] = SNAPSHOT_ITEMS(job->snapshot, SECTION_ENTRY_NAMES, uint32_t, ranges[i].first,
                                  ranges[i].end - ranges[i].first);
        __builtin_prefetch(names[i]);
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < range_count; i++)
        for (uint32_t at = 0; names[i] && at < ranges[i].end - ranges[i].first; at++)
            count += idset_has(hidden->names, names[i][at]);
    __atomic_fetch_add(&hidden->count, count, __ATOMIC_RELAXED);
}

// Counts a plan of names alone from their weight. False in `counted` if the hidden entries make that the slower way.
static Status count_by_names(Matches *matches, bool *counted, Error *error) {
    Workers *workers = &matches->workers;
    const FormulaNode *root = matches->formula.root;
    uint32_t entries = workers->snapshot->header.entries;
    uint64_t size = 0;
    for (uint32_t i = 0; i < workers->job.hidden_count; i++)
        size += workers->job.hidden[i].end - workers->job.hidden[i].first;
    uint64_t effort = size + (uint64_t)workers->job.hidden_count * ENTRIES_PER_RANGE;
    bool listing_is_cheaper = name_set_is_light(workers, root->most) && root->most < effort;
    *counted = !size || (size <= entries / HIDDEN_SHARE && !listing_is_cheaper);
    if (!*counted)
        return STATUS_OK;
    HiddenCount hidden = {&root->names, 0};
    uint32_t steps = (uint32_t)groups_of(workers->job.hidden_count, RANGES_PER_STEP);
    TRY(workers_sweep(workers, steps, effort * ENTRY_NANOSECONDS, count_hidden_ranges, &hidden, error));
    uint32_t named = root->weight - hidden.count;
    matches->count = root->negated ? entries - (uint32_t)size - named : named;
    if (matches->count > entries) {
        snapshot_mark_damaged(workers->snapshot);
        matches->count = 0;
    }
    return STATUS_OK;
}

static bool has_few(const Matches *matches) {
    const FormulaNode *root = matches->formula.root;
    return root->kind == NODE_NAMES && !root->negated && root->weight <= FEW_ENTRIES;
}

// Makes `few`, and adds their number to `found`.
static Status find_few(Matches *matches, uint32_t *found, Error *error) {
    uint32_t weight = matches->formula.root->weight;
    const Snapshot *snapshot = matches->workers.snapshot;
    const IdSet *names = matches->names;
    matches->few = calloc(weight + 1, sizeof *matches->few);
    if (!matches->few)
        return error_no_memory(error);
    readahead_words(snapshot, SECTION_BY_NAME, names->present, names->tiles);
    for (uint32_t name = 0; (name = idset_next(names, name, names->limit)) < names->limit; name++) {
        uint32_t count = 0;
        const uint32_t *entries = name_set_entries(snapshot, name, &count);
        count = (uint32_t)min_u64(count, weight);
        weight -= count;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t entry = entries[i];
            if (matches_have(matches, entry))
                matches->few[(*found)++] = entry;
        }
    }
    qsort(matches->few, *found, sizeof *matches->few, id_compare);
    return STATUS_OK;
}

static const IdSet *required_names(const FormulaNode *node) {
    for (const FormulaNode *child = node->kind == NODE_ALL && !node->negated ? node->child : NULL; child;
         child = child->next)
        if (child->kind == NODE_NAMES)
            return required_names(child);
    return node->names.present && !node->negated ? &node->names : NULL;
}

Status matches_find(Matches *matches, const EngineJob *job, const Kernels *kernels, Pool *pool, Error *error) {
    *matches = (Matches){0};
    TRY(workers_open(&matches->workers, job, kernels, pool, error));
    TRY(cancel_status(job->cancel, error));
    TRY(formula_build(&matches->formula, &matches->workers, error));
    TRY(prepare_formula(&matches->formula, &matches->workers, error));
    TRY(text_filter_prepare(&matches->formula, &matches->workers, error));
    matches->names = required_names(matches->formula.root);
    bool counted = false;
    const FormulaNode *root = matches->formula.root;
    // Without hidden entries the weight is the count, and the list can wait for a page.
    if (job->hidden_count && has_few(matches))
        return find_few(matches, &matches->count, error);
    if (root->kind == NODE_NAMES)
        TRY(count_by_names(matches, &counted, error));
    if (!counted) {
        TRY(list_entries(matches, error));
        matches->count = matches_listed(matches);
    }
    return STATUS_OK;
}

void matches_free(Matches *matches) {
    unlist(matches);
    free(matches->few);
    formula_free(&matches->formula);
    workers_close(&matches->workers);
}

bool matches_have(const Matches *matches, uint32_t entry) {
    if (matches_are_listed(matches))
        return idset_has(&matches->entries, entry);
    const Workers *workers = &matches->workers;
    if (entry >= workers->snapshot->header.entries) {
        snapshot_mark_damaged(workers->snapshot);
        return false;
    }
    return !id_range_holds(workers->job.hidden, workers->job.hidden_count, entry);
}

static void read_listed(const Matches *matches, uint32_t offset, uint32_t count, uint32_t *entries) {
    uint32_t index = 0;
    for (uint32_t high = matches->entries.tiles; index < high;) {
        uint32_t middle = index + (high - index) / 2;
        if (matches->starts[middle + 1] <= offset)
            index = middle + 1;
        else
            high = middle;
    }
    uint32_t ids[TILE_IDS];
    for (; count && index < matches->entries.tiles; index++) {
        if (!matches->entries.present[index])
            continue;
        uint32_t skipped = offset - matches->starts[index];
        uint32_t taken = (uint32_t)min_u64(count, idset_list(&matches->entries, index, ids) - skipped);
        memcpy(entries, ids + skipped, taken * sizeof *ids);
        entries += taken;
        offset += taken;
        count -= taken;
    }
}

bool matches_can_filter(const Matches *matches) {
    return !matches_are_listed(matches) && matches->names && !name_set_is_light(&matches->workers, matches->count);
}

void matches_filter(const Matches *matches, uint32_t block, uint64_t *words) {
    Tile tile = {.first = block / TILE_BLOCKS * TILE_IDS};
    uint32_t first = block % TILE_BLOCKS * BLOCK_WORDS;
    for (uint32_t word = 0; word < BLOCK_WORDS; word++)
        tile_put(&tile, first + word, words[word]);
    drop_hidden(&matches->workers, &tile);
    name_set_filter(&matches->workers, matches->names, &tile);
    memcpy(words, tile.words + first, BLOCK_WORDS * sizeof *words);
}

// Reads unlisted matches from the start. False if they do not come soon enough.
static bool read_early(const Matches *matches, uint32_t offset, uint32_t count, uint32_t *entries) {
    uint32_t limit = matches->workers.snapshot->header.entries;
    for (uint32_t block = 0; count && block <= limit / COLUMN_BLOCK / EARLY_SHARE; block++) {
        uint64_t words[BLOCK_WORDS];
        uint32_t ids[COLUMN_BLOCK];
        block_fill(words, block, limit);
        matches_filter(matches, block, words);
        uint32_t found = bits_list(words, BLOCK_WORDS, block * COLUMN_BLOCK, ids);
        uint32_t skipped = (uint32_t)min_u64(offset, found);
        uint32_t taken = (uint32_t)min_u64(count, found - skipped);
        memcpy(entries, ids + skipped, taken * sizeof *ids);
        entries += taken;
        offset -= skipped;
        count -= taken;
    }
    return !count;
}

Status matches_read(Matches *matches, uint32_t offset, uint32_t count, uint32_t *entries, Error *error) {
    if (!matches->few && has_few(matches)) {
        uint32_t found = 0;
        TRY(find_few(matches, &found, error));
        if (found != matches->count)
            snapshot_mark_damaged(matches->workers.snapshot);
    }
    if (matches->few) {
        memcpy(entries, matches->few + offset, count * sizeof *entries);
        return STATUS_OK;
    }
    bool early = offset + count <= min_u64(EARLY_MATCHES, matches->count / EARLY_SHARE);
    if (early && matches_can_filter(matches) && read_early(matches, offset, count, entries))
        return STATUS_OK;
    TRY(matches_list(matches, error));
    if (matches_listed(matches) < matches->count)
        memset(entries, 0, count * sizeof *entries);
    read_listed(matches, offset, count, entries);
    return STATUS_OK;
}

uint32_t matches_below(const Matches *matches, uint64_t id) {
    if (id >= matches->entries.limit)
        return matches_listed(matches);
    Tile tile;
    idset_load(&matches->entries, (uint32_t)(id / TILE_IDS), &tile);
    tile_drop_range(&tile, (IdRange){(uint32_t)id, UINT32_MAX});
    return matches->starts[id / TILE_IDS] + bits_count_words(tile.words, TILE_WORDS);
}
