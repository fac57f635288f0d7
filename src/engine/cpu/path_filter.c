// A folder's state is worked out when an entry in it is first tested, from the nearest folder above that has one. So
// the cost follows the entries that the other terms leave. Threads that meet at a folder store the same value.
#include "engine/cpu/path_filter.h"

#include <stdlib.h>

#include "engine/cpu/column_filter.h"
#include "engine/cpu/name_set.h"

Status path_filter_open(PathFilter *test, const Workers *workers, uint32_t leaf, Error *error) {
    const PlanLeaf *source = plan_leaf(workers->job.plan, leaf);
    *test = (PathFilter){workers, source, plan_at(workers->job.plan, source->automaton), leaf};
    test->folder_states = calloc((size_t)workers->snapshot->header.folders + 1, sizeof *test->folder_states);
    return test->folder_states ? STATUS_OK : error_no_memory(error);
}

void path_filter_close(PathFilter *test) {
    free(test->folder_states);
    idset_free(&test->names);
}

static uint32_t top_state(const PathFilter *test, uint32_t entry) {
    const Snapshot *snapshot = test->workers->snapshot;
    bool windows = !snapshot->root && entry_flags(snapshot, entry) & ENTRY_WINDOWS;
    return windows ? test->dfa->start : test->workers->bindings[test->index].top_state;
}

static Text subject_of(const PathFilter *test, uint32_t name) {
    return name_bytes(test->workers->snapshot, name, test->leaf->subject == SUBJECT_KEY);
}

static uint32_t enter_folder(const PathFilter *test, uint32_t state, uint32_t name) {
    if (state < DFA_SETTLED_STATES)
        return state;
    if (test->names.present)
        return idset_has(&test->names, name) ? DFA_YES : state;
    Text subject = subject_of(test, name);
    state = dfa_run(test->dfa, state, subject.data, subject.size);
    // No slash follows the root "/". A key may be empty too, and so may a name in an import.
    const Snapshot *snapshot = test->workers->snapshot;
    bool is_slash = !subject.size && snapshot->root && !name_text(snapshot, name).size;
    return is_slash ? state : dfa_step(test->dfa, state, '/');
}

static uint32_t known_state(const PathFilter *test, uint32_t folder) {
    return __atomic_load_n(&test->folder_states[folder], __ATOMIC_RELAXED);
}

static uint32_t find_folder_state(const PathFilter *test, Worker *worker, uint32_t folder) {
    Buffer *pending = &worker->staged; // pairs of a folder and its name, from the bottom up
    pending->size = 0;
    uint32_t entry = 0;
    while (folder != NO_ID && !known_state(test, folder)) {
        Folder row = folder_get(test->workers->snapshot, folder);
        buffer_append(pending, (uint32_t[]){folder, row.name}, 2 * sizeof folder);
        entry = row.entry;
        folder = row.parent;
    }
    if (pending->failed) {
        worker_fail_memory(worker);
        return DFA_NO;
    }
    uint32_t state = folder == NO_ID ? top_state(test, entry) : known_state(test, folder) - 1;
    while (pending->size) {
        uint32_t pair[2];
        pending->size -= sizeof pair;
        memcpy(pair, pending->data + pending->size, sizeof pair);
        state = enter_folder(test, state, pair[1]);
        __atomic_store_n(&test->folder_states[pair[0]], (uint16_t)(state + 1), __ATOMIC_RELAXED);
    }
    return state;
}

// The state before an entry's own name.
static inline uint32_t state_before(const PathFilter *test, Worker *worker, uint32_t entry, uint32_t parent) {
    if (parent == NO_ID)
        return top_state(test, entry);
    if (parent >= test->workers->snapshot->header.folders) {
        snapshot_mark_damaged(test->workers->snapshot);
        return DFA_NO;
    }
    uint32_t known = known_state(test, parent);
    return known ? known - 1 : find_folder_state(test, worker, parent);
}

uint32_t path_filter_state(const PathFilter *test, Worker *worker, uint32_t entry) {
    const Snapshot *snapshot = test->workers->snapshot;
    uint32_t state = state_before(test, worker, entry, entry_parent(snapshot, entry));
    if (state < DFA_SETTLED_STATES)
        return state;
    Text subject = subject_of(test, entry_name(snapshot, entry));
    return dfa_run(test->dfa, state, subject.data, subject.size);
}

