// A text is a needle. An automaton or a fuzzy word reads only the names that have its required literals, which are
// needles too. An extension is a test of a column.
#include "engine/cpu/name_filter.h"

#include <stdlib.h>

#include "engine/cpu/column_filter.h"
#include "engine/cpu/dfa_stream.h"
#include "engine/cpu/needle.h"
#include "pattern/fuzzy.h"
#include "pattern/fuzzy_automaton.h"

enum {
    MAX_NEEDLES = 64,     // of one leaf; clauses past that are left to the exact test
    MAX_SCANS = 8,        // of one block: together they cost what an automaton does
    FEW_NAMES = 2,        // in a block: the exact test of so few costs less than another scan
    MANY_NAMES = 24,      // in a block: copying all of it costs less than picking out so many
    FEW_RANKS = 4,        // a vector pass for each costs less than a look-up for each name
    STATES_PER_BLOCK = 2, // a stream's table pays if it has no more than this for each block that is read
};

// Needles of which a matching name has at least one.
typedef struct {
    uint32_t first;
    uint32_t count;
    uint32_t shortest;
} Clause;

struct NameFilter {
    const Workers *workers;
    const PlanLeaf *leaf;
    uint32_t index;
    bool plain; // its one needle decides it
    DfaStream *stream;
    IdSet ranks;        // LEAF_EXTENSION, where there are many
    IdSet keyed_blocks; // for a leaf that no ASCII name can match, where there are few
    uint32_t clause_count;
    Clause clauses[MAX_NEEDLES];
    Needle needles[];
};

// Longer literals are rarer, so their clauses come first.
static void add_clause(NameFilter *test, Clause clause) {
    uint32_t at = test->clause_count++;
    for (; at > 0 && test->clauses[at - 1].shortest < clause.shortest; at--)
        test->clauses[at] = test->clauses[at - 1];
    test->clauses[at] = clause;
}

static void add_required(NameFilter *test) {
    const RequiredLiteral *literals = plan_at(test->workers->job.plan, test->leaf->required);
    uint32_t count = test->leaf->required.size / (uint32_t)sizeof *literals;
    uint32_t used = 0;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && literals[end].clause == literals[first].clause)
            end++;
        if (used + (end - first) > MAX_NEEDLES)
            continue;
        Clause clause = {used, end - first, UINT32_MAX};
        for (uint32_t i = first; i < end; i++) {
            Text literal = {literals[i].bytes, min_u64(literals[i].size, REQUIRED_LITERAL_SIZE)};
            needle_make(&test->needles[used++], test->workers->snapshot, literal);
            clause.shortest = (uint32_t)min_u64(clause.shortest, literal.size);
        }
        add_clause(test, clause);
    }
}

static Status find_keyed_blocks(NameFilter *test, Error *error) {
    const Snapshot *snapshot = test->workers->snapshot;
    uint32_t blocks = (uint32_t)groups_of(snapshot->header.names, NAME_BLOCK);
    uint32_t keys = snapshot->header.keys;
    if (keys > blocks)
        return STATUS_OK;
    TRY(idset_make(&test->keyed_blocks, blocks, error));
    const uint32_t *names = keys ? SNAPSHOT_ITEMS(snapshot, SECTION_KEY_NAMES, uint32_t, 0, keys) : NULL;
    for (uint32_t i = 0; names && i < keys; i++)
        if (names[i] < snapshot->header.names)
            idset_add(&test->keyed_blocks, names[i] / NAME_BLOCK);
    return STATUS_OK;
}

static Status gather_ranks(NameFilter *test, Error *error) {
    const LeafBinding *binding = &test->workers->bindings[test->index];
    if (binding->rank_count <= FEW_RANKS)
        return STATUS_OK;
    TRY(idset_make(&test->ranks, test->workers->snapshot->header.extensions, error));
    for (uint32_t i = 0; i < binding->rank_count; i++)
        if (binding->ranks[i] < test->ranks.limit)
            idset_add(&test->ranks, binding->ranks[i]);
    return STATUS_OK;
}

static const void *automaton_of(const NameFilter *test) {
    return plan_at(test->workers->job.plan, test->leaf->automaton);
}

