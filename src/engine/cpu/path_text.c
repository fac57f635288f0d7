// Cut at its slashes, the text ends one name, is all of some more, and starts a last one. The entries that have such a
// name are its anchors, and every match lies in an anchor's subtree.
//
// The text ends in an anchor of the last component, or in the slash after it. So the automaton is run for those anchors
// alone, and each decides its whole subtree. Where the last component is common, as in libssl-dev/copyright, the
// subtrees of an earlier one may be fewer entries. They are then left to the automaton. A text without a slash lies
// within one name, so it is decided on the names, and no folder above an anchor is read.
#include "engine/cpu/path_text.h"

#include <stdlib.h>

#include "engine/cpu/name_set.h"
#include "engine/cpu/needle.h"
#include "engine/cpu/readahead.h"
#include "index-format/entry.h"

enum {
    MAX_EARLIER = 4, // components before the last that are considered
    BLOCK_NANOSECONDS = 200,
    ANCHOR_NANOSECONDS = 100,
    ENTRIES_PER_BLOCK = 4, // scanning a block takes as long as testing this many entries
    ENTRIES_PER_NAME = 32, // finding a name's subtrees takes as long as looking up this many entries' names
    FEW_ANCHORS = 512,     // not worth looking for fewer
};

typedef struct {
    Needle needle;
    uint32_t blocks; // that the signatures leave
} Component;

typedef struct {
    bool usable; // there is a last component
    bool plain;  // it is all of the text, so every anchor of it matches
    Component last;
    uint32_t earlier_count;
    Component earlier[MAX_EARLIER]; // the rarest first
} Components;

static void add_earlier(Components *parts, const Component *component) {
    uint32_t at = parts->earlier_count;
    parts->earlier_count += at < MAX_EARLIER;
    for (; at > 0 && parts->earlier[at - 1].blocks > component->blocks; at--)
        if (at < MAX_EARLIER)
            parts->earlier[at] = parts->earlier[at - 1];
    if (at < MAX_EARLIER)
        parts->earlier[at] = *component;
}

static void add_component(const PathFilter *test, Text literal, bool last, Components *parts) {
    Component component;
    needle_make(&component.needle, test->workers->snapshot, literal);
    component.blocks = needle_count_blocks(&component.needle, test->workers->snapshot);
    if (last) {
        parts->usable = true;
        parts->last = component;
    } else {
        add_earlier(parts, &component);
    }
}

static void append_folded(Buffer *out, Text text, char slash) {
    for (size_t i = 0; i < text.size; i++)
        buffer_append_byte(out, text.data[i] == '/' ? slash : (char)ascii_fold((uint8_t)text.data[i]));
}

static Text source_of(const PathFilter *test) {
    return (Text){plan_at(test->workers->job.plan, test->leaf->text), test->leaf->text.size};
}

static Status split(const PathFilter *test, Components *parts, Error *error) {
    Text source = source_of(test);
    Buffer text = {0}; // with a NUL, the end of a name, for each slash
    Buffer prefix = {0};
    Buffer scratch = {0};
    append_folded(&text, source, 0);
    append_folded(&prefix, text_keyed(text_of(test->workers->snapshot->prefix), &scratch).key, 0);
    bool failed = text.failed || prefix.failed || scratch.failed;
    *parts = (Components){0};
    for (size_t start = 0, end = 0; !failed && start < text.size; start = end + 1) {
        end = start + strnlen(text.data + start, text.size - start);
        size_t first = start ? start - 1 : 0;
        Text literal = {text.data + first, min_u64(end + 1, text.size) - first};
        bool last = end + 1 >= text.size;
        // Only in ASCII is a part of a stored name sure to be a part of its key.
        if (end == start || (test->leaf->subject != SUBJECT_KEY && !text_is_ascii(literal)))
            continue;
        // What precedes the top entries has no anchors.
        if (last || !memmem(buffer_text(&prefix).data, prefix.size, literal.data, literal.size))
            add_component(test, literal, last, parts);
    }
    parts->plain = !memchr(source.data, '/', source.size);
    // The text may also end before the top entries.
    parts->usable &= dfa_outcome(test->dfa, test->workers->bindings[test->index].top_state) == DFA_NO;
    buffer_free(&text);
    buffer_free(&prefix);
    buffer_free(&scratch);
    return failed ? error_no_memory(error) : STATUS_OK;
}