bool path_filter_name_matches(const PathFilter *test, uint32_t name) {
    Text subject = subject_of(test, name);
    return dfa_outcome(test->dfa, dfa_run(test->dfa, test->dfa->start, subject.data, subject.size)) == DFA_YES;
}

// An entry whose own name must be read.
typedef struct {
    uint16_t place; // in the tile
    uint16_t state;
    uint32_t name;
} Open;

// Decides the entries whose folder's state is settled, a whole folder at a time, and lists the others.
static uint32_t filter_by_folder(const PathFilter *test, Worker *worker, Tile *tile, Open *open) {
    const Snapshot *snapshot = test->workers->snapshot;
    uint32_t count = 0;
    uint32_t decided_end = 0;
    EACH_BIT (word, tile->present) {
        if (tile_id(tile, word, 64) <= decided_end)
            continue;
        EACH_BIT (bit, tile->words[word]) {
            uint32_t entry = tile_id(tile, word, bit);
            if (entry < decided_end)
                continue;
            uint32_t parent = entry_parent(snapshot, entry);
            uint32_t state = state_before(test, worker, entry, parent);
            if (state != DFA_NO && state != DFA_YES) {
                open[count++] = (Open){(uint16_t)(entry - tile->first), (uint16_t)state, entry_name(snapshot, entry)};
                continue;
            }
            decided_end = (uint32_t)max_u64(entry + 1, parent == NO_ID ? 0 : folder_get(snapshot, parent).end);
            if (state == DFA_NO)
                tile_drop_range(tile, (IdRange){entry, decided_end});
        }
    }
    return count;
}

// Names lie scattered, so each one's offset and then its bytes are asked for some time before they are read.
static void fetch_ahead(const Snapshot *snapshot, const Open *open, uint32_t left) {
    enum { AHEAD = 8 };
    if (left <= 2 * AHEAD)
        return;
    const uint32_t *offset = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_OFFSETS, uint32_t, open[2 * AHEAD].name, 1);
    __builtin_prefetch(offset);
    __builtin_prefetch(name_text(snapshot, open[AHEAD].name).data);
}

static void filter_by_names(const PathFilter *test, Worker *worker, Tile *tile) {
    Tile rest = *tile; // what no folder above makes a match
    EACH_BIT (word, tile->present) {
        uint32_t first = tile_id(tile, word, 0);
        const uint32_t *parents = SNAPSHOT_ITEMS(test->workers->snapshot, SECTION_ENTRY_PARENTS, uint32_t, first,
                                                 64 - (uint32_t)__builtin_clzll(tile->words[word]));
        uint64_t beneath = 0;
        EACH_BIT (bit, parents ? tile->words[word] : 0)
            beneath |= (uint64_t)(state_before(test, worker, first + (uint32_t)bit, parents[bit]) == DFA_YES) << bit;
        tile_put(&rest, word, tile->words[word] & ~beneath);
    }
    Tile named = rest;
    name_set_filter(test->workers, &test->names, &named);
    tile_subtract(&rest, &named);
    tile_subtract(tile, &rest);
}

void path_filter_apply(const PathFilter *test, Worker *worker, Tile *tile) {
    if (test->names.present) {
        filter_by_names(test, worker, tile);
        return;
    }
    Open open[TILE_IDS];
    uint32_t count = filter_by_folder(test, worker, tile, open);
    for (uint32_t i = 0; i < count; i++) {
        fetch_ahead(test->workers->snapshot, open + i, count - i);
        Text subject = subject_of(test, open[i].name);
        DfaOutcome outcome = dfa_outcome(test->dfa, dfa_run(test->dfa, open[i].state, subject.data, subject.size));
        if (outcome == DFA_NO ||
            (outcome == DFA_MAYBE && !worker_evaluate_leaf(worker, test->index, tile->first + open[i].place)))
            tile_drop(tile, open[i].place / 64, open[i].place % 64);
    }
}