// Whether the required literal is the whole word, which allows no edit.
static bool is_plain_word(const NameFilter *test) {
    const FuzzyWord *word = automaton_of(test);
    const RequiredLiteral *literal = plan_at(test->workers->job.plan, test->leaf->required);
    return !word->limit && !word->other_count && test->leaf->required.size == sizeof *literal &&
           literal->size == word->length && !memchr(literal->bytes, 0, literal->size);
}

Status name_filter_open(const Workers *workers, uint32_t leaf, NameFilter **test, Error *error) {
    const PlanLeaf *source = plan_leaf(workers->job.plan, leaf);
    size_t needles = min_u64(source->required.size / sizeof(RequiredLiteral) + 1, MAX_NEEDLES);
    NameFilter *made = *test = calloc(1, sizeof *made + needles * sizeof(Needle));
    if (!made)
        return error_no_memory(error);
    made->workers = workers;
    made->leaf = source;
    made->index = leaf;
    if (source->kind == LEAF_EXTENSION)
        return gather_ranks(made, error);
    made->plain = source->kind == LEAF_TEXT || (source->kind == LEAF_FUZZY && is_plain_word(made));
    if (source->kind == LEAF_TEXT) {
        Text text = {plan_at(workers->job.plan, source->text), source->text.size};
        needle_make(made->needles, workers->snapshot, text);
        add_clause(made, (Clause){0, 1, source->text.size});
        return text_is_ascii(text) ? STATUS_OK : find_keyed_blocks(made, error);
    }
    add_required(made);
    return source->kind == LEAF_NAME_DFA && source->subject == SUBJECT_NON_ASCII ? find_keyed_blocks(made, error)
                                                                                 : STATUS_OK;
}

void name_filter_close(NameFilter *test) {
    if (!test)
        return;
    free(test->stream);
    idset_free(&test->ranks);
    idset_free(&test->keyed_blocks);
    free(test);
}

Status name_filter_prepare(NameFilter *test, uint32_t blocks, Error *error) {
    uint32_t max_states = (uint32_t)min_u64(DFA_STREAM_MAX_STATES, (uint64_t)blocks * STATES_PER_BLOCK);
    Dfa *fuzzy = NULL;
    if (test->leaf->kind == LEAF_FUZZY && !test->plain)
        TRY(fuzzy_automaton_make(automaton_of(test), max_states, &fuzzy, error));
    const Dfa *dfa = test->leaf->kind == LEAF_NAME_DFA ? automaton_of(test) : fuzzy;
    if (!dfa || dfa->states > max_states)
        return STATUS_OK;
    test->stream = dfa_stream_make(dfa);
    free(fuzzy);
    return test->stream ? STATUS_OK : error_no_memory(error);
}

uint32_t name_filter_cost(const NameFilter *test) {
    switch (test->leaf->kind) {
    case LEAF_TEXT:
        return 250 - (uint32_t)min_u64(test->leaf->text.size, 50); // a longer text leaves less to those after it
    case LEAF_EXTENSION:
        return 250;
    case LEAF_NAME_DFA:
        return test->leaf->pattern.size ? 1000 : 800;
    default:
        return test->plain ? 250 : 1500;
    }
}

uint64_t name_filter_reach(const NameFilter *test, uint32_t tile) {
    if (test->leaf->kind == LEAF_EXTENSION)
        return test->workers->bindings[test->index].rank_count ? UINT64_MAX : 0;
    uint64_t reach = test->keyed_blocks.present ? test->keyed_blocks.words[tile] : UINT64_MAX;
    for (uint32_t i = 0; i < test->clause_count && reach; i++) {
        uint64_t any = 0;
        for (uint32_t j = 0; j < test->clauses[i].count; j++)
            any |= needle_reach(&test->needles[test->clauses[i].first + j], tile);
        reach &= any;
    }
    return reach;
}

static void filter_text(const NameFilter *test, Worker *worker, Tile *tile) {
    needle_filter(test->needles, test->workers, tile);
    if (test->needles[0].exact)
        return;
    EACH_BIT (word, tile->present)
        EACH_BIT (bit, tile->words[word])
            if (!worker_evaluate_name(worker, test->index, tile_id(tile, word, bit)))
                tile_drop(tile, word, bit);
}