Status path_text_cost(const PathFilter *test, uint64_t *nanoseconds, Error *error) {
    Components parts;
    TRY(split(test, &parts, error));
    *nanoseconds = parts.usable ? (uint64_t)parts.last.blocks * BLOCK_NANOSECONDS : UINT64_MAX;
    return STATUS_OK;
}

typedef struct {
    const Needle *needle;
    const PathFilter *verify; // if the names must also hold the whole text, which the needle alone does not show
    uint64_t *reach;
    IdSet names;
    uint32_t weight;
} Anchors;

static void scan_tile(void *context, Worker *worker, uint32_t index) {
    Anchors *anchors = context;
    uint64_t reach = anchors->reach[index];
    if (!reach)
        return;
    Tile tile;
    tile_fill(&tile, index, reach, anchors->names.limit);
    needle_filter(anchors->needle, worker->workers, &tile);
    EACH_BIT (word, anchors->verify ? tile.present : 0)
        EACH_BIT (bit, tile.words[word])
            if (!path_filter_name_matches(anchors->verify, tile_id(&tile, word, bit)))
                tile_drop(&tile, word, bit);
    idset_store(&anchors->names, &tile);
}

static Status find_names(Workers *workers, const Component *component, Anchors *anchors, Error *error) {
    anchors->needle = &component->needle;
    TRY(idset_make(&anchors->names, workers->snapshot->header.names, error));
    uint64_t nanoseconds = (uint64_t)component->blocks * BLOCK_NANOSECONDS;
    uint32_t tiles = anchors->names.tiles;
    anchors->reach = malloc(((size_t)tiles + 1) * sizeof *anchors->reach);
    if (!anchors->reach)
        return error_no_memory(error);
    for (uint32_t tile = 0; tile < tiles; tile++)
        anchors->reach[tile] = needle_reach(anchors->needle, tile);
    readahead_words(workers->snapshot, SECTION_NAME_BYTES, anchors->reach, tiles);
    Status status = workers_sweep(workers, tiles, nanoseconds, scan_tile, anchors, error);
    free(anchors->reach);
    return status;
}

enum { SPAN_IDS = 16 * TILE_IDS };

// Each step has a span of entries to itself, and notes how far beyond it its subtrees go.
typedef struct {
    const PathFilter *verify; // NULL if every anchor's subtree is wanted
    IdSet anchors;
    IdSet *entries;
    uint32_t *ends;
} Spread;

static IdRange subtree_matches(const PathFilter *test, Worker *worker, uint32_t anchor) {
    uint32_t first = anchor;
    if (test) {
        uint32_t state = path_filter_state(test, worker, anchor);
        first += dfa_outcome(test->dfa, state) != DFA_YES;
        if (first > anchor && dfa_outcome(test->dfa, dfa_step(test->dfa, state, '/')) != DFA_YES)
            return (IdRange){first, first};
    }
    return (IdRange){first, entry_end(worker->workers->snapshot, anchor)};
}

static void spread_span(void *context, Worker *worker, uint32_t index) {
    Spread *spread = context;
    uint32_t at = index * SPAN_IDS;
    uint32_t end = (uint32_t)min_u64((uint64_t)at + SPAN_IDS, spread->entries->limit);
    while (at < end && (at = idset_next(&spread->anchors, at, end)) < end) {
        IdRange range = subtree_matches(spread->verify, worker, at);
        idset_add_range(spread->entries, (IdRange){range.first, (uint32_t)min_u64(range.end, end)});
        at = spread->ends[index] = range.end;
    }
}