static void filter_extension_block(const NameFilter *test, const ColumnSlice *slice, uint64_t *words) {
    const LeafBinding *binding = &test->workers->bindings[test->index];
    uint64_t kept[BLOCK_WORDS] = {0};
    if (test->ranks.present) {
        for (uint32_t word = 0; word < BLOCK_WORDS; word++)
            EACH_BIT (bit, words[word]) {
                uint32_t rank = (uint32_t)column_slice_value(slice, word * 64 + (uint32_t)bit);
                kept[word] |= (uint64_t)idset_has(&test->ranks, rank) << bit;
            }
    } else {
        for (uint32_t i = 0; i < binding->rank_count; i++) {
            uint64_t same[BLOCK_WORDS];
            memcpy(same, words, sizeof same);
            column_keep_range(test->workers->kernels, slice, binding->ranks[i], binding->ranks[i], same);
            for (uint32_t word = 0; word < BLOCK_WORDS; word++)
                kept[word] |= same[word];
        }
    }
    memcpy(words, kept, sizeof kept);
}

static void filter_extension(const NameFilter *test, Tile *tile) {
    for (uint32_t block = 0; block < TILE_BLOCKS; block++) {
        if (!tile_has_block(tile, block))
            continue;
        ColumnSlice slice = column_slice(test->workers->snapshot, COLUMN_EXTENSION, tile->first / COLUMN_BLOCK + block);
        filter_extension_block(test, &slice, tile->words + block * BLOCK_WORDS);
    }
    tile_refresh(tile);
}

// Those of the wanted names of a block that are left after the scans that pay. `reaches` has each needle's.
static uint64_t scan_required(const NameFilter *test, const uint64_t *reaches, uint32_t block, uint64_t wanted) {
    const Workers *workers = test->workers;
    if (test->leaf->subject == SUBJECT_NON_ASCII)
        wanted &= block_text_read(workers->snapshot, block, 0, 0).keyed;
    if (!test->clause_count || bits_count(wanted) <= FEW_NAMES)
        return wanted;
    BlockText text = block_text_read(workers->snapshot, block, wanted, wanted);
    uint32_t scans_left = test->leaf->kind == LEAF_FUZZY && !test->stream ? MAX_NEEDLES : MAX_SCANS;
    for (uint32_t i = 0; i < test->clause_count && bits_count(wanted) > FEW_NAMES; i++) {
        Clause clause = test->clauses[i];
        uint64_t live = 0;
        for (uint32_t j = clause.first; j < clause.first + clause.count; j++)
            live |= (reaches[j] >> block % TILE_WORDS & 1) << j;
        if (bits_count(live) > scans_left)
            continue;
        scans_left -= bits_count(live);
        uint64_t found = 0;
        EACH_BIT (j, live)
            found |= needle_find(&test->needles[j], workers->kernels, &text, wanted & ~found);
        wanted = found;
    }
    return wanted;
}

static void filter_required(const NameFilter *test, Tile *tile) {
    uint64_t reaches[MAX_NEEDLES] = {0};
    for (uint32_t i = 0; i < test->clause_count; i++)
        for (uint32_t j = test->clauses[i].first; j < test->clauses[i].first + test->clauses[i].count; j++)
            reaches[j] = needle_reach(&test->needles[j], tile->first / TILE_IDS);
    uint64_t reach = name_filter_reach(test, tile->first / TILE_IDS);
    EACH_BIT (word, tile->present) {
        uint32_t block = tile_id(tile, word, 0) / NAME_BLOCK;
        tile_put(tile, word, reach >> word & 1 ? scan_required(test, reaches, block, tile->words[word]) : 0);
    }
}

static bool reads_keys(const NameFilter *test) {
    return test->leaf->kind == LEAF_FUZZY || test->leaf->subject == SUBJECT_KEY;
}

static void filter_fuzzy(const NameFilter *test, Tile *tile) {
    const FuzzyWord *fuzzy = automaton_of(test);
    EACH_BIT (word, tile->present)
        EACH_BIT (bit, tile->words[word]) {
            Text key = name_keyed(test->workers->snapshot, tile_id(tile, word, bit)).key;
            if (key.size + fuzzy->limit < fuzzy->length || fuzzy_edits(fuzzy, key.data, key.size) > fuzzy->limit)
                tile_drop(tile, word, bit);
        }
}

static void filter_one_by_one(const NameFilter *test, Worker *worker, Tile *tile) {
    const Dfa *dfa = automaton_of(test);
    EACH_BIT (word, tile->present)
        EACH_BIT (bit, tile->words[word]) {
            uint32_t name = tile_id(tile, word, bit);
            Text subject = name_bytes(test->workers->snapshot, name, reads_keys(test));
            DfaOutcome outcome = subject.size < dfa->min_size
                                     ? DFA_NO
                                     : dfa_outcome(dfa, dfa_run(dfa, dfa->start, subject.data, subject.size));
            if (outcome == DFA_NO || (outcome == DFA_MAYBE && !worker_evaluate_name(worker, test->index, name)))
                tile_drop(tile, word, bit);
        }
}

// Appends the subjects of at least the wanted names of a block, and returns which.
static uint64_t stage_block(const NameFilter *test, uint32_t block, uint64_t wanted, Buffer *staged) {
    if (bits_count(wanted) >= MANY_NAMES) {
        BlockText text = block_text_read(test->workers->snapshot, block, wanted, 0);
        if (text.names.size && (!reads_keys(test) || !(text.keyed & wanted))) {
            buffer_append_text(staged, text.names);
            return UINT64_MAX;
        }
    }
    EACH_BIT (bit, wanted) {
        buffer_append_text(staged,
                           name_bytes(test->workers->snapshot, block * NAME_BLOCK + (uint32_t)bit, reads_keys(test)));
        buffer_append_byte(staged, 0);
    }
    return wanted;
}

static void filter_streamed(const NameFilter *test, Worker *worker, Tile *tile) {
    const Kernels *kernels = test->workers->kernels;
    Buffer *staged = &worker->staged;
    uint64_t names[TILE_WORDS] = {0};
    size_t ends[TILE_WORDS] = {0};
    staged->size = 0;
    EACH_BIT (word, tile->present) {
        names[word] = stage_block(test, tile_id(tile, word, 0) / NAME_BLOCK, tile->words[word], staged);
        ends[word] = staged->size;
    }
    size_t size = staged->size;
    buffer_append_zeros(staged, DFA_STREAM_PADDING);
    if (staged->failed || !buffer_reserve(&worker->trace, staged->size)) {
        worker_fail_memory(worker);
        return;
    }
    dfa_stream_run(test->stream, staged->data, size, worker->trace.data);
    bool may_be_unsure = test->leaf->pattern.size || test->leaf->kind == LEAF_FUZZY;
    size_t start = 0;
    EACH_BIT (word, tile->present) {
        const char *strings = staged->data + start;
        const char *trace = worker->trace.data + start;
        uint64_t kept = kernels->marked(strings, trace, ends[word] - start, dfa_stream_mark(DFA_YES));
        uint64_t unsure =
            may_be_unsure ? kernels->marked(strings, trace, ends[word] - start, dfa_stream_mark(DFA_MAYBE)) : 0;
        kept = kernels->deposit(kept, names[word]);
        EACH_BIT (bit, kernels->deposit(unsure, names[word]) & tile->words[word])
            kept |= (uint64_t)worker_evaluate_name(worker, test->index, tile_id(tile, word, bit)) << bit;
        tile_put(tile, word, tile->words[word] & kept);
        start = ends[word];
    }
}

void name_filter_apply(const NameFilter *test, Worker *worker, Tile *tile) {
    if (test->plain) {
        filter_text(test, worker, tile);
    } else if (test->leaf->kind == LEAF_EXTENSION) {
        filter_extension(test, tile);
    } else {
        filter_required(test, tile);
        if (test->stream && tile->present)
            filter_streamed(test, worker, tile);
        else if (test->leaf->kind == LEAF_FUZZY)
            filter_fuzzy(test, tile);
        else
            filter_one_by_one(test, worker, tile);
    }
}