static Status spread_anchors(Workers *workers, const Anchors *anchors, const PathFilter *verify, IdSet *entries,
                             Error *error) {
    uint32_t limit = workers->snapshot->header.entries;
    uint32_t spans = (uint32_t)groups_of(limit, SPAN_IDS);
    TRY(idset_make(entries, limit, error));
    Spread spread = {.verify = verify, .entries = entries, .ends = calloc(spans + 1, sizeof *spread.ends)};
    if (!spread.ends)
        return error_no_memory(error);
    Status status = name_set_expand(workers, &anchors->names, anchors->weight, &spread.anchors, error);
    if (status == STATUS_OK)
        readahead_subtrees(workers->snapshot, &spread.anchors, anchors->weight, verify != NULL);
    if (status == STATUS_OK)
        status =
            workers_sweep(workers, spans, (uint64_t)anchors->weight * ANCHOR_NANOSECONDS, spread_span, &spread, error);
    for (uint32_t span = 0, filled = 0; status == STATUS_OK && span + 1 < spans; span++) {
        idset_add_range(entries, (IdRange){(uint32_t)max_u64(filled, (span + 1) * SPAN_IDS), spread.ends[span]});
        filled = (uint32_t)max_u64(filled, spread.ends[span]);
    }
    idset_free(&spread.anchors);
    free(spread.ends);
    return status;
}

// Whether the anchors' subtrees hold fewer entries than `budget`.
static bool subtrees_fit(const Snapshot *snapshot, const Anchors *anchors, uint64_t budget) {
    uint64_t total = anchors->weight;
    uint32_t limit = anchors->names.limit;
    for (uint32_t name = 0; total < budget && (name = idset_next(&anchors->names, name, limit)) < limit; name++) {
        uint32_t count = 0;
        const uint32_t *entries = name_set_entries(snapshot, name, &count);
        for (uint32_t i = 0; i < count && total < budget; i++)
            total += (uint32_t)(entry_end(snapshot, entries[i]) - entries[i]);
    }
    return total < budget;
}

// Makes the set if an earlier component leads to fewer entries than `budget`.
static Status try_earlier(Workers *workers, const Components *parts, uint64_t budget, IdSet *entries, Error *error) {
    Status status = STATUS_OK;
    for (uint32_t i = 0; i < parts->earlier_count && status == STATUS_OK && !entries->present; i++) {
        if (budget <= FEW_ANCHORS || (uint64_t)parts->earlier[i].blocks * ENTRIES_PER_BLOCK * 2 > budget)
            break;
        Anchors anchors = {0};
        status = find_names(workers, &parts->earlier[i], &anchors, error);
        if (status == STATUS_OK)
            status = name_set_weigh(workers, &anchors.names, &anchors.weight, error);
        if (status == STATUS_OK && subtrees_fit(workers->snapshot, &anchors, budget))
            status = spread_anchors(workers, &anchors, NULL, entries, error);
        idset_free(&anchors.names);
    }
    return status;
}

Status path_text_find(PathFilter *test, Workers *workers, uint32_t seen, IdSet *entries, bool *exact, Error *error) {
    Components parts;
    *exact = false;
    TRY(split(test, &parts, error));
    TRY(try_earlier(workers, &parts, (uint64_t)parts.last.blocks * ENTRIES_PER_BLOCK, entries, error));
    if (entries->present)
        return STATUS_OK;
    if (parts.plain && test->leaf->flags & LEAF_HAS_CASE)
        needle_make_cased(&parts.last.needle, workers->snapshot, source_of(test));
    bool is_decided = (test->leaf->subject == SUBJECT_KEY || parts.last.needle.cased) && parts.last.needle.exact;
    Anchors anchors = {.verify = parts.plain && !is_decided ? test : NULL};
    Status status = find_names(workers, &parts.last, &anchors, error);
    if (status == STATUS_OK && parts.plain && seen < workers->snapshot->header.entries &&
        seen / ENTRIES_PER_NAME < idset_count(&anchors.names)) {
        test->names = anchors.names;
        return STATUS_OK;
    }
    if (status == STATUS_OK)
        status = name_set_weigh(workers, &anchors.names, &anchors.weight, error);
    if (status == STATUS_OK)
        status = try_earlier(workers, &parts, anchors.weight, entries, error);
    if (status == STATUS_OK && !entries->present) {
        *exact = true;
        status = spread_anchors(workers, &anchors, parts.plain ? NULL : test, entries, error);
    }
    idset_free(&anchors.names);
    return status;
}
